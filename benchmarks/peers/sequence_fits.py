"""Fits as labs write them: a NumPy likelihood, and Nelder–Mead from one start for each person."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import optimize, signal, special

from benchmarks.peers.sequence_loops import grid_dbm

#: Takes ``outcomes[block, trial]`` and α; returns the probability of outcome 1 before each trial.
Learner = Callable[[np.ndarray, float], np.ndarray]


def exp(outcomes: np.ndarray, alpha: float) -> np.ndarray:
    return 0.5 + signal.lfilter([0, alpha / 3], [1, -2 * alpha / 3], outcomes - 0.5)


def dbm(outcomes: np.ndarray, alpha: float) -> np.ndarray:
    return np.array([grid_dbm(block, alpha) for block in outcomes])


def fit_choices(learner: Learner, people: pd.DataFrame) -> np.ndarray:
    """Return each person's best log-likelihood under the power softmax."""
    best = []
    for _, person in people.groupby("subject"):
        shape = person["block"].nunique(), -1
        data = tuple(person[column].to_numpy().reshape(shape) for column in ("outcome", "choice"))
        best.append(-optimize.minimize(_loss, [1, 0], (learner, *data), "Nelder-Mead").fun)
    return np.array(best)


def _loss(x: np.ndarray, learner: Learner, outcomes: np.ndarray, choices: np.ndarray) -> float:
    log_odds = np.exp(x[1]) * special.logit(learner(outcomes, special.expit(x[0])))
    return np.logaddexp(0, (1 - 2 * choices) * log_odds).sum()
