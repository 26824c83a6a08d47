"""Integer and boolean variables, which both engines fill alike."""

import numpy as np

from leakybayes.errors import ParameterError

#: Brian2 keeps an integer in 32 bits.
MAX_INTEGER = 2**31 - 1


def as_kind(name: str, values: np.ndarray, kind: str | None) -> np.ndarray:
    """Return values as a variable of this kind holds them: an integer drops its fraction."""
    if kind == "boolean":
        return np.asarray(values != 0)
    if kind == "integer":
        if not (np.abs(values) <= MAX_INTEGER).all():
            raise ParameterError(f"{name} is an integer, which holds at most ±{MAX_INTEGER:,}")
        return np.asarray(np.trunc(values))
    return values
