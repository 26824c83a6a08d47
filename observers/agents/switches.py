"""When an agent is told that its task has changed, and how much it then explores."""

import numpy as np

from leakybayes.tasks.timing import Payoffs, QuadraticCost
from leakybayes.trials import Trials


def find_switches(trials: Trials, pay: Payoffs, known: QuadraticCost | None) -> np.ndarray:
    """Return the rows whose cost or `condition` differs from the row before.

    The first row of a sequence is one of them unless its cost is the `known` one.
    """
    shift, starts = np.round(pay.target - trials.numbers("stimulus"), 6), trials.bounds[:-1]
    changed = (np.diff(shift, prepend=0) != 0) | (np.diff(pay.curvature, prepend=0) != 0)
    if "condition" in trials:
        changed |= np.diff(trials.codes("condition"), prepend=0) != 0
    changed[starts] = known is None or ~(
        np.isclose(shift[starts], known.shift)
        & np.isclose(pay.curvature[starts], known.scale * known.curvature, atol=0)
    )
    return np.flatnonzero(changed)


def fading(switches: np.ndarray, bounds: np.ndarray, decay: float) -> np.ndarray:
    """Return (1 − decay)ⁱ on trial i after a switch, and 0 until a sequence's first switch."""
    marks = np.union1d(switches, bounds)
    lengths = np.diff(marks)
    since = np.arange(bounds[-1]) - np.repeat(marks[:-1], lengths)
    return np.repeat(np.isin(marks[:-1], switches), lengths) * (1 - decay) ** since
