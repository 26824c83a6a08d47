"""A parameter to be fitted: its range, and the scale on which it is searched."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from leakybayes.errors import ParameterError
from leakybayes.parameters import unknown_name

#: The logit scale runs this share of the range past each bound, so that both can be reached.
LOGIT_MARGIN = 1e-3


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
    scale: Literal["linear", "log", "logit"] = "linear"
    unit: str = ""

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
