"""How a model learns, from a table of trials, what its own responses earn."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from leakybayes.errors import UnsupportedError
from leakybayes.tasks.timing.costs import QuadraticCost, quadratic_reward
from leakybayes.trials import Trials, TrialsLike

COST_COLUMNS = ("cost_shift", "reward_peak", "reward_curvature", "reward_truncated")


class Payoffs(NamedTuple):
    """The reward rule of each trial: the last four arguments of `quadratic_reward`, in order."""

    target: np.ndarray
    peak: np.ndarray
    curvature: np.ndarray
    truncated: np.ndarray

    def reward(
        self, response: ArrayLike, rows: int | slice | np.ndarray = slice(None)
    ) -> np.ndarray:
        """Return what responses earn on these rows. A missed response (NaN) earns 0."""
        response = np.asarray(response)
        earned = quadratic_reward(response, *(column[rows] for column in self))
        return np.where(np.isnan(response), 0.0, earned)


def payoffs(trials: TrialsLike, default: QuadraticCost | None = None) -> Payoffs:
    """Read each trial's reward rule from `stimulus` and the cost columns.

    The columns are `cost_shift`, `reward_peak`, `reward_curvature` and `reward_truncated`. One that
    is absent takes its value from `default`, or else from the Ready-Set-Go cost: 0, 100, 1e-4, 1.
    A `reward` column is what someone else earned, and is never read.

    >>> import pandas as pd
    >>> trials = pd.DataFrame({"stimulus": [800, 800], "cost_shift": [0, -200]})
    >>> payoffs(trials).reward([800, 800])
    array([100.,  96.])
    """
    trials = Trials.of(trials)
    if "cost_function" in trials:
        raise UnsupportedError(
            "these trials were drawn with a CustomCost, which a table cannot hold; "
            "a model that learns from reward needs a QuadraticCost"
        )
    defaults = (default or QuadraticCost(truncate=True)).columns()
    shift, peak, curvature, truncated = (
        trials.numbers(name) if name in trials else np.full(len(trials), float(defaults[name]))
        for name in COST_COLUMNS
    )
    trials.require(curvature > 0, "reward_curvature", "a number above 0")
    trials.require((truncated == 0) | (truncated == 1), "reward_truncated", "0 or 1")
    return Payoffs(trials.numbers("stimulus") + shift, peak, curvature, truncated)
