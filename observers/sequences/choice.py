"""From predictions to choices: the power softmax, q ∝ Pᵉ (Ryali, Reddy & Yu 2018, §3.1).

An exponent of 0 guesses, 1 matches the predicted probabilities, and a large one maximises.
"""

import functools
import math
from collections.abc import Sequence

import numpy as np

from leakybayes.errors import ParameterError
from leakybayes.jit import jit
from leakybayes.observers.sequences.responses import ResponseModel
from leakybayes.observers.timing.lapses import LAPSE
from leakybayes.search import Free
from leakybayes.tasks.sequences.dirichlet import draw_categories

#: Predictions below this count as this, so that a likelihood stays finite at P ≤ 0.
LEAST_PREDICTION = 1e-300
EXPONENT = Free("exponent", 0.01, 100.0, scale="log")
#: A guess is refined until it is within this many nats of the best, in at most `NEWTON_STEPS`.
NEAR_ENOUGH, NEWTON_STEPS = 0.5, 12


def choice_log_probabilities(prediction: np.ndarray, exponent: float) -> np.ndarray:
    """Return ln q for predictions over ``(..., category)``, made before each outcome.

    >>> np.exp(choice_log_probabilities(np.array([[0.25, 0.75]]), exponent=2))
    array([[0.1, 0.9]])
    """
    if not 0 <= exponent < math.inf:
        raise ParameterError(f"exponent should be a finite number, 0 or more (got {exponent!r})")
    return np.moveaxis(_log_softmax(exponent * _logs(np.moveaxis(prediction, -1, 0))), 0, -1)


def draw_choices(prediction: np.ndarray, exponent: float, rng: np.random.Generator) -> np.ndarray:
    """Draw one choice for each row of ``prediction(trial, category)``."""
    return draw_categories(np.exp(choice_log_probabilities(prediction, exponent)), rng)


