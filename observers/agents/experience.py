"""Everything random about a run of trials, drawn before the agent acts."""

from typing import Literal, NamedTuple

import numpy as np

from leakybayes.jit import jit

ExplorationRule = Literal["gaussian", "uniform", "drift"]

#: Ornstein-Uhlenbeck noise: the share that fades each trial, and the SD (ms) of what is added.
DRIFT_DECAY, DRIFT_STEP = 0.15, 300.0


class Experience(NamedTuple):
    """One value a trial. An agent fills in `estimate`, as greedy·`stretch` + `push`."""

    measurement: np.ndarray
    stretch: np.ndarray
    push: np.ndarray
    estimate: np.ndarray
    #: Response over estimate.
    production: np.ndarray
    # The reward rule, as in `Payoffs`.
    target: np.ndarray
    peak: np.ndarray
    curvature: np.ndarray
    truncated: np.ndarray

    def rows(self, first: int, stop: int | None) -> "Experience":
        """Return a view of some trials."""
        return Experience(*(column[first:stop] for column in self))


@jit()
def scalar_noise(weber: float, count: int, rng: np.random.Generator) -> np.ndarray:
    """Draw factors from N(1, `weber`): NumPy's own numbers, which Numba draws faster."""
    factors = np.empty(count)
    for i in range(count):
        factors[i] = 1 + weber * rng.standard_normal()
    return factors


def explore(
    rule: ExplorationRule,
    explores: np.ndarray,
    wm: float,
    estimate_range: tuple[float, float],
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Return `stretch` and `push`, which are 1 and 0 wherever `explores` is false."""
    count = explores.size
    if rule == "uniform":
        return 1.0 - explores, explores * rng.uniform(*estimate_range, count)
    if rule == "gaussian":
        stretch = scalar_noise(wm, count, rng)
        stretch[~explores] = 1
        return stretch, np.zeros(count)
    from scipy.signal import lfilter

    drift = lfilter([DRIFT_STEP], [1, DRIFT_DECAY - 1], rng.standard_normal(count))
    return np.ones(count), explores * drift
