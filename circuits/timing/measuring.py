"""Measurement: from Ready to Set, cells switch on at log-spaced rates and then stay on.

With ρ cells for each e-fold of waiting time, the number switched on grows as ρ·log t and has the
constant variance ρ·ln 2. A constant error in log t is scalar variability: w_m² = ln 2 / ρ.

Gives `activity`, the number switched on divided by ρ.
"""

import math
from dataclasses import dataclass

import numpy as np

from leakybayes.circuits.network import Group, Signal
from leakybayes.circuits.timing.escape import NOISE, escape_times
from leakybayes.circuits.timing.gates import MEASURING
from leakybayes.circuits.timing.slow_cells import AUTAPSE, slow_cells
from leakybayes.circuits.timing.stage import Stage

#: Waiting times reach this far below and above the circuit's range, as factors.
REACH = (1 / 3, 12.0)
#: E-folds of waiting time for each rate unit. The sum's ripple is under 0.1%.
POOL_SPACING = 0.9


@dataclass(frozen=True, eq=False)
class TimeCode:
    """How `activity` stands for time. Unit k switches on after `delays[k]` plus a random wait."""

    #: Mean exponential waits and fixed delays, in ms.
    waits: np.ndarray
    delays: np.ndarray
    #: What each unit adds to the activity when fully on.
    share: float
    wm: float

    def activity(self, times: np.ndarray) -> np.ndarray:
        """Return the activity that stands for each time (ms).

        It is w_m²/2 above the mean activity then, so that decoded times are right on average.
        """
        waited = np.maximum(times[:, None] - self.delays, 0)
        return -self.share * np.expm1(-waited / self.waits).sum(axis=1) + self.wm**2 / 2

    def decode(self, activity: np.ndarray) -> np.ndarray:
        """Return the time (ms) that each activity stands for."""
        times = np.geomspace(self.waits[0] / 2, self.waits[-1], 400)
        return np.exp(np.interp(activity, self.activity(times), np.log(times)))


def latches(wm: float, interval_range: tuple[float, float], dt: float) -> tuple[Stage, TimeCode]:
    """LIF cells that noise makes fire once, and that an autapse then keeps firing.

    Set shunts those that are still silent, so the count is held until Go.
    """
    waits, share = _log_spaced_waits(interval_range, wm**2 / math.log(2))
    table = escape_times(dt)
    bias, delays = (
        np.interp(np.log(waits), np.log(table.sd), column)
        for column in (table.bias, table.mean - table.sd)
    )
    cells = slow_cells(
        "latches",
        len(waits),
        f"bias + {AUTAPSE}",
        {"bias": bias, "share": share, "strength": 1.0},
        noise=NOISE,
        free=f"(1 - resting) * clip(on + {MEASURING}, 0, 1)",
    )
    activity = Signal("activity", "latches", "strength * share * on")
    return Stage("measurement", [cells], [activity]), TimeCode(waits, delays, share, wm)


def pools(wm: float, interval_range: tuple[float, float], dt: float) -> tuple[Stage, TimeCode]:
    """Leaky integrators, each the fraction switched on in a pool of latches, with its shot noise.

    τ·dx/dt = 1 − x, and the variance of each rise is that rise over the size of the pool.
    """
    waits, share = _log_spaced_waits(interval_range, POOL_SPACING)
    chance = -np.expm1(-dt / waits)
    pool_size = share * math.log(2) / wm**2
    units = Group(
        "pools",
        len(waits),
        "x : 1",
        values={"chance": chance, "quantum": (1 - chance) / pool_size, "share": share},
        each_step="""
        rise = measuring * chance * (1 - x)
        x = (1 - resting) * (x + rise + sqrt(quantum * clip(rise, 0, 1)) * randn())
        """,
    )
    activity = Signal("activity", "pools", "share * x")
    code = TimeCode(waits, np.zeros_like(waits), share, wm)
    return Stage("measurement", [units], [activity]), code


def _log_spaced_waits(
    interval_range: tuple[float, float], spacing: float
) -> tuple[np.ndarray, float]:
    """Return waiting times about `spacing` e-folds apart, and their exact spacing."""
    shortest, longest = np.log(np.multiply(interval_range, REACH))
    count = round((longest - shortest) / spacing)
    spacing = (longest - shortest) / count
    return np.exp(shortest + spacing * (np.arange(count) + 0.5)), spacing
