"""A noisy simulation, as a smooth function of its parameters.

A spiking network's output jumps with the least change of a parameter, even under one seed. So the
network is run only at the nodes of a fixed lattice, when the search first comes near them, and
always with the same seeds (common random numbers). A quadratic B-spline joins the nodes.
"""

import itertools
import math
from collections.abc import Callable, Sequence

import numpy as np

from leakybayes.search import Free
from leakybayes.seeds import derive_seed

#: The greatest distance between nodes on a log or logit scale, and the fewest cells on any.
SPACING = {"log": 0.2, "logit": 0.25, "linear": math.inf}
LEAST_CELLS = 12

Simulation = Callable[[np.ndarray, int], np.ndarray]
#: Simulates several points under one seed. It gives None for any that fails.
Simulations = Callable[[Sequence[np.ndarray], int], Sequence[np.ndarray | None]]


class Lattice:
    """The mean over `runs` seeds of ``simulate(values, seed)``. `nodes` keeps finished runs."""

    def __init__(
        self,
        parameters: Sequence[Free],
        simulate: Simulation,
        *,
        runs: int,
        seed: int,
        nodes: dict,
    ) -> None:
        self.parameters, self.simulate, self.nodes = parameters, simulate, nodes
        self.seeds = [derive_seed(seed, "simulation", run) for run in range(runs)]
        #: How to run several nodes in little more time than one, and how many to run so.
        self.together: tuple[Simulations, int] | None = None
        self.axes = []
        for free in parameters:
            low, high = free.to_search(free.low), free.to_search(free.high)
            cells = max(math.ceil((high - low) / SPACING[free.scale]), LEAST_CELLS)
            self.axes.append(np.linspace(low, high, cells + 1))

    def mean(self, values: np.ndarray, without: int | None = None) -> np.ndarray:
        """Return the mean simulation at these values, leaving out the run numbered `without`."""
        shares = np.array([float(run != without) for run in range(len(self.seeds))])
        around = [
            _spline(axis, free.to_search(value))
            for axis, free, value in zip(self.axes, self.parameters, values, strict=False)
        ]
        runs = sum(
            math.prod(weight for _, weight in corner) * self._node(tuple(i for i, _ in corner))
            for corner in itertools.product(*around)
        )
        return np.tensordot(shares / shares.sum(), runs, axes=1)

    def _node(self, node: tuple[int, ...]) -> np.ndarray:
        if node not in self.nodes and self.together:
            self._run_around(node, *self.together)
        if node not in self.nodes:
            values = self._values(node)
            self.nodes[node] = np.array([self.simulate(values, seed) for seed in self.seeds])
        return self.nodes[node]

    def _run_around(self, node: tuple[int, ...], simulate: Simulations, count: int) -> None:
        """Run a node along with the nearest that are still missing, where the search may go."""
        reach = math.ceil(count ** (1 / len(node)))
        spans = [
            range(max(index - reach, 0), min(index + reach + 1, axis.size))
            for index, axis in zip(node, self.axes, strict=True)
        ]
        missing = [near for near in itertools.product(*spans) if near not in self.nodes]
        chosen = sorted(missing, key=lambda near: math.dist(near, node))[:count]
        by_seed = [simulate(list(map(self._values, chosen)), seed) for seed in self.seeds]
        for near, *runs in zip(chosen, *by_seed, strict=True):
            if all(run is not None for run in runs):
                self.nodes[near] = np.array(runs)

    def _values(self, node: tuple[int, ...]) -> np.ndarray:
        places = zip(self.parameters, self.axes, node, strict=True)
        return np.array([free.from_search(axis[index])[0] for free, axis, index in places])


def _spline(axis: np.ndarray, position: float) -> list[tuple[int, float]]:
    """Return the nodes that bear on a position, with their weights."""
    place = (position - axis[0]) / (axis[1] - axis[0])
    nearest = round(place)
    past = place - nearest
    if nearest in (0, axis.size - 1):  # The outermost half cells are straight.
        return [(nearest, 1 - abs(past)), (1 if nearest == 0 else nearest - 1, abs(past))]
    weights = ((0.5 - past) ** 2 / 2, 0.75 - past**2, (0.5 + past) ** 2 / 2)
    return list(enumerate(weights, start=nearest - 1))
