"""The reward-maximising estimate for each measurement (Sohn & Jazayeri 2021, Eq 3)."""

import functools

import numpy as np

from leakybayes.errors import ParameterError
from leakybayes.observers.timing.kernels import posterior_means
from leakybayes.observers.timing.noise import Noise, round_down
from leakybayes.tasks.timing import Cost, Prior, QuadraticCost

#: Any cost but the plain quadratic is maximised on an even grid with this many stimuli.
SEARCH_STIMULI = 1000
#: Past this many measurements, that search is run on this many and interpolated.
SEARCH_MEASUREMENTS = 2000


class Policy:
    """Measurement → estimate, for one prior and cost. It keeps its grids between calls."""

    def __init__(
        self,
        prior: Prior,
        cost: Cost | None = None,
        linear_outside: tuple[float, float] | None = None,
    ) -> None:
        self.prior, self.cost, self.linear_outside = prior, cost or QuadraticCost(), linear_outside
        self._quadrature = functools.cache(prior.quadrature)
        self._search_grid = functools.cache(functools.partial(_search_grid, prior, self.cost))

    def __call__(self, measurements: np.ndarray, noise: Noise) -> np.ndarray:
        """Return two rows: the estimates, and their derivatives by the log of the noise."""
        if self.linear_outside is None:
            return self._optimal(measurements, noise)
        low, high = self.linear_outside
        inside, nudge = np.clip(measurements, low, high), (high - low) / 1000
        ends = self._optimal(np.add.outer([low, high], [-nudge, nudge]).ravel(), noise)
        tangents = (ends[:, 1::2] - ends[:, ::2]) / (2 * nudge)
        beyond = tangents[:, (measurements > high).astype(int)] * (measurements - inside)
        return self._optimal(inside, noise) + beyond

    def _optimal(self, measurements: np.ndarray, noise: Noise) -> np.ndarray:
        if isinstance(self.cost, QuadraticCost) and not self.cost.truncate:
            stimuli, weights = self._quadrature(round_down(noise.size), relative=noise.scalar)
            precisions, rows = 1 / noise.sd(stimuli), np.empty((2, len(measurements)))
            log_weights = np.log(weights) + np.log(precisions)
            posterior_means(measurements, stimuli, log_weights, precisions, rows)
            rows[0] += self.cost.shift
            return rows
        if len(measurements) > SEARCH_MEASUREMENTS:
            knots = np.linspace(measurements.min(), measurements.max(), SEARCH_MEASUREMENTS)
            rows = self._optimal(knots, noise)
            return np.array([np.interp(measurements, knots, row) for row in rows])
        less, best, more = (
            self._search(measurements, Noise(noise.size * factor, noise.scalar))
            for factor in (0.99, 1, 1.01)
        )
        return np.array([best, (more - less) / 0.02])

    def _search(self, measurements: np.ndarray, noise: Noise) -> np.ndarray:
        stimuli, masses, candidates, rewards = self._search_grid(noise.scalar)
        sd = noise.sd(stimuli)
        z = (measurements[:, None] - stimuli) / sd
        log_posterior = np.log(masses) - np.log(sd) - 0.5 * z**2
        log_posterior -= log_posterior.max(axis=1, keepdims=True)
        values = np.exp(np.maximum(log_posterior, -100)) @ rewards  # Denormals would be slow.
        best = values.argmax(axis=1)
        if best.min() == 0 or best.max() == len(candidates) - 1:
            raise ParameterError(
                f"{type(self.cost).__name__}: the reward has no peak between {candidates[0]:.4g} "
                f"and {candidates[-1]:.4g}; more should be better, so negate a loss"
            )
        # The top of the parabola through the best candidate and its neighbours.
        left, centre, right = np.take_along_axis(values, best[:, None] + [-1, 0, 1], axis=1).T
        steps = (right - left) / (2 * ((centre - left) + (centre - right)))
        return candidates[best] + steps * (candidates[1] - candidates[0])


def _search_grid(prior: Prior, cost: Cost, scalar: bool) -> tuple[np.ndarray, ...]:
    """Return stimuli, their masses, candidate estimates and reward(stimulus, candidate).

    Both grids have one spacing, so that a step or kink in the cost falls alike for each candidate.
    """
    low, high = prior.bounds(positive=scalar)
    stimuli, spacing = np.linspace(low, max(high, low + 1), SEARCH_STIMULI, retstep=True)
    masses = prior.masses(stimuli)
    candidates = low + cost.shift + spacing * np.arange(-SEARCH_STIMULI, 2 * SEARCH_STIMULI)
    stimuli, masses = stimuli[masses > 0], masses[masses > 0]
    return stimuli, masses, candidates, cost.reward(candidates, stimuli[:, None])
