"""Checks: a measured value, kept apart from the threshold that scores it."""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import numpy.typing as npt

Status = Literal["pass", "fail", "finding", "control", "not applicable"]
Role = Literal["check", "finding", "control"]

#: For each role, the status of a value outside the threshold and of one inside it.
_STATUS: dict[Role, tuple[Status, Status]] = {
    "check": ("fail", "pass"),
    "finding": ("finding", "pass"),
    "control": ("control", "fail"),
}


@dataclass(frozen=True)
class Threshold:
    """The closed range of values that pass. NaN and infinity never do."""

    low: float = -math.inf
    high: float = math.inf

    def admits(self, value: float) -> bool:
        return math.isfinite(value) and self.low <= value <= self.high

    def to_plain(self) -> dict[str, Any]:
        """Return the limit (two, for a range) and how a value is compared with it."""
        if self.low == -math.inf:
            return {"threshold": self.high, "comparison": "at most"}
        if self.high == math.inf:
            return {"threshold": self.low, "comparison": "at least"}
        return {"threshold": [self.low, self.high], "comparison": "between"}

    def __str__(self) -> str:
        low, high = (f"{end:,g}".replace("-", "−") for end in (self.low, self.high))
        if self.low == -math.inf:
            return f"≤ {high}"
        return f"≥ {low}" if self.high == math.inf else f"{low} to {high}"


def at_most(high: float) -> Threshold:
    """Pass values up to `high`."""
    return Threshold(high=high)


def at_least(low: float) -> Threshold:
    """Pass values from `low` up."""
    return Threshold(low=low)


def between(low: float, high: float) -> Threshold:
    """Pass values from `low` to `high`."""
    return Threshold(low, high)


def near(target: float, tolerance: float) -> Threshold:
    """Pass values within `tolerance` of `target`."""
    return Threshold(target - tolerance, target + tolerance)


@dataclass(frozen=True)
class Check:
    """One claim about a model: `score` it with measurements, or `skip` it with a reason.

    The value is the mean of the measurements, and its uncertainty their standard error.

    >>> claim = Check("RMSE to EXP", at_most(0.01), "The circuit follows its formula.")
    >>> claim.score([0.006, 0.008]).status, claim.score([0.006, float("nan")]).status
    ('pass', 'fail')
    >>> claim.skip("The model makes no predictions.").status
    'not applicable'
    """

    name: str
    threshold: Threshold
    #: One sentence on what a pass shows.
    meaning: str
    unit: str = ""
    #: What the measurements are repeated over.
    over: str = "seeds"
    #: A ``"finding"`` tests a claim whose failure is no fault of the product, such as a paper's.
    #: A ``"control"`` scores a wrong model, which must miss the threshold.
    role: Role = "check"
    #: The question on the report's first screen that it answers, and its value's name there.
    headline: tuple[str, str] | None = None
    values: tuple[float, ...] = ()
    #: Why the check does not apply.
    skipped: str = ""
    #: Why the measurements cannot be trusted. A check with a fault fails.
    fault: str = ""

    def score(self, values: npt.ArrayLike, *, fault: str = "") -> "Check":
        """Return this check with one measurement, or one for each seed."""
        measured = tuple(np.asarray(values, dtype=float).ravel().tolist())
        return replace(self, values=measured, fault=fault, skipped="")

    def skip(self, reason: str) -> "Check":
        """Return this check as not applicable, for the reason given in one sentence."""
        return replace(self, values=(), fault="", skipped=reason)

    @property
    def value(self) -> float:
        return sum(self.values) / len(self.values) if self.values else math.nan

    @property
    def uncertainty(self) -> float:
        if len(self.values) < 2 or not math.isfinite(self.value):
            return math.nan
        return float(np.std(self.values, ddof=1)) / math.sqrt(len(self.values))

    @property
    def status(self) -> Status:
        if self.skipped:
            return "not applicable"
        if self.fault or not math.isfinite(self.value):
            return "fail"
        return _STATUS[self.role][self.threshold.admits(self.value)]

    def to_plain(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "status": self.status,
            "value": self.value,
            "uncertainty": self.uncertainty,
            **self.threshold.to_plain(),
            "unit": self.unit,
            "meaning": self.meaning,
            "note": self.skipped or self.fault,
            "over": self.over,
            "values": self.values,
        }
