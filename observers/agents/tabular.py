"""Tabular Q-learning."""

import numpy as np

from leakybayes.jit import jit
from leakybayes.observers.agents.base import Agent
from leakybayes.observers.agents.experience import Experience
from leakybayes.observers.agents.storage import Weights
from leakybayes.parameters import parameter
from leakybayes.progress import Advance
from leakybayes.tasks.timing import quadratic_reward

_reward = jit()(quadratic_reward)


class TabularQ(Agent):
    """A table of action values, one cell updated a trial (Sohn & Jazayeri 2021, Eq 21).

    Q(tₘ, tₑ) ← Q(tₘ, tₑ) + α·(reward + γ·max Q(next tₘ, ·) − Q(tₘ, tₑ)), with measurement tₘ and
    estimate tₑ (ms) rounded to the nearest of evenly spaced values. See `Agent` for the switch.

    >>> agent = TabularQ()
    >>> agent.trained()["values"].shape
    (40, 50)
    >>> bool(600 < agent.policy(750) < 900)
    True
    """

    measurement_bins: int = parameter(40, "Rows of the table, evenly spaced", ge=2, le=2000)
    estimate_bins: int = parameter(50, "Columns of the table, evenly spaced", ge=2, le=2000)

    def initial_weights(self) -> Weights:
        return {"values": np.full((self.measurement_bins, self.estimate_bins), self.initial_value)}

    def greedy(self, weights: Weights, measurements: np.ndarray) -> np.ndarray:
        best = self._estimates[weights["values"].argmax(axis=1)]
        return best[self._rows(measurements)]

    def value(
        self, weights: Weights, measurements: np.ndarray, estimates: np.ndarray
    ) -> np.ndarray:
        columns = _bins(estimates.astype(float), *self.estimate_range, self.estimate_bins)
        return weights["values"][self._rows(measurements), columns]

    def learn(
        self,
        weights: Weights,
        experience: Experience,
        switch: int | None,
        rng: np.random.Generator,
        advance: Advance,
    ) -> Weights:
        values, trials = weights["values"].copy(), experience.rows(switch or 0, None)
        rate = self.training_rate if switch is None else self.learning_rate
        rows = self._rows(trials.measurement)
        _q_learning(values, rows, self._estimates, rate, self.discount, *trials[1:])
        advance(rows.size)
        return {"values": values}

    @property
    def _estimates(self) -> np.ndarray:
        return np.linspace(*self.estimate_range, self.estimate_bins)

    def _rows(self, measurements: np.ndarray) -> np.ndarray:
        return _bins(
            np.ascontiguousarray(measurements, float),
            *self.measurement_range,
            self.measurement_bins,
        )


@jit()
def _bin(time: float, low: float, per_ms: float, count: int) -> int:
    return int(min(max(0.0, (time - low) * per_ms + 0.5), count - 1.0))


@jit()
def _bins(times: np.ndarray, low: float, high: float, count: int) -> np.ndarray:
    bins = np.empty(times.size, np.int32)
    for i in range(times.size):
        bins[i] = _bin(times[i], low, (count - 1) / (high - low), count)
    return bins


@jit()
def _best(values: np.ndarray, row: int) -> int:
    best, highest = 0, values[row, 0]
    for column in range(1, values.shape[1]):
        if values[row, column] > highest:
            best, highest = column, values[row, column]
    return best


@jit()
def _q_learning(
    values: np.ndarray,
    rows: np.ndarray,
    estimates: np.ndarray,
    rate: float,
    discount: float,
    stretch: np.ndarray,
    push: np.ndarray,
    estimate: np.ndarray,
    production: np.ndarray,
    target: np.ndarray,
    peak: np.ndarray,
    curvature: np.ndarray,
    truncated: np.ndarray,
) -> None:
    """Fill in `estimate` and update `values`. A row is searched only if its best value falls."""
    best = np.empty(values.shape[0], np.int64)
    for row in range(best.size):
        best[row] = _best(values, row)
    per_ms = (estimates.size - 1) / (estimates[-1] - estimates[0])
    for i in range(rows.size):
        row, following = rows[i], rows[min(i + 1, rows.size - 1)]
        leader = best[row]
        wanted = estimates[leader] * stretch[i] + push[i]
        column = _bin(wanted, estimates[0], per_ms, estimates.size)
        estimate[i] = estimates[column]
        reward = _reward(
            estimate[i] * production[i], target[i], peak[i], curvature[i], truncated[i]
        )
        error = reward + discount * values[following, best[following]] - values[row, column]
        values[row, column] += rate * error
        if error < 0 if column == leader else values[row, column] >= values[row, leader]:
            best[row] = _best(values, row)
