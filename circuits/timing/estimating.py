"""Estimation: a normalised layer of rate units, each tuned to the activity of one interval.

Reads `activity`, `go` and `correction`. Gives `estimate`, the interval to produce, in ms.
"""

import math

import numpy as np

from leakybayes.circuits.network import Group, Signal, Values
from leakybayes.circuits.timing.stage import Stage

#: E-folds between the intervals that neighbouring units prefer.
UNIT_SPACING = 0.07
#: The prior's learning rate on a naive circuit's first trial. It then falls as trial^(-2/3).
FIRST_RATE = 0.6
#: The share of each update spread evenly, so that an interval long unseen can be learned again.
OPENNESS = 0.002

# The measurement's density if its square root is normal, with `root` = √(measurement / preferred).
# That lies between the ideal observer's symmetric noise and the cells' own, which is more skewed.
# The floor keeps the normalising pool above 0, however far the activity strays.
_TUNING = "root * exp(clip(-sharpness * (root - typical)**2, -300, 0))"
_ROOT = "root = exp((activity - centre) / 2)"


def preferred_intervals(interval_range: tuple[float, float]) -> np.ndarray:
    """Return the interval (ms) that each unit prefers."""
    shortest, longest = interval_range
    return np.geomspace(
        shortest, longest, math.ceil(math.log(longest / shortest) / UNIT_SPACING) + 2
    )


def prior_layer(
    preferred: np.ndarray,
    centres: np.ndarray,
    weights: np.ndarray,
    *,
    wm: float,
    first_rate: float,
    last_rate: float,
) -> Stage:
    """Units whose input synapses hold the prior, and one bias that holds the cost's shift.

    Unit j fires at r_j = w_j·tuning_j, so a_j = r_j / Σ r is the posterior, and the estimate is
    Σ a_j·T_j + shift. At Go, Δw_j = η·(a_j − w_j): this is online expectation-maximisation.
    """
    units = Group(
        "prior",
        len(preferred),
        "w : 1\nr : 1",
        values={
            "w": weights,
            "preferred": preferred,
            "selectivity": 1 - OPENNESS,
            "baseline": OPENNESS / len(preferred),
            **_tuning(centres, wm),
        },
        each_step=f"""
        w += go * plasticity * (r * (selectivity / pool) + baseline - w)
        {_ROOT}
        r = w * {_TUNING}
        """,
    )
    modulator = Group(
        "novelty",
        1,
        "eta : 1",
        values={"eta": first_rate, "last_rate": last_rate},
        each_step="eta = clip(eta - go * eta * eta * sqrt(eta) / 1.5, last_rate, 1)",
    )
    planner = Group(
        "planner",
        1,
        "b : 1",
        values={"soonest": preferred[0] / 2},
        each_step="b += correction",
    )
    signals = [
        Signal("pool", "prior", "r", initial=1),
        Signal("vote", "prior", "r * preferred"),
        Signal("plasticity", "novelty", "eta", initial=first_rate),
        Signal("shift", "planner", "b"),
        _estimate("vote / pool + b", preferred),
    ]
    return Stage([units, modulator, planner], signals)


def policy_layer(preferred: np.ndarray, centres: np.ndarray, answers: np.ndarray) -> Stage:
    """Narrowly tuned units whose output synapses hold the answer to each measurement.

    The estimate is Σ a_j·w_j, and after each reward Δw_j = a_j·correction.
    """
    units = Group(
        "policy",
        len(preferred),
        "w : 1\nr : 1",
        values={"w": answers, **_tuning(centres, UNIT_SPACING)},
        each_step=f"w += r * (correction / pool)\n{_ROOT}\nr = {_TUNING}",
    )
    planner = Group("planner", 1, values={"soonest": preferred[0] / 2})
    signals = [
        Signal("pool", "policy", "r", initial=1),
        Signal("vote", "policy", "r * w"),
        _estimate("vote / pool", preferred),
    ]
    return Stage([units, planner], signals)


def _tuning(centres: np.ndarray, cv: float) -> Values:
    return {"centre": centres, "sharpness": 2 / cv**2, "typical": 1 - cv**2 / 8}


def _estimate(formula: str, preferred: np.ndarray) -> Signal:
    return Signal("estimate", "planner", f"clip({formula}, soonest, inf)", initial=preferred[0])
