"""A part of a timing network. Stages meet only through the signals that they name."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from leakybayes.circuits.network import Group, Signal

#: The stages that spike, in the order in which they act.
SpikingStage = Literal["gates", "measurement", "posterior", "exploration", "drive", "ramp"]


class Stage(NamedTuple):
    """Some groups, and the signals that leave them."""

    name: SpikingStage | Literal["critic"]
    groups: Sequence[Group]
    signals: Sequence[Signal]
