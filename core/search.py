"""The parameters that `fit` may free: their ranges, and the scales they are searched on."""

import dataclasses
import functools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from leakybayes.errors import ParameterError
from leakybayes.parameters import Parameters, Scale, Search, unknown_name

#: The logit scale runs this share of the range past each bound, so that both can be reached.
LOGIT_MARGIN = 1e-3
#: The end of a range that a model refuses is moved inwards, to this many decimals.
DECIMALS = 6


@dataclass(frozen=True)
class Free:
    """One free parameter. Both bounds are finite, and may be reached.

    Choose the `scale` on which the log-likelihood is most like a parabola: ``"log"`` for an SD
    (`low` above 0), ``"logit"`` for a rate or probability. `starts` are the values to scan.

    >>> Free("sd", 0.001, 10, starts=(0.1,), scale="log").to_search(1.0)
    0.0
    """

    name: str
    low: float
    high: float
    starts: tuple[float, ...] = ()
    scale: Scale = "linear"
    unit: str = ""
    #: Whether `low` is an ordinary result, as no lapses are, and so is not flagged as a bound.
    low_is_usual: bool = False

    def narrowed(self, low: float, high: float) -> "Free":
        """Return this parameter with other bounds, and its starts brought within them."""
        starts = tuple(sorted({min(max(start, low), high) for start in self.starts}))
        return dataclasses.replace(self, low=low, high=high, starts=starts)

    def to_search(self, value: float) -> float:
        """Return the position of a value, brought within the bounds, on the search scale."""
        value = min(max(value, self.low), self.high)
        if self.scale == "logit":
            margin = LOGIT_MARGIN * (self.high - self.low)
            return math.log((value - self.low + margin) / (self.high - value + margin))
        return math.log(value) if self.scale == "log" else value

    def from_search(self, position: float) -> tuple[float, float]:
        """Return the value at a position on the search scale, and d value / d position."""
        if self.scale == "linear":
            value, slope = position, 1.0
        elif self.scale == "log":
            value = slope = math.exp(position)
        else:
            span = (self.high - self.low) * (1 + 2 * LOGIT_MARGIN)
            share = 1 / (1 + math.exp(-position))
            value = (self.low + self.high) / 2 + span * (share - 0.5)
            slope = span * share * (1 - share)
        return min(max(value, self.low), self.high), slope


def choose(offered: Sequence[Free], names: Sequence[str], model_name: str) -> tuple[Free, ...]:
    """Return the offered parameters of these names; any other name is a `ParameterError`."""
    by_name: Mapping[str, Free] = {free.name: free for free in offered}
    for name in names:
        if name not in by_name:
            raise ParameterError(f"{model_name}: {unknown_name('free parameter', name, by_name)}")
    return tuple(by_name[name] for name in dict.fromkeys(names))


@functools.lru_cache
def declared_searches(kind: type[Parameters]) -> tuple[tuple[Free, Search | None], ...]:
    """Return each parameter that declares a `Search`, or is a float with two limits."""
    return tuple(_searches(kind))


def _searches(kind: type[Parameters]) -> Iterator[tuple[Free, Search | None]]:
    for name, field in kind.model_fields.items():
        search, limits = _inherited_search(kind, name), _limits(kind, name)
        if search is False or (search is None and field.annotation is not float):
            continue
        given = search or Search()
        low, high = (
            limit if end is None else end
            for end, limit in zip((given.low, given.high), limits, strict=True)
        )
        if low is not None and high is not None:
            free = Free(name, low, high, given.starts, given.scale, kind.declared(name).unit)
            yield _with_starts(free), search
        elif search is not None:
            raise ParameterError(f"{kind.__name__}: the Search of {name} needs a low and a high")


def accepted_by(model: Parameters, free: Free) -> Free:
    """Move each end that the model refuses, as optimal gains do α = 1, to the last it takes."""
    if free.name not in type(model).model_fields:
        return free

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


def _with_starts(free: Free) -> Free:
    if free.scale == "log" and free.low <= 0:
        raise ParameterError(f"{free.name} is searched on a log scale, so needs a low above 0")
    low, high = free.to_search(free.low), free.to_search(free.high)
    even = (free.from_search(low + (high - low) * tenth / 10)[0] for tenth in range(1, 10, 2))
    return dataclasses.replace(free, starts=free.starts or tuple(even))


def _limits(kind: type[Parameters], name: str) -> tuple[float | None, float | None]:
    rules = kind.model_fields[name].metadata
    low, high = (
        next((getattr(rule, key) for rule in rules for key in keys if hasattr(rule, key)), None)
        for keys in (("ge", "gt"), ("le", "lt"))
    )
    return low, high


def _inherited_search(kind: type[Parameters], name: str) -> Search | Literal[False] | None:
    """A parameter declared again keeps its parent's search, but for the range if it has its own."""
    for parent in kind.__mro__:
        if not (issubclass(parent, Parameters) and name in parent.model_fields):
            continue
        if (search := parent.declared(name).fit) is None:
            continue
        if not search or parent is kind:
            return search
        own, theirs = _limits(kind, name), _limits(parent, name)
        if None not in own and own != theirs:
            return Search(by_default=search.by_default)
        low, high = theirs
        return dataclasses.replace(
            search,
            low=low if search.low is None else search.low,
            high=high if search.high is None else search.high,
        )
    return None
