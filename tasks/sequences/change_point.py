"""Outcomes whose probabilities change without warning."""

import numpy as np
import pandas as pd
import pydantic

from leakybayes.parameters import parameter
from leakybayes.tasks.sequences.dirichlet import (
    Probabilities,
    PseudoCounts,
    check_size,
    outcome_columns,
)
from leakybayes.tasks.task import Task
from leakybayes.trials import MAX_TRIALS


class _Changing(Task):
    """Outcome probabilities γ that are now and then drawn again from the prior."""

    prior: PseudoCounts = parameter((1.0, 1.0), "Dirichlet pseudo-count of each category")
    spacing: tuple[float, float] = parameter(
        (1000.0, 1000.0), "Least and greatest time between onsets, drawn uniformly", unit="ms"
    )

    @pydantic.field_validator("spacing")
    @classmethod
    def _ordered(cls, spacing: tuple[float, float]) -> tuple[float, float]:
        if not 0 < spacing[0] <= spacing[1]:
            raise ValueError("should be (least, greatest), both above 0")
        return spacing

    def _draw(self, alpha: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
        check_size(alpha.size, len(self.prior))
        change = rng.random(alpha.size) >= alpha
        change[0] = True
        p_true = rng.dirichlet(self.prior, change.sum())[np.cumsum(change) - 1]
        trials = pd.DataFrame(outcome_columns(p_true, rng))
        trials.insert(1, "onset", np.r_[0.0, rng.uniform(*self.spacing, alpha.size - 1).cumsum()])
        trials.insert(2, "change", change)
        return trials


class ChangePoint(_Changing):
    """The generative model of the Dynamic Belief Model (Ryali, Reddy & Yu 2018, Eq 1).

    Before each trial the outcome probabilities γ stay with probability α, and are otherwise
    drawn again from Dirichlet(`prior`). The columns are `outcome`, `onset` (ms), `change`
    (γ was drawn again) and ``p_true_k`` for each category k.

    >>> ChangePoint(alpha=0.7, spacing=(500, 3000)).sample(100, seed=1).shape
    (100, 5)
    """

    alpha: float = parameter(0.7, "Probability that γ stays from one trial to the next", ge=0, le=1)

    def draw(self, n_trials: int, rng: np.random.Generator) -> pd.DataFrame:
        return self._draw(np.full(n_trials, self.alpha), rng)


class ChangingVolatility(_Changing):
    """`ChangePoint` with an α that takes each of `alphas` in turn, and then starts over.

    Nothing signals a new stretch, and a learner does not restart there. The columns are those of
    `ChangePoint`, and `alpha_true`.

    >>> ChangingVolatility(alphas=(0.3, 0.9), stretch=2).sample(5, seed=1).alpha_true.tolist()
    [0.3, 0.3, 0.9, 0.9, 0.3]
    """

    alphas: Probabilities = parameter((0.3, 0.9), "α in each stretch")
    stretch: int = parameter(3000, "Trials in each stretch", ge=1, le=MAX_TRIALS)

    def draw(self, n_trials: int, rng: np.random.Generator) -> pd.DataFrame:
        alpha = np.array(self.alphas)[np.arange(n_trials) // self.stretch % len(self.alphas)]
        return self._draw(alpha, rng).assign(alpha_true=alpha)
