"""Response models: how a predicted probability becomes a choice, a report or a reaction time."""

import abc
import math
from typing import ClassVar

import numpy as np

from leakybayes.errors import TrialsError
from leakybayes.observers.sequences.choice import choice_log_probabilities, draw_choices
from leakybayes.search import Free
from leakybayes.trials import Trials
from leakybayes.validation.fitting.likelihood import normal_log_density


class ResponseModel(abc.ABC):
    """Responses given `belief`, which is what `read` takes from a model's predictions."""

    parameters: ClassVar[tuple[Free, ...]]

    def __init__(self, trials: Trials, column: str, outcomes: np.ndarray, categories: int) -> None:
        self.responses, self.outcomes = trials.numbers(column, missing_ok=True), outcomes
        valid, expected = self.check(categories)
        trials.require(valid | np.isnan(self.responses), column, expected)

    @abc.abstractmethod
    def check(self, categories: int) -> tuple[np.ndarray, str]:
        """Return which responses are possible, and what is expected of them."""

    @abc.abstractmethod
    def read(self, prediction: np.ndarray) -> np.ndarray: ...

    @abc.abstractmethod
    def guess(self, belief: np.ndarray, use: np.ndarray) -> np.ndarray:
        """Return values at or near the best for the rows in `use`."""

    @abc.abstractmethod
    def log_likelihoods(self, belief: np.ndarray, values: np.ndarray) -> np.ndarray: ...

    @abc.abstractmethod
    def draw(
        self, belief: np.ndarray, values: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray: ...


class Choice(ResponseModel):
    """The power softmax: category k is chosen with probability P_k^b / Σ P^b, b the `exponent`."""

    parameters = (Free("exponent", 0.01, 100.0, scale="log"),)

    def __init__(self, trials: Trials, column: str, outcomes: np.ndarray, categories: int) -> None:
        super().__init__(trials, column, outcomes, categories)
        self.picked = np.arange(len(trials)), np.nan_to_num(self.responses).astype(np.int64)

    def check(self, categories: int) -> tuple[np.ndarray, str]:
        expected = f"a category from 0 to {categories - 1}"
        return np.isin(self.responses, np.arange(categories)), expected

    def read(self, prediction: np.ndarray) -> np.ndarray:
        return prediction

    def guess(self, belief: np.ndarray, use: np.ndarray) -> np.ndarray:
        """Take Newton steps from probability matching; the log-likelihood is concave in b."""
        logs = choice_log_probabilities(belief, 1.0)
        chosen, logs, belief, exponent = logs[self.picked][use].sum(), logs[use], belief[use], 1.0
        for _ in range(8):
            weighted = np.exp(choice_log_probabilities(belief, exponent)) * logs
            mean = weighted @ np.ones(logs.shape[1])
            step = (chosen - mean.sum()) / ((weighted * logs).sum() - mean @ mean + 1e-12)
            exponent = min(max(exponent + step, exponent / 4), self.parameters[0].high)
            if abs(step) < 0.05 * exponent:
                break
        return np.array([exponent])

    def log_likelihoods(self, belief: np.ndarray, values: np.ndarray) -> np.ndarray:
        return choice_log_probabilities(belief, values[0])[self.picked]

    def draw(self, belief: np.ndarray, values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return draw_choices(belief, values[0], rng).astype(float)


class ProbabilityReport(ResponseModel):
    """The probability of category 1, with Gaussian noise of SD `report_sd`."""

    parameters = (Free("report_sd", 1e-4, 2.0, scale="log"),)
    #: Noise can carry a report past 0 or 1, but not this far; a percentage would be further.
    RANGE = (-1.0, 2.0)

    def check(self, categories: int) -> tuple[np.ndarray, str]:
        if categories != 2:
            raise TrialsError(
                f"a report is one probability: it needs 2 categories, not {categories}"
            )
        valid = (self.responses >= self.RANGE[0]) & (self.responses <= self.RANGE[1])
        return valid, "a probability from 0 to 1 (divide percentages by 100)"

    def read(self, prediction: np.ndarray) -> np.ndarray:
        return prediction[:, 1]

    def guess(self, belief: np.ndarray, use: np.ndarray) -> np.ndarray:
        errors = (self.responses - belief)[use]
        return np.array([max(math.sqrt(errors @ errors / errors.size), self.parameters[0].low)])

    def log_likelihoods(self, belief: np.ndarray, values: np.ndarray) -> np.ndarray:
        return normal_log_density(self.responses - belief, values[0])

    def draw(self, belief: np.ndarray, values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return np.clip(rng.normal(belief, values[0]), *self.RANGE)


class ReactionTime(ResponseModel):
    """`rt_base` + `rt_slope`·(P(outcome) − 1/m), with Gaussian noise of SD `rt_sd`, in ms."""

    parameters = (
        Free("rt_base", -1e5, 1e5, unit="ms"),
        Free("rt_slope", -1e4, 1e4, unit="ms"),
        Free("rt_sd", 1e-3, 1e5, scale="log", unit="ms"),
    )

    def check(self, categories: int) -> tuple[np.ndarray, str]:
        if not (np.abs(self.responses) >= 20).any() and not np.isnan(self.responses).all():
            return np.isnan(self.responses), "a time in ms (these look like seconds)"
        return np.abs(self.responses) < 1e5, "a time in ms, under 100,000"

    def read(self, prediction: np.ndarray) -> np.ndarray:
        return prediction[np.arange(len(prediction)), self.outcomes] - 1 / prediction.shape[1]

    def guess(self, belief: np.ndarray, use: np.ndarray) -> np.ndarray:
        belief, times = belief[use], self.responses[use]
        centred, limit = belief - belief.mean(), self.parameters[1].high
        slope = min(max(centred @ times / (centred @ centred + 1e-12), -limit), limit)
        rest = times - slope * belief
        return np.array([rest.mean(), slope, max(rest.std(), self.parameters[2].low)])

    def log_likelihoods(self, belief: np.ndarray, values: np.ndarray) -> np.ndarray:
        return normal_log_density(self.responses - values[0] - values[1] * belief, values[2])

    def draw(self, belief: np.ndarray, values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return rng.normal(values[0] + values[1] * belief, values[2])


REPORTS = ("report", "updated_report")
RESPONSE_MODELS: dict[str, type[ResponseModel]] = {
    "choice": Choice,
    **dict.fromkeys(REPORTS, ProbabilityReport),
    "reaction_time": ReactionTime,
}
