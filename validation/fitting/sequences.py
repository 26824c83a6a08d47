"""The likelihood of choices, reports or reaction times under any sequence model."""

import dataclasses
import itertools

import numpy as np

from leakybayes.errors import ParameterError
from leakybayes.model import Output, RunOptions
from leakybayes.observers.sequences.base import SequenceModel
from leakybayes.observers.sequences.responses import INTERCEPT
from leakybayes.parameters import unknown_name
from leakybayes.search import Free
from leakybayes.trials import Trials
from leakybayes.validation.fitting.coding import RepetitionCoding
from leakybayes.validation.fitting.likelihood import FitOptions, Likelihood, grid_peaks, stem
from leakybayes.validation.fitting.responses import covariate, response_model

CODINGS = ("outcome", "repetition")
#: A belief's slope is a difference over this distance on the search scale.
NUDGE = 1e-7
MAX_WEIGHTS = 100


class SequenceLikelihood(Likelihood):
    """A learner's parameters come first, then those of the response model."""

    learns = True
    takes_covariates = True

    def __init__(
        self, model: SequenceModel, trials: Trials, options: FitOptions, *, biased: bool = False
    ) -> None:
        self.model, self.options = model, options
        kind = response_model(trials, options.response)
        if options.coding not in CODINGS:
            raise ParameterError(unknown_name("coding", options.coding, CODINGS))
        if options.coding == "outcome":
            self.coding, self.seen = None, trials
            outcomes, categories = model.outcomes(trials), len(model.prior)
        elif len(model.prior) == 2:
            self.coding = RepetitionCoding(trials)
            self.seen = self.coding.trials
            outcomes, categories = self.coding.outcomes, self.coding.categories
        else:
            raise ParameterError("repetition coding needs a prior of (alternations, repetitions)")
        covariates = {name: covariate(trials, name, kind.column) for name in options.covariates}
        self.response_model = kind(trials, outcomes, categories, covariates, biased=biased)
        self.column, self.unit = kind.column, kind.unit
        self.responses = self.response_model.responses
        if (count := len(self.response_model.weights)) > MAX_WEIGHTS:
            raise ParameterError(f"covariates: {count} weights, where {MAX_WEIGHTS} are allowed")

        after = tuple(_apart_from(model, free) for free in self.response_model.parameters)
        taken = {free.name for free in after}
        names = options.free and [name for name in options.free if name not in taken]
        learner = model.free_parameters(trials, names)
        self.parameters, self.split = learner + after, len(learner)
        self.optional = tuple(f.name for f in after if f.low_is_usual or stem(f.name) == INTERCEPT)
        # The last few beliefs are kept: a change in the response model needs no new run.
        self._beliefs: dict[tuple[float, ...], np.ndarray] = {}

    def log_likelihoods(self, values: np.ndarray) -> np.ndarray:
        return self.response_model.rows(self.belief(values), values[self.split :])[0]

    def with_scores(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        belief, changes = self.belief(values), []
        for index, free in enumerate(self.parameters[: self.split]):
            moved, position = values.copy(), free.to_search(values[index])
            step = NUDGE * max(1.0, abs(position))
            room = free.to_search(free.high) - position
            moved[index] = free.from_search(position + (step if room > step else -step))[0]
            changes.append((self.belief(moved) - belief) * (1 / (moved[index] - values[index])))
        rows = self.response_model.rows(belief, values[self.split :], changes)
        return rows[0], rows[1:].T

    def simulate(self, values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return self.response_model.draw(self.belief(values), values[self.split :], rng)

    def choice_probabilities(self, values: np.ndarray) -> np.ndarray | None:
        return self.response_model.probabilities(self.belief(values), values[self.split :])

    def lapse_rate(self, values: np.ndarray) -> float:
        return float(values[-1])

    def usual_bounds(self) -> dict[str, tuple[float, float]]:
        lapse = self.parameters[-1].name
        return {} if lapse in self.options.fixed else {lapse: (0, self.response_model.most_lapses)}

    def starts(self, use: np.ndarray) -> np.ndarray:
        """Scan the learner's grid, giving the response model its best values at each point."""
        fixed = self.options.fixed
        axes = [
            (fixed[free.name],) if free.name in fixed else free.starts
            for free in self.parameters[: self.split]
        ]
        lapses = fixed.get(self.parameters[-1].name) != 0
        points, response = np.array(list(itertools.product(*axes))), self.response_model
        self.prepare(points)

        def belief(point: np.ndarray) -> np.ndarray:
            return response.read(self.rough_prediction(point))

        merits = [response.merit(belief(point), use, lapses=lapses) for point in points]
        peaks = points[grid_peaks(np.reshape(merits, [len(axis) for axis in axes]))]
        return np.array([[*at, *response.guess(belief(at), use, lapses=lapses)] for at in peaks])

    def belief(self, values: np.ndarray) -> np.ndarray:
        """Return what the response model reads from the learner at these values."""
        key = tuple(values[: self.split].tolist())
        if key not in self._beliefs:
            if len(self._beliefs) > self.split:
                del self._beliefs[next(iter(self._beliefs))]
            self._beliefs[key] = self.response_model.read(self.prediction(values))
        return self._beliefs[key]

    def prediction(self, values: np.ndarray) -> np.ndarray:
        """Return the probabilities on which each response rests: ``(trial, category)``."""
        return self.fresh_prediction(values, self.options.seed)

    def prepare(self, points: np.ndarray) -> None:
        """Be told the points whose `rough_prediction` comes next, to run them at once."""

    def rough_prediction(self, values: np.ndarray) -> np.ndarray:
        """Return a prediction that is good enough to choose a start."""
        return self.prediction(values)

    def fresh_prediction(self, values: np.ndarray, seed: int) -> np.ndarray:
        """Run the learner once, and take its probabilities at the moment of each response."""
        updated = self.response_model.updated
        prediction = self._run(values, seed)["updated_prediction" if updated else "prediction"]
        if self.coding is None:
            return prediction
        return self.coding.decode(prediction, self._learner(values).prior_mean[1], updated=updated)

    def faults(self, values: np.ndarray) -> list[str]:
        return self._run(values, self.options.seed).faults

    def _learner(self, values: np.ndarray) -> SequenceModel:
        names = [free.name for free in self.parameters[: self.split]]
        return self.model.with_values(dict(zip(names, values.tolist(), strict=False)))

    def _run(self, values: np.ndarray, seed: int) -> Output:
        return self._learner(values).run(self.seen, RunOptions(seed, self.options.engine))


def _apart_from(model: SequenceModel, free: Free) -> Free:
    """A learner may have a `lapse` of its own; the response model's is then `response_lapse`."""
    taken = free.name in type(model).model_fields
    return dataclasses.replace(free, name=f"response_{free.name}") if taken else free
