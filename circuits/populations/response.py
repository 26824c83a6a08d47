"""How a kind of cell fires under a steady current, measured by simulating it."""

import dataclasses
import functools
from typing import NamedTuple

import numpy as np

from leakybayes.circuits.engines import Simulator, start
from leakybayes.circuits.network import Network
from leakybayes.circuits.populations.neuron import Neuron
from leakybayes.errors import ParameterError


class _Effort(NamedTuple):
    #: Close together near threshold, and reaching to 22.
    currents: np.ndarray
    cells_per_current: int
    #: In ms.
    settle: float
    duration: float


_FINE = _Effort(1 + np.sinh(np.linspace(-1.8, 3.75, 512)), 32, 500.0, 6000.0)
_ROUGH = _Effort(1 + np.sinh(np.linspace(-5.4, 6.7, 112)) / 20, 24, 200.0, 1500.0)


@dataclasses.dataclass(frozen=True, eq=False)
class Response:
    """At each current, the mean rate and the growth of the spike count's variance, both in Hz."""

    currents: np.ndarray
    rates: np.ndarray
    variances: np.ndarray

    def rate(self, current: np.ndarray) -> np.ndarray:
        return np.interp(current, self.currents, self.rates)

    def variance(self, current: np.ndarray) -> np.ndarray:
        return np.interp(current, self.currents, self.variances)

    def current_for(self, rates: np.ndarray, above: float = 1.0) -> np.ndarray:
        """Return the currents that give these rates. They must lie `above` this current."""
        rising = np.maximum.accumulate(self.rates)
        least = float(self.rate(np.array(above)))
        if not least < rates.min() <= rates.max() < rising[-1]:
            raise ParameterError(
                f"the circuit needs peak rates of {rates.min():.0f} to {rates.max():.0f} Hz, but "
                f"these cells can give {least:.0f} to {rising[-1]:.0f} Hz: "
                "check the neuron's equations, noise and dt"
            )
        return np.interp(rates, rising, self.currents)


@functools.lru_cache(maxsize=256)
def response_of(neuron: Neuron, dt: float, rough: bool = False) -> Response:
    """Measure the cell as it is simulated: in steps of `dt` ms, with its noise.

    The textbook curve of the continuous, noise-free cell is too far off to hold a memory.
    A `rough` curve is right to a few percent, and takes a twentieth of the time.
    """
    levels, repeats, settle, duration = _ROUGH if rough else _FINE
    simulator, end = _counting(neuron, dt, levels, repeats), settle + duration
    tallies = _tallies(simulator, [settle, end])
    counts, seconds = (tallies[1] - tallies[0]).reshape(-1, repeats), duration / 1000
    return Response(levels, counts.mean(axis=1) / seconds, counts.var(axis=1) / seconds)


@functools.lru_cache(maxsize=256)
def released_response(neuron: Neuron, dt: float, window: float, inhibition: float) -> Response:
    """Measure the cell in the `window` ms after an inhibitory current is lifted.

    Windows a little shorter and longer are pooled, so that the rounding of a count is noise.
    """
    levels, repeats, settle, _ = _FINE
    simulator = _counting(neuron, dt, levels, repeats)
    simulator["cells.bias"] = levels.repeat(repeats) - inhibition
    before = _tallies(simulator, [settle / 2])
    simulator["cells.bias"] = levels.repeat(repeats)
    ends = np.unique(np.rint(window * np.linspace(0.9, 1.1, 21) / dt)) * dt
    rates = (1000 * (_tallies(simulator, ends.tolist()) - before).T / ends).reshape(len(levels), -1)
    return Response(levels, rates.mean(axis=1), rates.var(axis=1) * window / 1000)


def _counting(neuron: Neuron, dt: float, levels: np.ndarray, repeats: int) -> Simulator:
    counting = dataclasses.replace(
        neuron, equations=f"{neuron.equations}\ntally : 1", reset=f"{neuron.reset}\ntally += 1"
    )
    currents = levels.repeat(repeats)
    phases = np.resize(np.linspace(0, 1, repeats, endpoint=False), currents.size)
    cells = counting.group("cells", currents.size, "bias", {"bias": currents, "v": phases})
    return start(Network([cells], dt=dt), seed=0)


def _tallies(simulator: Simulator, times: list[float]) -> np.ndarray:
    """Run on, and return each cell's spikes so far at these times from now."""
    tallies = simulator.run(times[-1], read=["cells.tally"], at=times)["cells.tally"]
    if simulator.diverged:
        dt = simulator.network.dt
        raise ParameterError(f"the neuron's equations diverge under a steady current at dt={dt}")
    return tallies