class Choice(ResponseModel):
    """Category k is chosen with probability ∝ Pₖᵇ·exp(wₖ·x), before the row's outcome.

    b is the `exponent`, and x the covariates; w₀ = 0. A lapse picks any category alike.
    """

    column = "choice"
    own = (EXPONENT,)
    gain, with_covariates = EXPONENT, (LAPSE.name,)
    reach = 30.0
    # Many lapses act like a pull to the prior, and would let a delta rule pass for EXP.
    most_lapses = 0.02
    label, alike, target = "Share of choices", "of the category chosen", "choice"

    @functools.cached_property
    def picked(self) -> np.ndarray:
        """1 for the category chosen, and 0 for the others: ``(category, trial)``."""
        return (np.arange(self.categories)[:, None] == self.responses).astype(float)

    def check(self) -> tuple[np.ndarray, str]:
        return self.picked.sum(axis=0) > 0, f"a category from 0 to {self.categories - 1}"

    def weight_suffixes(self) -> list[str]:
        return [""] if self.categories == 2 else [f"[{k}]" for k in range(1, self.categories)]

    def read(self, prediction: np.ndarray) -> np.ndarray:
        return _logs(prediction.T)

    def stray_log_density(self) -> np.ndarray:
        return np.full(self.responses.size, -math.log(self.categories))

    def attentive(
        self, belief: np.ndarray, values: np.ndarray, changes: Sequence[np.ndarray]
    ) -> np.ndarray:
        logs = self._log_chances(belief, values)
        surprise = self.picked - np.exp(logs)
        rows = np.empty((len(changes) + len(values), belief.shape[1]))
        np.einsum("kt,kt->t", self.picked, logs, out=rows[0])
        for row, along in enumerate([*changes, belief], start=1):
            np.einsum("kt,kt->t", surprise, along, out=rows[row])
        rows[1:row] *= values[0]
        if self.weights:
            rows[row + 1 :] = (surprise[1:, None] * self.design).reshape(len(self.weights), -1)
        return rows

    def merit(self, belief: np.ndarray, use: np.ndarray, *, lapses: bool) -> float:
        """With no covariates, the score test against guessing ranks beliefs at little cost."""
        if self.weights:
            return super().merit(belief, use, lapses=lapses)
        return _score_statistic(belief, self.picked, use)

    def guess(self, belief: np.ndarray, use: np.ndarray, *, lapses: bool) -> np.ndarray:
        """Take Newton steps from guessing: without lapses, the log-likelihood is concave."""
        features, picked = belief[None], self.picked
        if self.weights:
            added = np.einsum("jk,wt->jwkt", np.eye(self.categories)[1:], self.design)
            features = np.concatenate([features, added.reshape(-1, *belief.shape)])
        if not use.all():
            features, picked = features.compress(use, axis=2), picked.compress(use, axis=1)
        flat = features.reshape(len(features), -1)
        chosen, values = flat @ picked.ravel(), np.zeros(len(features))
        chances = np.full(picked.shape, 1 / self.categories)
        for _ in range(NEWTON_STEPS):
            weighted = features * chances
            means = weighted.sum(axis=1)
            slope = chosen - means.sum(axis=1)
            curvature = weighted.reshape(flat.shape) @ flat.T - means @ means.T
            curvature.flat[:: len(values) + 1] += 1e-9 * (1 + curvature.diagonal())
            step = np.linalg.solve(curvature, slope) if self.weights else slope / curvature[0]
            if not EXPONENT.low <= values[0] + step[0] <= EXPONENT.high:
                step[0] = min(max(values[0] + step[0], EXPONENT.low), EXPONENT.high) - values[0]
                rest = slope[1:] - curvature[1:, 0] * step[0]
                step[1:] = np.linalg.solve(curvature[1:, 1:], rest)
            values += step
            if step @ (slope - curvature @ step / 2) < NEAR_ENOUGH:
                break
            chances = np.exp(_log_softmax((values @ flat).reshape(picked.shape)))
        return np.append(values, LAPSE.starts[0] * lapses)

    def probabilities(self, belief: np.ndarray, values: np.ndarray) -> np.ndarray:
        chances = np.exp(self._log_chances(belief, values)).T
        return (1 - values[-1]) * chances + values[-1] / self.categories

    def draw_attentive(
        self, belief: np.ndarray, values: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        return draw_categories(np.exp(self._log_chances(belief, values)).T, rng).astype(float)

    def draw_strays(self, rng: np.random.Generator) -> np.ndarray:
        return rng.integers(self.categories, size=self.responses.size)

    @classmethod
    def targets(
        cls, responses: np.ndarray, outcomes: np.ndarray, categories: int
    ) -> tuple[np.ndarray, np.ndarray]:
        about = np.arange(categories)[:, None].repeat(responses.size, axis=1)
        return np.where(np.isnan(responses), np.nan, responses == about), about

    def _log_chances(self, belief: np.ndarray, values: np.ndarray) -> np.ndarray:
        scores = values[0] * belief
        if self.weights:
            scores[1:] += self.shift(values)
        return _log_softmax(scores)


class UpdatedChoice(Choice):
    """A `Choice` made after the row's outcome: a guess at the next."""

    column = "updated_choice"
    updated = True


# Categories come first in these two, because NumPy reduces a short last axis slowly.
def _logs(prediction: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(np.ascontiguousarray(prediction), LEAST_PREDICTION))


def _log_softmax(scores: np.ndarray) -> np.ndarray:
    scores -= scores.max(axis=0)
    scores -= np.log(np.exp(scores).sum(axis=0))
    return scores


@jit(fastmath=True)
def _score_statistic(logs: np.ndarray, picked: np.ndarray, use: np.ndarray) -> float:
    """Return the sum of the chosen logs, less what guessing expects, in proportion to its SD."""
    categories, trials = logs.shape
    means, chosen, squares = np.zeros(trials), 0.0, 1e-12
    for category in range(categories):
        for trial in range(trials):
            means[trial] += logs[category, trial] / categories
    for category in range(categories):
        for trial in range(trials):
            centred = (logs[category, trial] - means[trial]) * use[trial]
            chosen += centred * picked[category, trial]
            squares += centred * centred
    return chosen / math.sqrt(squares)
