"""Outcomes whose probabilities change without warning."""

import numpy as np
import pandas as pd
import pydantic

from leakybayes.parameters import parameter
from leakybayes.tasks.sequences.dirichlet import PseudoCounts
from leakybayes.tasks.task import Task


class ChangePoint(Task):
    """The generative model of the Dynamic Belief Model (Ryali, Reddy & Yu 2018, Eq 1).

    Before each trial the outcome probabilities γ stay with probability α, and are otherwise
    drawn again from Dirichlet(`prior`). The columns are `outcome`, `onset` (ms), `change`
    (γ was drawn again) and ``p_true_k`` for each category k.

    >>> ChangePoint(alpha=0.7, spacing=(500, 3000)).sample(100, seed=1).shape
    (100, 5)
    """

    alpha: float = parameter(0.7, "Probability that γ stays from one trial to the next", ge=0, le=1)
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

    def draw(self, n_trials: int, rng: np.random.Generator) -> pd.DataFrame:
        change = rng.random(n_trials) >= self.alpha
        change[0] = True
        p_true = rng.dirichlet(self.prior, change.sum())[np.cumsum(change) - 1]
        outcome = (rng.random((n_trials, 1)) >= p_true[:, :-1].cumsum(axis=1)).sum(axis=1)
        gaps = rng.uniform(*self.spacing, n_trials - 1)
        return pd.DataFrame(
            {"outcome": outcome, "onset": np.r_[0.0, gaps.cumsum()], "change": change}
            | {f"p_true_{k}": column for k, column in enumerate(p_true.T)}
        )
