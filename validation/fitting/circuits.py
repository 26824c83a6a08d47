"""Likelihoods of circuits, which have no formula and so are simulated."""

import contextlib
import copy
import hashlib
import itertools
import math
from collections.abc import Sequence
from typing import Self

import numpy as np
import pandas as pd

from leakybayes.errors import ParameterError
from leakybayes.model import Model, Output, RunOptions
from leakybayes.observers.sequences.base import SequenceModel
from leakybayes.observers.timing.lapses import LAPSE
from leakybayes.search import Free
from leakybayes.seeds import SEED_BITS
from leakybayes.trials import Trials
from leakybayes.validation.fitting.baselines import GaussianResponses
from leakybayes.validation.fitting.lattice import Lattice, Simulation
from leakybayes.validation.fitting.likelihood import FitOptions, Likelihood, grid_peaks
from leakybayes.validation.fitting.moments import response_moments
from leakybayes.validation.fitting.sequences import SequenceLikelihood

#: By default a circuit is run this often at each node, or more often to make up `LEAST_TRIALS`.
RUNS = 4
LEAST_TRIALS = 2000
MAX_RUNS = 32
#: Nodes that run together, for each parameter. Shorter runs do not repay those never used.
NODES_AT_ONCE, LEAST_TRIALS_AHEAD = 16, 150
#: The lattice has 3ⁿ nodes about each point.
MAX_SIMULATED_PARAMETERS = 3


class Simulated(Likelihood):
    """What simulated likelihoods share: the lattice, its memory and the jackknife."""

    learns = True
    lattice: Lattice
    without: int | None = None

    def build(
        self, own: tuple[Free, ...], simulate: Simulation, trials: Trials, options: FitOptions
    ) -> None:
        """Set up the lattice over the circuit's `own` parameters."""
        if len(own) > MAX_SIMULATED_PARAMETERS:
            raise ParameterError(
                f"free: a circuit may have {MAX_SIMULATED_PARAMETERS} free parameters at most"
            )
        # Runs do not depend on the responses, so a refit to new ones can use them again.
        shown = pd.util.hash_pandas_object(trials.table.drop(columns=self.column).astype(str))
        key = hashlib.sha256(shown.to_numpy().tobytes()).digest()
        if (kept := options.memo.get(key)) is None:
            options.memo.clear()
            kept = options.memo[key] = ({}, {})
        runs = options.simulations or min(
            max(RUNS, math.ceil(LEAST_TRIALS / len(trials))), MAX_RUNS
        )
        self.lattice = Lattice(own, simulate, runs=runs, seed=options.seed, nodes=kept[0])
        self._single_runs: dict[tuple, np.ndarray] = kept[1]

    def single_run(self, values: np.ndarray, run: int = 0) -> np.ndarray:
        """Return one simulation at exactly these values: enough to choose where to start."""
        own = values[: len(self.lattice.parameters)]
        if (key := (run, *own.tolist())) not in self._single_runs:
            self._single_runs[key] = self.lattice.simulate(own, self.lattice.seeds[run])
        return self._single_runs[key]

    def jackknife(self) -> list[Likelihood]:
        return [self._leaving_out(run) for run in range(len(self.lattice.seeds))]

    def _leaving_out(self, run: int) -> Self:
        twin = copy.copy(self)
        twin.without = run
        return twin


