"""A prior made of the stimuli themselves."""

from typing import ClassVar, Self

import numpy as np
import pydantic

from leakybayes.parameters import parameter
from leakybayes.tasks.timing.priors import Numbers, Prior, check_weights

BINS_PER_WIDTH = 8


class Empirical(Prior):
    """Only the listed stimuli occur, each as often as it is listed or weighted.

    >>> Empirical([600, 600, 900]).moments()[0]
    700.0
    """

    positional: ClassVar = ("values", "weights")

    values: Numbers = parameter(doc="The stimuli", unit="ms or degrees", min_length=1)
    weights: Numbers | None = parameter(None, "Weight of each value; equal if left out")

    @pydantic.model_validator(mode="after")
    def _weighted(self) -> Self:
        if self.weights is not None:
            if len(self.weights) != len(self.values):
                raise ValueError("weights should have one number for each of the values")
            check_weights(self.weights)
        return self

    @classmethod
    def of(cls, stimuli: np.ndarray) -> Self:
        """Return the distribution of these stimuli, listing each value once."""
        values, counts = np.unique(stimuli, return_counts=True)
        return cls(values=values.tolist(), weights=counts.tolist())

    @property
    def support(self) -> tuple[float, float]:
        return min(self.values), max(self.values)

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        values, shares = self._atoms()
        return rng.choice(values, count, p=shares)

    def quadrature(self, width: float, *, relative: bool = False) -> tuple[np.ndarray, np.ndarray]:
        values, shares = self._atoms()
        if relative:
            kept = values >= self.bounds(positive=True)[0]
            values, shares = values[kept], shares[kept] / shares[kept].sum()
        position = (np.log(values) if relative else values) * BINS_PER_WIDTH / width
        bins = np.unique(np.floor(position), return_inverse=True)[1]
        mass = np.bincount(bins, shares)
        if len(values) <= 2 * len(mass):
            return values, shares
        # Two points a bin keep its mass, mean, variance and skew, however many values it holds.
        mean = np.bincount(bins, shares * values) / mass
        variance, third = (
            np.bincount(bins, shares * (values - mean[bins]) ** power) / mass for power in (2, 3)
        )
        lean = np.divide(third, 2 * variance, out=np.zeros_like(mass), where=variance > 0)
        gap = np.sqrt(variance + lean**2)
        upper = (1 - np.divide(lean, gap, out=np.zeros_like(mass), where=gap > 0)) / 2
        stimuli = np.r_[mean + lean - gap, mean + lean + gap]
        weights = np.r_[mass * (1 - upper), mass * upper]
        return stimuli[weights > 0], weights[weights > 0]

    def masses(self, grid: np.ndarray) -> np.ndarray:
        values, shares = self._atoms()
        position = np.interp(values, grid, np.arange(len(grid)))
        below = np.minimum(position.astype(int), len(grid) - 2)
        above = shares * (position - below)
        return np.bincount(np.r_[below, below + 1], np.r_[shares - above, above], len(grid))

    def _atoms(self) -> tuple[np.ndarray, np.ndarray]:
        weights = np.ones(len(self.values)) if self.weights is None else np.array(self.weights)
        return np.array(self.values)[weights > 0], weights[weights > 0] / weights.sum()
