"""What every response model shares: lapses, covariates, and what it says about itself."""

import abc
import math
import re
from collections.abc import Mapping, Sequence
from typing import ClassVar

import numpy as np

from leakybayes.errors import TrialsError
from leakybayes.observers.timing.lapses import LAPSE, with_lapses
from leakybayes.search import Free
from leakybayes.trials import Trials

INTERCEPT = "intercept"
MAD_TO_SD = 1.4826
#: When a start is guessed, a response this many SDs from a line is taken for a lapse.
STRAY_SDS = 4.0


class ResponseModel(abc.ABC):
    """How a learner's predictions become one column of responses.

    Its values are its `own`, then the weights of any covariates, and last `lapse`, the share of
    responses that owe nothing to the trial. `belief` is what `read` takes from the predictions.
    """

    column: ClassVar[str]
    #: Whether the response follows the row's outcome, and so rests on `updated_prediction`.
    updated: ClassVar[bool] = False
    own: ClassVar[tuple[Free, ...]]
    unit: ClassVar[str] = ""
    #: The greatest effect that one SD of a covariate may have.
    reach: ClassVar[float]
    #: Whether one of its `own` parameters is an intercept already.
    has_intercept: ClassVar[bool] = False
    #: The greatest `lapse` that a fit allows, unless its bounds say otherwise.
    most_lapses: ClassVar[float] = LAPSE.high
    #: The parameter that scales the belief, and so undoes a learner's input gain, if there is one.
    gain: ClassVar[Free | None] = None
    #: Parameters that, under a constant belief, can be told from a bias only by covariates.
    with_covariates: ClassVar[tuple[str, ...]] = ()

    #: For figures: what is plotted; what the earlier outcomes are compared with; and what
    #: `targets` are, unless every response is about category 1.
    label: ClassVar[str]
    alike: ClassVar[str]
    target: ClassVar[str | None] = None

    def __init__(
        self,
        trials: Trials,
        outcomes: np.ndarray,
        categories: int,
        covariates: Mapping[str, np.ndarray],
        *,
        biased: bool = False,
    ) -> None:
        """With covariates, or if `biased`, an intercept joins the weights."""
        self.responses = trials.numbers(self.column, missing_ok=True)
        self.outcomes, self.categories = outcomes, categories
        answered = ~np.isnan(self.responses)
        valid, expected = self.check()
        trials.require(valid | ~answered, self.column, expected)

        columns = np.array([*covariates.values()]).reshape(len(covariates), len(trials))
        means, sds = _moments(list(covariates), columns[:, answered] if answered.any() else columns)
        limits = {
            f"{plain_name(name)}_weight": self.reach / sd
            for name, sd in zip(covariates, sds, strict=True)
        }
        if (covariates or biased) and not self.has_intercept:
            limits = {INTERCEPT: self.reach * (1 + np.abs(means / sds).sum())} | limits
            columns = np.vstack([np.ones(len(trials)), columns])
        #: The intercept's ones, then the covariates: ``(weight, trial)``.
        self.design = columns
        self.weights = tuple(
            Free(name + suffix, -float(limit), float(limit))
            for suffix in self.weight_suffixes()
            for name, limit in limits.items()
        )
        self.parameters = (*self.own, *self.weights, LAPSE)
        self._strays = self.stray_log_density()

    @abc.abstractmethod
    def check(self) -> tuple[np.ndarray, str]:
        """Return which responses are possible, and what is expected of them."""

    @abc.abstractmethod
    def read(self, prediction: np.ndarray) -> np.ndarray:
        """Return the belief, from ``prediction(trial, category)``."""

    @abc.abstractmethod
    def guess(self, belief: np.ndarray, use: np.ndarray, *, lapses: bool) -> np.ndarray:
        """Return values near the best for the rows in `use`."""

    @abc.abstractmethod
    def attentive(
        self, belief: np.ndarray, values: np.ndarray, changes: Sequence[np.ndarray]
    ) -> np.ndarray:
        """Return `rows` for a person who never lapses, and so without its last."""

    @abc.abstractmethod
    def stray_log_density(self) -> np.ndarray:
        """Return the log density of each response, if it is a lapse."""

    @abc.abstractmethod
    def draw_attentive(
        self, belief: np.ndarray, values: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """Draw each row's response, with no lapses."""

    @abc.abstractmethod
    def draw_strays(self, rng: np.random.Generator) -> np.ndarray:
        """Draw a lapse for each row."""

    @classmethod
    @abc.abstractmethod
    def targets(
        cls, responses: np.ndarray, outcomes: np.ndarray, categories: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the numbers that figures average, and the category that each is about.

        Both are ``(view, trial)``: a choice is a yes or no about every category.
        """

    def merit(self, belief: np.ndarray, use: np.ndarray, *, lapses: bool) -> float:
        """Return a number that ranks beliefs about as their best log-likelihoods would."""
        return self.rows(belief, self.guess(belief, use, lapses=lapses))[0, use].sum()

    def weight_suffixes(self) -> list[str]:
        """Return a suffix for each set of weights."""
        return [""]

    def without_learning(self) -> dict[str, float]:
        """Return the parameters that do nothing under a constant belief, each with a value."""
        idle = dict.fromkeys(self.with_covariates if len(self.design) < 2 else (), 0.0)
        return idle | ({self.gain.name: max(self.gain.low, 0.0)} if self.gain else {})

    def probabilities(self, belief: np.ndarray, values: np.ndarray) -> np.ndarray | None:
        """Return ``(trial, category)`` probabilities, if the responses are categories."""
        return None

    def rows(
        self, belief: np.ndarray, values: np.ndarray, changes: Sequence[np.ndarray] = ()
    ) -> np.ndarray:
        """Return log p of each response, and below it its derivatives.

        Those are along each of `changes` in the belief, and then by each of the values.
        """
        attentive = self.attentive(belief, values, changes)
        return with_lapses(attentive, self._strays, values[-1])

    def draw(self, belief: np.ndarray, values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Draw each row's response."""
        drawn = self.draw_attentive(belief, values, rng)
        if not values[-1]:
            return drawn
        return np.where(rng.random(drawn.size) < values[-1], self.draw_strays(rng), drawn)

    def shift(self, values: np.ndarray) -> np.ndarray:
        """Return what the covariates add: ``(set of weights, trial)``."""
        weights = values[len(self.own) : -1]
        return weights.reshape(len(self.weight_suffixes()), -1) @ self.design


def plain_name(label: object) -> str:
    """Return a user's label in a form that can stand in a variable's name."""
    return re.sub(r"[^\w.+-]+", "_", str(label))


def robust_line(
    predictors: np.ndarray, responses: np.ndarray, *, lapses: bool
) -> tuple[np.ndarray, np.ndarray, float]:
    """Return least-squares weights, the residuals that are no lapses, and the share that are."""
    kept, residuals = np.ones(responses.size, dtype=bool), responses
    for _ in range(2 if lapses else 1):
        if lapses:
            distances = np.abs(residuals - _middle(residuals))
            kept = distances <= STRAY_SDS * (MAD_TO_SD * _middle(distances) or math.inf)
        some = predictors[:, kept]
        weights = np.linalg.lstsq(some @ some.T, some @ responses[kept], rcond=1e-13)[0]
        residuals = responses - weights @ predictors
    share = max(1 - residuals[kept].size / residuals.size, LAPSE.starts[0])
    return weights, residuals[kept], share * lapses


def _middle(values: np.ndarray) -> float:
    return float(np.partition(values, len(values) // 2)[len(values) // 2])


def _moments(names: list[str], columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each covariate's mean and SD, if its weight can be told from the others."""
    if not names:
        return np.zeros(0), np.ones(0)
    means, sds = columns.mean(axis=1), columns.std(axis=1)
    for index in np.flatnonzero(np.ptp(columns, axis=1) == 0):
        raise TrialsError(f"covariates: column {names[index]!r} is {means[index]:g} on every trial")
    if np.linalg.matrix_rank((columns - means[:, None]) / sds[:, None]) < len(names):
        raise TrialsError(f"covariates: one of {', '.join(names)} follows from the others")
    return means, sds
