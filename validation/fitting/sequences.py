"""The likelihood of choices, reports or reaction times under any sequence model."""

import itertools

import numpy as np

from leakybayes.errors import ParameterError, TrialsError
from leakybayes.model import Output, RunOptions
from leakybayes.observers.sequences.base import SequenceModel
from leakybayes.observers.sequences.choice import choice_log_probabilities
from leakybayes.parameters import unknown_name
from leakybayes.trials import Trials
from leakybayes.validation.fitting.coding import RepetitionCoding
from leakybayes.validation.fitting.likelihood import FitOptions, Likelihood, grid_peaks
from leakybayes.validation.fitting.responses import RESPONSE_MODELS, Choice

CODINGS = ("outcome", "repetition")


class SequenceLikelihood(Likelihood):
    """A learner's parameters come first, then those of the response model."""

    learns = True

    def __init__(self, model: SequenceModel, trials: Trials, options: FitOptions) -> None:
        self.model, self.options = model, options
        self.column = response_column(trials, options.response)
        kind = RESPONSE_MODELS[self.column]
        own = {free.name for free in kind.parameters}
        names = options.free and [name for name in options.free if name not in own]
        learner = model.free_parameters(trials, names)
        self.parameters, self.split = learner + kind.parameters, len(learner)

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
        self.response_model = kind(trials, self.column, outcomes, categories)
        self.responses = self.response_model.responses
        # The last few beliefs are kept: a change in the response model needs no new run.
        self._beliefs: dict[tuple[float, ...], np.ndarray] = {}

    def log_likelihoods(self, values: np.ndarray) -> np.ndarray:
        return self.response_model.log_likelihoods(self.belief(values), values[self.split :])

    def simulate(self, values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return self.response_model.draw(self.belief(values), values[self.split :], rng)

    def choice_probabilities(self, values: np.ndarray) -> np.ndarray | None:
        if not isinstance(self.response_model, Choice):
            return None
        return np.exp(choice_log_probabilities(self.belief(values), values[-1]))

    def starts(self, use: np.ndarray) -> np.ndarray:
        """Scan the learner's grid, giving the response model its best values at each point."""
        axes = [free.starts for free in self.parameters[: self.split]]
        points = np.empty((np.prod([len(axis) for axis in axes], dtype=int), len(self.parameters)))
        heights = np.empty(len(points))
        for index, learner in enumerate(itertools.product(*axes)):
            belief = self.rough_belief(np.array(learner))
            best = self.response_model.guess(belief, use)
            points[index] = *learner, *best
            heights[index] = self.response_model.log_likelihoods(belief, best)[use].sum()
        return points[grid_peaks(heights.reshape([len(axis) for axis in axes]))]

    def rough_belief(self, values: np.ndarray) -> np.ndarray:
        """Return a belief that is good enough to choose a start."""
        return self.belief(values)

    def belief(self, values: np.ndarray) -> np.ndarray:
        """Return what the response model reads from the learner at these values."""
        key = tuple(values[: self.split].tolist())
        if key not in self._beliefs:
            if len(self._beliefs) > self.split:
                del self._beliefs[next(iter(self._beliefs))]
            self._beliefs[key] = self.fresh_belief(values[: self.split], self.options.seed)
        return self._beliefs[key]

    def faults(self, values: np.ndarray) -> list[str]:
        return self._run(values, self.options.seed).faults

    def fresh_belief(self, values: np.ndarray, seed: int) -> np.ndarray:
        """Run the learner once, and read its probabilities at the moment of each response."""
        updated = self.column == "updated_report"
        prediction = self._run(values, seed)["updated_prediction" if updated else "prediction"]
        if self.coding is not None:
            start = self._learner(values).prior_mean[1]
            prediction = self.coding.decode(prediction, start, updated=updated)
        return self.response_model.read(prediction)

    def _learner(self, values: np.ndarray) -> SequenceModel:
        names = [free.name for free in self.parameters[: self.split]]
        return self.model.with_values(dict(zip(names, values.tolist(), strict=False)))

    def _run(self, values: np.ndarray, seed: int) -> Output:
        return self._learner(values).run(self.seen, RunOptions(seed, self.options.engine))


def response_column(trials: Trials, asked: str | None) -> str:
    """Return the column to explain: the one asked for, or else the only candidate."""
    if asked is not None:
        if asked not in RESPONSE_MODELS:
            raise ParameterError(unknown_name("response", asked, RESPONSE_MODELS))
        return asked
    found = [column for column in RESPONSE_MODELS if column in trials]
    if len(found) > 1:
        raise ParameterError(
            f"the trials hold {' and '.join(found)}: say which is the response to fit"
        )
    if not found:
        raise TrialsError(
            f"the trials need one of the columns {', '.join(RESPONSE_MODELS)}; "
            f"they have {', '.join(map(str, trials.table.columns))}"
        )
    return found[0]
