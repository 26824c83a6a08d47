"""A part of a timing network. Stages meet only through the signals that they name."""

from collections.abc import Sequence
from typing import NamedTuple

from leakybayes.circuits.network import Group, Signal


class Stage(NamedTuple):
    """Some groups, and the signals that leave them."""

    groups: Sequence[Group]
    signals: Sequence[Signal]