class SequenceCircuitLikelihood(Simulated, SequenceLikelihood):
    """The response model reads the circuit's mean prediction over several runs.

    The circuit's own noise so counts as response noise. A circuit that no seed changes, such as a
    rate circuit, needs no lattice: it is run wherever the search asks.
    """

    def __init__(self, model: SequenceModel, trials: Trials, options: FitOptions) -> None:
        SequenceLikelihood.__init__(self, model, trials, options)
        own = self.parameters[: self.split]
        self.build(own, self.fresh_prediction, trials, options)
        middle = np.array([free.starts[len(free.starts) // 2] for free in own])
        self._ran_ahead: Output | None = None
        self.noisy = not np.array_equal(self.single_run(middle, 0), self.single_run(middle, 1))
        most = model.runs_at_once(RunOptions(options.seed, options.engine))
        # Along one parameter the search visits too few nodes to fill a batch.
        if len(own) > 1 and most > 1 and len(trials) >= LEAST_TRIALS_AHEAD:
            self.lattice.together = self._predictions, min(most, NODES_AT_ONCE * len(own))

    def prediction(self, values: np.ndarray) -> np.ndarray:
        return self.lattice.mean(values, self.without) if self.noisy else super().prediction(values)

    def rough_prediction(self, values: np.ndarray) -> np.ndarray:
        return self.single_run(values)

    def prepare(self, points: np.ndarray) -> None:
        new = [point for point in points if (0, *point.tolist()) not in self._single_runs]
        for point, run in zip(new, self._predictions(new, self.lattice.seeds[0]), strict=True):
            if run is not None:
                self._single_runs[0, *point.tolist()] = run

    def starts(self, use: np.ndarray) -> np.ndarray:
        starts = super().starts(use)
        return starts[:1] if self.noisy else starts  # Noise makes false peaks.

    def simulate(self, values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        prediction = self.fresh_prediction(values, int(rng.integers(2**SEED_BITS)))
        belief = self.response_model.read(prediction)
        return self.response_model.draw(belief, values[self.split :], rng)

    def jackknife(self) -> list[Likelihood]:
        return super().jackknife() if self.noisy else [self]

    def _leaving_out(self, run: int) -> Self:
        twin = super()._leaving_out(run)
        twin._beliefs = {}
        return twin

    def _predictions(self, points: Sequence[np.ndarray], seed: int) -> list[np.ndarray | None]:
        """Run the circuit at several points at once. One that fails is left to fail on its own."""
        circuits, found = {}, dict[int, np.ndarray]()
        for index, point in enumerate(points):
            with contextlib.suppress(ParameterError):
                circuits[index] = self._learner(point)
        options = RunOptions(seed, self.options.engine)
        outputs = self.model.run_many(list(circuits.values()), self.seen, options)
        for index, output in zip(circuits, outputs, strict=True):
            if isinstance(output, Output):
                self._ran_ahead = output
                found[index] = self.fresh_prediction(points[index], seed)
        return list(map(found.get, range(len(points))))

    def _run(self, values: np.ndarray, seed: int) -> Output:
        output, self._ran_ahead = self._ran_ahead, None
        return output or super()._run(values, seed)


class TimingCircuitLikelihood(Simulated, GaussianResponses):
    """Each response is Gaussian, with the mean and SD that the circuit gives such a trial.

    This is a synthetic likelihood (Wood 2010). `offset` and `lapse` act after the circuit.
    Both are free by default, beside the circuit's usual parameters.
    """

    unit = "ms"

    def __init__(self, model: Model, trials: Trials, options: FitOptions) -> None:
        GaussianResponses.__init__(self, model, trials, options)
        trials.require(self.stimuli > 0, "stimulus", "an interval above 0 ms")
        self.model, self.trials, self.options = model, trials, options
        size = float(self.stimuli.mean())
        self.offset = Free("offset", -2 * size, 2 * size, (0.0,), unit=self.unit)
        after = (self.offset, LAPSE)
        added = after[1:] if model.shifts_responses else after
        usual = (*model.usual_free(trials), *(free.name for free in added))
        chosen = model.free_parameters(
            trials, usual if options.free is None else options.free, after
        )
        own = tuple(free for free in chosen if free not in after)
        self.parameters = own + tuple(free for free in chosen if free in after)
        self.build(own, self._moments, trials, options)

    def distribution(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        return self._after_circuit(self.lattice.mean(values, self.without), values)

    def starts(self, use: np.ndarray) -> np.ndarray:
        """Return the best point of a coarse grid, each scored on one run."""
        points = np.array(list(itertools.product(*(free.starts for free in self.parameters))))
        heights = np.empty(len(points))
        for index, point in enumerate(points):
            moments = self.single_run(point)
            for column, free in enumerate(self.parameters):
                if column >= len(self.lattice.parameters) and free.name == self.offset.name:
                    point[column] = np.median((self.responses - moments[0])[use])
            heights[index] = self.log_density(*self._after_circuit(moments, point))[use].sum()
        return points[grid_peaks(heights)[:1]]

    def simulate(self, values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        responses = self._run(values, int(rng.integers(2**SEED_BITS)))["response"]
        offset, lapse = self._offset_and_lapse(values)
        return self.strays.mix_in(responses + offset, lapse, rng)

    def faults(self, values: np.ndarray) -> list[str]:
        output = self._run(values, self.lattice.seeds[0])
        missed = np.isnan(output["response"]).mean()
        return output.faults + [f"the circuit misses trials ({missed:.0%})"] * int(missed > 0.01)

    def _offset_and_lapse(self, values: np.ndarray) -> tuple[float, float]:
        after = list(zip(self.parameters, values, strict=True))[len(self.lattice.parameters) :]
        named = {free.name: value for free, value in after}
        return named.get(self.offset.name, 0.0), named.get(LAPSE.name, 0.0)

    def _after_circuit(
        self, moments: np.ndarray, values: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, float]:
        offset, lapse = self._offset_and_lapse(values)
        return moments[0] + offset, np.exp(moments[1]), lapse

    def _moments(self, values: np.ndarray, seed: int) -> np.ndarray:
        return response_moments(self.trials, self._run(values, seed)["response"])

    def _run(self, values: np.ndarray, seed: int) -> Output:
        names = [free.name for free in self.lattice.parameters]
        circuit = self.model.with_values(dict(zip(names, values.tolist(), strict=False)))
        return circuit.run(self.trials, RunOptions(seed, self.options.engine))
