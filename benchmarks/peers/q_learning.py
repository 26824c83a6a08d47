"""Tabular Q-learning as a plain NumPy loop, with the settings of `TabularQ()`."""

import numpy as np


def train(n_trials: int, seed: int, wm: float = 0.1577, wp: float = 0.107) -> np.ndarray:
    """Return the best estimate for each of 40 measurements."""
    rng = np.random.default_rng(seed)
    measurements, estimates = np.linspace(341, 1553, 40), np.linspace(180, 2285, 50)
    values = np.full((40, 50), 100.0)
    stimuli = rng.normal(750, 500 / np.sqrt(12), n_trials + 1).clip(173, 1327)
    measured = stimuli * rng.normal(1, wm, n_trials + 1)
    stretch, production = rng.normal(1, wm, n_trials), rng.normal(1, wp, n_trials)
    row = np.abs(measurements - measured[0]).argmin()
    for i in range(n_trials):
        column = np.abs(estimates - estimates[values[row].argmax()] * stretch[i]).argmin()
        reward = max(0.0, 100 - 1e-4 * (estimates[column] * production[i] - stimuli[i]) ** 2)
        following = np.abs(measurements - measured[i + 1]).argmin()
        target = reward + 0.001 * values[following].max()
        values[row, column] += 0.01 * (target - values[row, column])
        row = following
    return estimates[values.argmax(axis=1)]
