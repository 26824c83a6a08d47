"""The synthetic trials that a flow is fitted on, and what the exact observer believes in them."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import betaincinv, ndtr, softmax

from leakybayes.model import RunOptions
from leakybayes.observers.sequences.dbm import DBM
from leakybayes.trials import Trials

Prior = tuple[float, ...]

SEQUENCES, LENGTH = 12, 200
BOUNDS = np.arange(SEQUENCES + 1) * LENGTH

# The last sequences are patterns, at a lower weight. They hold what the task seldom gives: long
# stays at the prior's two ends (this far into its tails), and outcomes evenly spread at its mean.
_PATTERNS, _STAYS, _TAIL = slice(-2, None), (140, 30, 30), 1e-4
_PATTERN_WEIGHT = 0.3
# The RMS of P − P₀ under a weak prior, in its units.
_USUAL_SIZE = 0.3
# The SD of the kicks to z. The first sequences have larger ones and now and then a jolt, at a low
# weight, so that the flow learns to find its way back from anywhere.
_KICK, _LARGE_KICK, _JOLT = 0.008, 0.02, 0.3
_KICKED_HARD, _LARGE_KICK_WEIGHT = slice(2), 0.1
# The grid of γ is even in normal scores, so that it covers any prior and its tails.
_SCORES = np.linspace(-5, 5, 81)


class Examples(NamedTuple):
    """Trials of several sequences, end to end, and what a flow should do in them."""

    outcomes: np.ndarray
    #: P − P₀, then the variance and third central moment of the belief about γ over P(1 − P).
    #: Over (sequence, trial, 3), with one more trial: the first is before any outcome.
    beliefs: np.ndarray
    #: The P − P₀ that a belief of 1 stands for.
    unit: float
    #: Stand for the noise of spiking cells: one row is added to z before each outcome.
    kicks: np.ndarray
    weights: np.ndarray


def sequences(alpha: float, prior: Prior, rng: np.random.Generator) -> np.ndarray:
    """Draw outcomes from the change-point task, over (sequence, trial), and add the patterns."""
    changes, biases, draws = rng.random((3, SEQUENCES, LENGTH))
    changed_at = np.maximum.accumulate(np.arange(LENGTH) * (changes > alpha), axis=1)
    gamma = betaincinv(prior[1], prior[0], np.take_along_axis(biases, changed_at, axis=1))
    outcomes = (draws < gamma).astype(np.int64)
    low, high = betaincinv(prior[1], prior[0], [_TAIL, 1 - _TAIL])
    low, high, mean = low * (low > 0.05), max(high, high > 0.95), prior[1] / sum(prior)
    shares = np.repeat([[low, high, mean], [high, low, mean]], _STAYS, axis=1)
    outcomes[_PATTERNS] = np.diff(np.floor(shares.cumsum(axis=1) + 0.4), prepend=0)
    return outcomes


def examples(alpha: float, prior: Prior, dimensions: int, rng: np.random.Generator) -> Examples:
    """Draw `sequences` and show them to the DBM. Beliefs past `dimensions` are left at 0."""
    outcomes, observer = sequences(alpha, prior, rng), DBM(alpha=alpha, prior=prior)
    table = pd.DataFrame({"block": np.arange(SEQUENCES).repeat(LENGTH), "outcome": outcomes.flat})
    exact = observer.run(Trials(table), RunOptions(seed=0))["updated_prediction"][:, 1]
    moved = np.pad((exact - observer.prior_mean[1]).reshape(outcomes.shape), ((0, 0), (1, 0)))
    beliefs = np.dstack([moved, _shape(outcomes, alpha, prior)])
    # Each ranges to ±1 in the patterns. They are the same at every α, so units change smoothly.
    middle = (beliefs[_PATTERNS].min(axis=(0, 1)) + beliefs[_PATTERNS].max(axis=(0, 1))) / 2
    beliefs -= middle * [0, 1, prior[0] != prior[1]]
    units = np.abs(beliefs[_PATTERNS]).max(axis=(0, 1)) + 1e-12
    used = np.arange(3) < dimensions
    beliefs *= used / units

    # Under a strong prior the patterns lie far beyond the task's trials, and must not swamp them.
    usual = min(np.sqrt(np.mean(beliefs[: _PATTERNS.start, :, 0] ** 2)) / _USUAL_SIZE, 1) + 1e-6
    sizes, weights = np.full(outcomes.shape, _KICK), np.ones(outcomes.shape)
    sizes[_KICKED_HARD], weights[_KICKED_HARD] = _LARGE_KICK, _LARGE_KICK_WEIGHT
    sizes[_KICKED_HARD, 10::25] = _JOLT
    weights[_PATTERNS] = _PATTERN_WEIGHT * usual**2
    kicks = np.outer(usual * sizes, used) * rng.standard_normal((sizes.size, 3))
    weights /= usual * np.linalg.norm(weights)
    return Examples(outcomes.ravel(), beliefs, units[0], kicks, weights.ravel())


def _shape(outcomes: np.ndarray, alpha: float, prior: Prior) -> np.ndarray:
    """Return the two higher moments roughly, from a grid: they only guide the fit."""
    gamma = betaincinv(prior[1], prior[0], ndtr(_SCORES)).clip(1e-6, 1 - 1e-6)
    likelihood = np.array([1 - gamma, gamma])
    belief = np.tile(softmax(-(_SCORES**2) / 2), (LENGTH + 1, SEQUENCES, 1))
    for trial, shown in enumerate(outcomes.T):
        joint = belief[trial] * likelihood[shown]
        belief[trial + 1] += alpha * (joint / joint.sum(axis=1, keepdims=True) - belief[0])
    mean, second, third = (belief @ gamma**power for power in (1, 2, 3))
    central = [second - mean**2, third - 3 * mean * second + 2 * mean**3]
    return (np.array(central) / (mean * (1 - mean))).T
