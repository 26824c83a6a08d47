"""Exploration: a random value, drawn at Ready and held until the reward has come.

Gives `whim`, with mean 0 and SD 1. It stretches that trial's production by `stretch(wp)`·whim.
"""

import math

import numpy as np

from leakybayes.circuits.network import Group, Signal
from leakybayes.circuits.timing.slow_cells import AUTAPSE, slow_cells
from leakybayes.circuits.timing.stage import Stage

#: The share of production's variance that is exploration. The rest is the ramp's own noise.
SHARE = 0.5
CELLS = 32

#: The factor by which a trial's production is lengthened, in a group with the value `stretch`.
LENGTHENING = "clip(1 + stretch * whim, 0.2, 5)"


def stretch(wp: float) -> float:
    """Return the CV that exploration gives to production."""
    return wp * math.sqrt(SHARE)


def ramp_variance(wp: float) -> float:
    """Return the CV² that the ramp must add for production to have the Weber fraction `wp`."""
    return (1 + wp**2) / (1 + stretch(wp) ** 2) - 1


def explorers() -> Stage:
    """Latches that Ready reaches through synapses that fail half of the time.

    Half of them lengthen production and half shorten it, so a lesion biases neither way.
    """
    weights = np.resize([1.0, -1.0], CELLS) * 2 / math.sqrt(CELLS)
    cells = slow_cells(
        "explorers", CELLS, AUTAPSE, {"weight": weights, "strength": 1.0}, kick="ready_cue / 2"
    )
    return Stage("exploration", [cells], [Signal("whim", "explorers", "strength * weight * on")])


def rate_explorer() -> Stage:
    """One unit with the Gaussian limit of that sum."""
    unit = Group("explorer", 1, "z : 1", each_step="z += ready_cue * (randn() - z) - resting * z")
    return Stage("exploration", [unit], [Signal("whim", "explorer", "z")])
