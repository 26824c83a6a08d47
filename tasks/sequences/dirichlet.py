"""The Dirichlet prior that sequence tasks and models share."""

from typing import Annotated

import pydantic

MAX_CATEGORIES = 1000

#: One pseudo-count for each category, so the paper's Beta(a, b) is ``(b, a)``.
PseudoCounts = Annotated[
    tuple[pydantic.PositiveFloat, ...], pydantic.Field(min_length=2, max_length=MAX_CATEGORIES)
]
