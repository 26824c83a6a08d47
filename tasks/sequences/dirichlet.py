"""The Dirichlet prior that sequence tasks and models share."""

from typing import Annotated

import numpy as np
import pydantic

MAX_CATEGORIES = 1000

#: One pseudo-count for each category, so the paper's Beta(a, b) is ``(b, a)``.
PseudoCounts = Annotated[
    tuple[pydantic.PositiveFloat, ...], pydantic.Field(min_length=2, max_length=MAX_CATEGORIES)
]


def draw_categories(probabilities: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draw one category for each row of probabilities."""
    thresholds = probabilities[:, :-1].cumsum(axis=1)
    return (rng.random((len(probabilities), 1)) >= thresholds).sum(axis=1)
