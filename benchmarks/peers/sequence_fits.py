"""Fits as labs write them: a NumPy likelihood, and one SciPy search for each person."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import optimize, signal, special

from benchmarks.peers.sequence_loops import grid_dbm

#: Takes ``outcomes[block, trial]`` and α; returns the probability of outcome 1 before each trial.
Learner = Callable[[np.ndarray, float], np.ndarray]

MOST_LAPSES = 0.02
#: Of logit α, the log of the exponent, and the share of `MOST_LAPSES`.
BOUNDS = ((-7, 7), (-4.6, 4.6), (0, 1))


def exp(outcomes: np.ndarray, alpha: float) -> np.ndarray:
    return 0.5 + signal.lfilter([0, alpha / 3], [1, -2 * alpha / 3], outcomes - 0.5)


def dbm(outcomes: np.ndarray, alpha: float) -> np.ndarray:
    return np.array([grid_dbm(block, alpha) for block in outcomes])


def fit_choices(learner: Learner, people: pd.DataFrame, method: str = "L-BFGS-B") -> np.ndarray:
    """Return each person's best log-likelihood under the power softmax, with lapses."""
    best = []
    for _, person in people.groupby("subject"):
        shape = person["block"].nunique(), -1
        outcomes, choices = (
            person[name].to_numpy().reshape(shape) for name in ("outcome", "choice")
        )
        data = learner, outcomes, 2 * choices - 1
        best.append(-optimize.minimize(_loss, [1, 0, 0.5], data, method, bounds=BOUNDS).fun)
    return np.array(best)


def _loss(x: np.ndarray, learner: Learner, outcomes: np.ndarray, signs: np.ndarray) -> float:
    log_odds = np.exp(x[1]) * special.logit(learner(outcomes, special.expit(x[0])))
    lapse = MOST_LAPSES * x[2]
    return -np.log(lapse / 2 + (1 - lapse) * special.expit(signs * log_odds)).sum()
