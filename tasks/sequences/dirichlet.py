"""The Dirichlet prior and the categorical draws that sequence tasks and models share."""

from typing import Annotated

import numpy as np
import pydantic

from leakybayes.errors import TrialsError

MAX_CATEGORIES = 1000
#: The most trials × categories: 1.6 GB for each array of probabilities.
MAX_PROBABILITIES = 200_000_000

# Past these limits a prior's mean or sum would be lost to rounding.
_PseudoCount = Annotated[float, pydantic.Field(ge=1e-12, le=1e12)]

#: One pseudo-count for each category, so the paper's Beta(a, b) is ``(b, a)``.
PseudoCounts = Annotated[
    tuple[_PseudoCount, ...], pydantic.Field(min_length=2, max_length=MAX_CATEGORIES)
]
#: One or more values of α.
Probabilities = Annotated[
    tuple[Annotated[float, pydantic.Field(ge=0, le=1)], ...], pydantic.Field(min_length=1)
]


def check_size(n_trials: int, categories: int) -> None:
    """Refuse more probabilities than memory is likely to hold."""
    if n_trials * categories > MAX_PROBABILITIES:
        raise TrialsError(
            f"{n_trials:,} trials × {categories:,} categories is past the limit of "
            f"{MAX_PROBABILITIES:,}; take the trials in parts"
        )


def draw_categories(probabilities: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draw one category for each row of probabilities."""
    thresholds = probabilities[:, :-1].cumsum(axis=1)
    return (rng.random((len(probabilities), 1)) >= thresholds).sum(axis=1)


def outcome_columns(p_true: np.ndarray, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Return the columns `outcome`, drawn from each row of `p_true`, and ``p_true_k``."""
    by_category = {f"p_true_{k}": column for k, column in enumerate(p_true.T)}
    return {"outcome": draw_categories(p_true, rng)} | by_category
