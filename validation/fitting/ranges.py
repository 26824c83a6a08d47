"""The ranges over which a model's own fields can be fitted."""

from collections.abc import Collection, Sequence

import numpy as np

from leakybayes.errors import ParameterError
from leakybayes.model import Model
from leakybayes.validation.fitting.free import Free

DECIMALS = 6


def offered_fields(model: Model, known: Sequence[Free], wanted: Collection[str]) -> list[Free]:
    """Return the `known` parameters that this model has, then its other numbers with two limits.

    Those that are `wanted` are narrowed to the values that the model accepts.
    """
    fields = type(model).model_fields
    offered = {free.name: free for free in known if free.name in fields}
    for name, field in fields.items():
        low, high = (
            [getattr(rule, key) for rule in field.metadata for key in keys if hasattr(rule, key)]
            for keys in (("ge", "gt"), ("le", "lt"))
        )
        if name not in offered and name != "dt" and field.annotation is float and low and high:
            starts = np.linspace(low[0], high[0], 11)[1::2]
            offered[name] = Free(name, low[0], high[0], tuple(starts.tolist()))
    return [_accepted(model, free) if free.name in wanted else free for free in offered.values()]


def _accepted(model: Model, free: Free) -> Free:
    """Move each end that the model refuses, as optimal gains do α = 1, to the last it takes."""

    def accepts(value: float) -> bool:
        try:
            model.replace(**{free.name: value})
        except ParameterError:
            return False
        return True

    def last_accepted(end: float) -> float:
        if accepts(end):
            return end
        inside = next(filter(accepts, free.starts), getattr(model, free.name))
        while (middle := round((inside + end) / 2, DECIMALS)) not in (inside, end):
            inside, end = (middle, end) if accepts(middle) else (inside, middle)
        return inside

    return free.narrowed(last_accepted(free.low), last_accepted(free.high))
