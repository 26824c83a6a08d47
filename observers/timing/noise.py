"""Gaussian noise that is either scalar (SD in proportion to the value) or constant."""

import math
from typing import NamedTuple

import numpy as np

#: Measurements further than this many SDs from every stimulus are left out of integrals.
REACH = 9.0


class Noise(NamedTuple):
    """`size` is a Weber fraction if `scalar`, and otherwise the SD itself."""

    size: float
    scalar: bool

    def sd(self, values: np.ndarray) -> np.ndarray:
        """Return the SD of the noise on each value."""
        return self.size * np.abs(values) if self.scalar else np.full(np.shape(values), self.size)

    def perturb(self, values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Return the values with this noise added."""
        return values + self.sd(values) * rng.standard_normal(values.shape)

    def span(self, low: float, high: float, reach: float = REACH) -> tuple[float, float]:
        """Return the range of noisy values, within `reach` SDs of values from `low` to `high`."""
        spread = reach * self.size
        if self.scalar:
            return min(low * (1 - spread), high * (1 - spread)), high * (1 + spread)
        return low - spread, high + spread


def round_down(width: float) -> float:
    """Round to a power of 2^¼, so that nearby parameter values share one grid."""
    return 2 ** (math.floor(4 * math.log2(width)) / 4)
