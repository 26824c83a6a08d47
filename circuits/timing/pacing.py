"""The drive: LIF cells whose weighted spikes come at a rate inverse to the estimate.

Reads `pool`, `vote` and `whim`. Gives `volley`: the chance that a ramp cell is kicked in this step.
"""

import math
from dataclasses import replace

import numpy as np

from leakybayes.circuits.network import Signal
from leakybayes.circuits.populations.neuron import lif
from leakybayes.circuits.timing.exploring import LENGTHENING, stretch
from leakybayes.circuits.timing.stage import Stage

CELL = replace(lif(noise=0, tau=20.0), refractory=25.0, each_step=None)
#: There are this many cells over wp, which keeps their ripple well under the ramp's noise.
CELLS_BY_WP = 10
#: The cells' thresholds reach this far beyond the estimates, as factors.
REACH = (1 / 2, 3.0)
#: The dendrite's own leak, in the units of `vote`: one spike a second, voting for 500 ms.
LEAK = 500.0


def pacers(wp: float, preferred: np.ndarray, kicks: float, dt: float) -> Stage:
    """Cells that the posterior's spikes excite equally, and shunt in proportion to their intervals.

    Cell i's input is then T_i/estimate, so it fires when the estimate is under its own T_i. The
    T_i are spaced evenly in log time, and the cell's synapses release with a chance in proportion
    to 1/T_i. So whatever the cells' response curve, each ramp cell is offered the same number of
    `kicks` in the course of one estimate.
    """
    lowest, highest = preferred[[0, -1]] * REACH
    thresholds = np.geomspace(lowest, highest, math.ceil(CELLS_BY_WP / wp))
    release = 1 / thresholds
    # The last cell stands in for all those that would follow it.
    release[-1] /= 1 - thresholds[-2] / thresholds[-1]
    estimates = np.geomspace(preferred[0], preferred[-1] / 2, 500)
    offered = estimates * (_rates(thresholds / estimates[:, None], dt) @ release)
    cells = CELL.group(
        "pacers",
        len(thresholds),
        f"gain * (pool / ((vote + leak) * {LENGTHENING}))",
        {"gain": thresholds, "release": release * kicks / offered.mean()}
        | {"leak": LEAK, "stretch": stretch(wp), "strength": 1.0},
    )
    volley = Signal("volley", "pacers", "strength * release * spikes * dt / second")
    return Stage("drive", [cells], [volley])


def _rates(currents: np.ndarray, dt: float) -> np.ndarray:
    """Return the spikes a ms at each steady input, as the engines step the cell."""
    with np.errstate(divide="ignore"):
        steps = np.log1p(-1 / np.maximum(currents, 1)) / math.log1p(-dt / CELL.values["tau"])
    return 1 / (dt * (int(CELL.refractory / dt + 1e-3) + steps - 0.5))
