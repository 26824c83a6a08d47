"""Responses that have nothing to do with the stimulus."""

import math
from typing import NamedTuple, Self

import numpy as np

from leakybayes.search import Free
from leakybayes.tasks.timing import Prior

#: The share of lapses that come before Set, as a negative interval.
EARLY_LAPSES = 0.05

LAPSE = Free("lapse", 0.0, 0.5, starts=(0.005,), low_is_usual=True)


class Lapses(NamedTuple):
    """A Cauchy distribution with `below` of its mass under `centre`.

    Its tails are so heavy that no response, however wild, can drag a fit; and it depends on the
    prior alone, never on the responses.
    """

    centre: float
    scale: float
    below: float

    @classmethod
    def under(cls, prior: Prior, *, scalar: bool) -> Self:
        """Intervals spread from 0 on the scale of the prior's mean; rotations lie about it."""
        mean, sd = prior.moments()
        return cls(0.0, abs(mean), EARLY_LAPSES) if scalar else cls(mean, 3 * sd or 1.0, 0.5)

    def log_density(self, responses: np.ndarray) -> np.ndarray:
        """Return the log of the density at each response."""
        z = (responses - self.centre) / self.scale
        side = np.where(z < 0, self.below, 1 - self.below)
        return np.log(2 * side / (math.pi * self.scale)) - 2 * np.log(np.hypot(1, z))

    def quantile(self, shares: np.ndarray) -> np.ndarray:
        """Return the responses below which these shares of lapses lie."""
        side = np.where(shares < self.below, self.below, 1 - self.below)
        return self.centre + self.scale * np.tan(math.pi / 2 * (shares - self.below) / side)


def with_lapses(rows: np.ndarray, lapse_log_density: np.ndarray, lapse: float) -> np.ndarray:
    """Mix lapses into the rows of `log_densities`, and add a row: the derivative by `lapse`."""
    if lapse == 0:
        return np.vstack([rows, np.expm1(np.minimum(lapse_log_density - rows[0], 50))])
    attentive, lapsing = np.exp(rows[0]), np.exp(lapse_log_density)
    total = (1 - lapse) * attentive + lapse * lapsing
    mixed = np.empty((len(rows) + 1, len(total)))
    np.log(total, out=mixed[0])
    np.multiply(rows[1:], (1 - lapse) * attentive / total, out=mixed[1:-1])
    np.divide(lapsing - attentive, total, out=mixed[-1])
    return mixed
