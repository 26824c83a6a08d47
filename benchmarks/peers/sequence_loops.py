"""Sequence observers as labs write them: a Python loop over trials, with NumPy inside."""

import numpy as np


def grid_dbm(outcomes: np.ndarray, alpha: float, points: int = 100) -> np.ndarray:
    """Return the probability of outcome 1 from a belief on a grid over γ, with a uniform prior."""
    gamma = (np.arange(points) + 0.5) / points
    belief = np.full(points, 1 / points)
    likelihood, fresh = (1 - gamma, gamma), (1 - alpha) * belief
    prediction = np.empty(outcomes.size)
    for trial, outcome in enumerate(outcomes.tolist()):
        prediction[trial] = belief @ gamma
        belief = belief * likelihood[outcome]
        belief = belief * (alpha / belief.sum()) + fresh
    return prediction


def grid_adaptive_dbm(outcomes: np.ndarray, alphas: np.ndarray, points: int = 100) -> np.ndarray:
    """The same on a grid over α and γ."""
    gamma = (np.arange(points) + 0.5) / points
    belief = np.full((alphas.size, points), 1 / (alphas.size * points))
    likelihood, stay = (1 - gamma, gamma), alphas[:, None]
    prediction = np.empty(outcomes.size)
    for trial, outcome in enumerate(outcomes.tolist()):
        prediction[trial] = (belief @ gamma).sum()
        belief *= likelihood[outcome]
        by_alpha = belief.sum(axis=1, keepdims=True)
        belief *= stay / by_alpha.sum()
        belief += (1 - stay) * by_alpha / (points * by_alpha.sum())
    return prediction


def adaptive_exp(outcomes: np.ndarray, alpha: float, learning_rate: float) -> np.ndarray:
    """Return the probability of outcome 1 under the paper's rule for α, in plain floats."""
    p, slope, prediction = 0.5, 0.0, []
    for x in outcomes.tolist():
        prediction.append(p)
        alpha = min(max(alpha + learning_rate * (x - p) * slope, 0.0), 0.99)
        slope = p + (x - p) / 3 - 0.5
        p = 0.5 + alpha * slope
    return np.array(prediction)
