"""The dynamics of one channel of the EXP circuit, and the rate unit that follows them.

A channel holds u, which is the prediction scaled so that endless runs of its own category and of
the others end at +reach and −reach. Each outcome should move u the fraction 1 − β of the way to
``reach * target``, where the input ``target`` is ±1.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

from leakybayes.circuits.network import Group, Signal

#: How long an outcome drives the circuit, in ms.
WINDOW = 100.0
#: The share of the cells' range that u uses.
REACH = 0.85


class Channel(NamedTuple):
    groups: list[Group]
    signals: list[Signal]


@dataclass(frozen=True)
class Integrator:
    """The wanted dynamics. Times are in ms; `period` is infinite for a gated leak."""

    recurrent_gain: float
    #: Where the prior lies, from −1 to 1.
    start: float
    period: float
    synapse: float
    mistuning: float
    dt: float

    @property
    def gated(self) -> bool:
        return self.period == math.inf

    @property
    def window_steps(self) -> int:
        return round(WINDOW / self.dt)

    @property
    def clock_leak(self) -> float:
        """The fraction of u that the clock takes in one step."""
        return 0.0 if self.gated else 1 - self.recurrent_gain ** (self.dt / self.period)

    @property
    def reach(self) -> float:
        """The largest u at a reading. Under a clock leak u peaks higher, just after an outcome."""
        if self.gated:
            return REACH
        peak = abs(self.start) + (1 + abs(self.start)) / self._kept_until_reading
        return REACH / peak

    @property
    def pulse(self) -> float:
        """Under a clock leak: the rise of u in a step of the window, per unit of target − start."""
        summed = (1 - (1 - self.clock_leak) ** self.window_steps) / self.clock_leak
        return self.reach * (1 - self.recurrent_gain) / (summed * self._kept_until_reading)

    @property
    def _kept_until_reading(self) -> float:
        return self.recurrent_gain ** (1 - self.window_steps * self.dt / self.period)


def rate_channel(suffix: str, wanted: Integrator, surviving: float) -> Channel:
    """Return a leaky unit whose self-connection, of weight near 1, makes it an integrator.

    `surviving` is the share of every connection that a lesion leaves.
    """
    steps = wanted.synapse / wanted.dt
    values = {
        "u": wanted.reach * wanted.start,
        "tau": wanted.synapse,
        "recurrent": surviving * (1 + wanted.mistuning) * (1 - steps * wanted.clock_leak),
    }
    if wanted.gated:
        drive = f"gain * gate * (reach * target{suffix} - u)"
        values["reach"] = wanted.reach
        values["gain"] = (
            surviving * steps * (1 - wanted.recurrent_gain ** (1 / wanted.window_steps))
        )
    else:
        drive, clock_values = clock_drive(suffix, wanted, steps)
        values |= clock_values
    equations = f"du/dt = ((1 - silence) * (recurrent * u + {drive}) - u) / (tau*ms) : 1"
    name = f"memory{suffix}"
    held = Signal(f"held{suffix}", name, "u", initial=values["u"])
    return Channel([Group(name, 1, equations, values=values)], [held])


def clock_drive(suffix: str, wanted: Integrator, steps: float) -> tuple[str, dict[str, float]]:
    """Return the outside input under a clock leak, to a synapse that lasts `steps` steps."""
    return f"tonic + gain * gate * (target{suffix} - prior)", {
        "tonic": steps * wanted.clock_leak * wanted.reach * wanted.start,
        "gain": steps * wanted.pulse,
        "prior": wanted.start,
    }
