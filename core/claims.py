"""What a model says of itself, for `validate` to put to the test."""

import enum
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple


class Claim(enum.Enum):
    """Something that a model should be seen to do, beyond following its formula."""

    DALE = "to obey Dale's law"
    CORTICAL = "to fire as sparsely and irregularly as cortex"
    ROBUST = "to withstand lost cells and wrong weights"
    AVERAGES_NOISE = "to grow more accurate with more cells"
    BEATS_LINEAR = "to come nearer to exact Bayes than any linear filter"
    LEARNS_PRIOR = "to learn its prior from a flat start"
    LEARNS_COST = "to learn a cost from reward, apart from its prior"
    KEEPS_POLICY = "to hold one converged policy"


class Manipulation(NamedTuple):
    """A parameter to be varied, so that a report can plot the model's error against it."""

    parameter: str
    #: For the axis, with the unit.
    label: str
    values: Sequence[float]
    #: Other parameters that are changed with it, and what that case is called.
    changes: Mapping[str, Any] = {}
    case: str = ""
