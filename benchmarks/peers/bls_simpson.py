"""The usual way to fit a BLS observer: Simpson's rule in vectorised NumPy, and Nelder-Mead."""

import numpy as np
from scipy.optimize import minimize

NODES = 201


def simpson_weights(grid: np.ndarray) -> np.ndarray:
    weights = np.where(np.arange(NODES) % 2, 4.0, 2.0)
    weights[[0, -1]] = 1
    return weights * (grid[1] - grid[0]) / 3


def normal(x: np.ndarray, mean: np.ndarray | float, sd: np.ndarray | float) -> np.ndarray:
    return np.exp(-0.5 * ((x - mean) / sd) ** 2) / (sd * np.sqrt(2 * np.pi))


def fit(
    stimuli: np.ndarray, responses: np.ndarray, mean: float, sd: float, *, lapses: bool
) -> float:
    """Return the greatest log-likelihood under a Gaussian prior cut at ±4 SD."""
    intervals = np.linspace(mean - 4 * sd, mean + 4 * sd, NODES)
    prior = simpson_weights(intervals) * normal(intervals, mean, sd)
    strays = (
        2 * np.where(responses < 0, 0.05, 0.95) / (np.pi * mean * (1 + (responses / mean) ** 2))
    )
    ts, tp = stimuli[:, None], responses[:, None]

    def loss(values: np.ndarray) -> float:
        wm, wp, offset, lapse = *values[:3], values[3] if lapses else 0.0
        tm = np.linspace(max(stimuli.min() * (1 - 5 * wm), 1), stimuli.max() * (1 + 5 * wm), NODES)
        joint = normal(tm[:, None], intervals, wm * intervals) * prior
        te = joint @ intervals / joint.sum(axis=1) + offset
        density = (normal(tm, ts, wm * ts) * normal(tp, te, wp * np.abs(te))) @ simpson_weights(tm)
        return -np.log((1 - lapse) * density + lapse * strays).sum()

    count = 4 if lapses else 3
    start, bounds = [0.15, 0.1, 10.0, 0.01], [(0.02, 1), (0.02, 1), (-500, 500), (0, 0.5)]
    return -minimize(loss, start[:count], method="Nelder-Mead", bounds=bounds[:count]).fun
