"""Estimation: a normalised layer of units, each tuned to the activity of one interval.

Both levels share the tuning and the rules of plasticity, which are here with the rate level.
Reads `activity`, `feedback` and `correction`. Gives `estimate`, the interval to produce, in ms.
"""

import math
from typing import NamedTuple

import numpy as np

from leakybayes.circuits.network import Group, Signal, Values
from leakybayes.circuits.timing.stage import Stage

#: E-folds between the intervals that neighbouring units prefer.
UNIT_SPACING = 0.07
#: Units reach this factor beyond the longest interval, so that its posterior is not cut short.
HEADROOM = 1.75
#: The prior's learning rate on a naive circuit's first trial. It then falls as trial^(-2/3).
FIRST_RATE = 0.6
#: The share of each update spread evenly, so that an interval long unseen can be learned again.
OPENNESS = 0.002

# The measurement's density if its square root is normal, with `root` = √(measurement / preferred).
# That lies between the ideal observer's symmetric noise and the cells' own, which is more skewed.
# The floor keeps the normalising pool above 0, however far the activity strays.
_TUNING = "root * exp(clip(-sharpness * (root - typical)**2, -300, 0))"
_ROOT = "root = exp((activity - centre) / 2)"


class Layer(NamedTuple):
    """What sets one circuit's estimation apart from another's, at either level.

    With a_j the share of the layer's activity in unit j, the estimate is Σ a_j·`answer`.
    """

    #: The CV of each unit's tuning.
    width: float
    #: The first value of each unit's plastic weight ``w``, and the constants of its rule.
    values: Values
    #: Expressions for what multiplies a unit's tuning, its output weight (ms), and the change in w.
    gain: str
    answer: str
    change: str
    #: Whatever else is learned.
    groups: tuple[Group, ...] = ()
    signals: tuple[Signal, ...] = ()


def preferred_intervals(interval_range: tuple[float, float]) -> np.ndarray:
    """Return the interval (ms) that each unit prefers."""
    shortest, longest = interval_range[0], HEADROOM * interval_range[1]
    return np.geomspace(
        shortest, longest, math.ceil(math.log(longest / shortest) / UNIT_SPACING) + 2
    )


def prior_layer(
    preferred: np.ndarray, weights: np.ndarray, *, wm: float, first_rate: float, last_rate: float
) -> Layer:
    """Units whose gains hold the prior, and whose output weights share the cost's shift.

    Unit j fires at w_j·tuning_j, so a_j is the posterior, and the estimate is Σ a_j·(T_j + shift).
    After Go, Δw_j = η·(a_j − w_j): this is online expectation-maximisation.
    """
    modulator = Group(
        "novelty",
        1,
        "eta : 1",
        values={"eta": first_rate, "last_rate": last_rate},
        each_step="eta = clip(eta - feedback * eta * eta * sqrt(eta) / 1.5, last_rate, 1)",
    )
    planner = Group("planner", 1, "b : 1", each_step="b += correction")
    return Layer(
        wm,
        {"w": weights, "preferred": preferred}
        | {"selectivity": 1 - OPENNESS, "baseline": OPENNESS / len(preferred)},
        gain="w",
        answer="preferred + shift",
        change="feedback * plasticity * (selectivity * a + baseline - w)",
        groups=(modulator, planner),
        signals=(
            Signal("plasticity", "novelty", "eta", initial=first_rate),
            Signal("shift", "planner", "b"),
        ),
    )


def policy_layer(answers: np.ndarray) -> Layer:
    """Narrowly tuned units whose output weights hold the answer to each measurement.

    The estimate is Σ a_j·w_j, and after each reward Δw_j = a_j·correction.
    """
    return Layer(UNIT_SPACING, {"w": answers}, gain="0.15", answer="w", change="a * correction")


def tuning(width: float) -> tuple[float, float]:
    """Return the `sharpness` of a tuning curve with this CV, and its `typical` root."""
    return 2 / width**2, 1 - width**2 / 8


def rate_units(name: str, layer: Layer, preferred: np.ndarray, centres: np.ndarray) -> Stage:
    """The layer as rate units, whose tuning and normalisation are formulas."""
    sharpness, typical = tuning(layer.width)
    units = Group(
        name,
        len(preferred),
        "w : 1\nr : 1",
        values={"centre": centres, "sharpness": sharpness, "typical": typical, **layer.values},
        each_step=f"""
        a = r * (1 / pool)
        w += {layer.change}
        {_ROOT}
        r = {layer.gain} * {_TUNING}
        """,
    )
    divider = Group("divider", 1, values={"soonest": preferred[0] / 2})
    signals = [
        Signal("pool", name, "r", initial=1),
        Signal("vote", name, f"r * ({layer.answer})"),
        Signal("estimate", "divider", "clip(vote / pool, soonest, inf)", initial=preferred[0]),
    ]
    return Stage("posterior", [units, divider, *layer.groups], [*signals, *layer.signals])
