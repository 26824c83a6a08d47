"""Distributions of the stimulus, in ms or degrees."""

import abc
import math
from typing import Annotated, ClassVar, Self

import numpy as np
import pydantic
from numpy.typing import ArrayLike

from leakybayes.errors import ParameterError
from leakybayes.parameters import Parameters, parameter

MAX_COMPONENTS = 1000
MAX_PANELS = 4000

#: An untruncated Gaussian is integrated over this many SDs each side.
GAUSSIAN_REACH = 10.0
#: Eight Gauss-Legendre nodes integrate a Gaussian to about 1e-9 over this many of its SDs.
PANEL_WIDTH = 2.5
_PANEL_NODES, _PANEL_WEIGHTS = np.polynomial.legendre.leggauss(8)

#: Takes a list, an array or a column.
Numbers = Annotated[
    tuple[float, ...], pydantic.BeforeValidator(lambda values: np.ravel(values).tolist())
]


class Prior(Parameters):
    """A distribution of stimuli."""

    @property
    @abc.abstractmethod
    def support(self) -> tuple[float, float]:
        """The least and greatest stimulus; unbounded tails are cut where they vanish."""

    @abc.abstractmethod
    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Draw stimuli."""

    @abc.abstractmethod
    def quadrature(self, width: float, *, relative: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """Return stimuli and weights (sum 1) that average any function as smooth as a Gaussian.

        `width` is that Gaussian's SD; with `relative` it is a fraction of the stimulus, and
        stimuli of 0 or less are left out.
        """

    @abc.abstractmethod
    def masses(self, grid: np.ndarray) -> np.ndarray:
        """Share the probability among the evenly spaced points of a grid over the support."""

    def moments(self) -> tuple[float, float]:
        """Return the mean and SD.

        >>> [round(moment, 2) for moment in Uniform(500, 1000).moments()]
        [750.0, 144.34]
        """
        stimuli, weights = self.quadrature(math.inf)
        mean = weights @ stimuli
        return float(mean), math.sqrt(weights @ (stimuli - mean) ** 2)

    def bounds(self, *, positive: bool) -> tuple[float, float]:
        """Return the support, or with `positive` the part of it that can be an interval."""
        low, high = self.support
        if positive and high <= 0:
            raise ParameterError(f"{type(self).__name__}: a prior of intervals must lie above 0")
        return (high / 1000 if positive and low <= 0 else low), high


class ContinuousPrior(Prior):
    """A prior with a density."""

    @abc.abstractmethod
    def density(self, stimulus: ArrayLike) -> np.ndarray:
        """Return the probability density, per ms or per degree."""

    @property
    @abc.abstractmethod
    def finest_scale(self) -> float:
        """The width of the density's narrowest feature."""

    def quadrature(self, width: float, *, relative: bool = False) -> tuple[np.ndarray, np.ndarray]:
        low, high = self.bounds(positive=relative)
        probes = low * (high / low) ** np.linspace(0, 1, 65) if relative else np.array([low, high])
        centres = (probes[1:] + probes[:-1]) / 2
        sharpness = np.hypot(1 / self.finest_scale, 1 / (width * centres if relative else width))
        panels = np.append(0, np.cumsum(np.diff(probes) * sharpness / PANEL_WIDTH))
        if panels[-1] > MAX_PANELS:
            raise ParameterError(
                f"{type(self).__name__}: the prior spans over {MAX_PANELS * PANEL_WIDTH:,.0f} "
                "times its narrowest component or the measurement noise"
            )
        edges = np.interp(np.linspace(0, panels[-1], math.ceil(panels[-1]) + 1), panels, probes)
        halves = np.diff(edges)[:, None] / 2
        stimuli = (edges[:-1, None] + halves * (1 + _PANEL_NODES)).ravel()
        weights = (halves * _PANEL_WEIGHTS).ravel() * self.density(stimuli)
        weights /= weights.sum()
        return stimuli[weights > 0], weights[weights > 0]

    def masses(self, grid: np.ndarray) -> np.ndarray:
        masses = self.density(grid)
        masses[[0, -1]] /= 2
        return masses / masses.sum()


class Gaussian(ContinuousPrior):
    """A normal distribution, cut at ±`truncate` SDs if that is given.

    >>> Gaussian(750, 100, truncate=4).support
    (350.0, 1150.0)
    """

    positional: ClassVar = ("mean", "sd")

    mean: float = parameter(doc="Mean", unit="ms or degrees")
    sd: float = parameter(doc="Standard deviation before truncation", unit="ms or degrees", gt=0)
    truncate: float | None = parameter(None, "Half-width of the support", unit="SDs", ge=0.1)

    @property
    def support(self) -> tuple[float, float]:
        return self.mean - self._reach * self.sd, self.mean + self._reach * self.sd

    @property
    def finest_scale(self) -> float:
        return self.sd

    @property
    def _reach(self) -> float:
        return min(self.truncate or GAUSSIAN_REACH, GAUSSIAN_REACH)

    def density(self, stimulus: ArrayLike) -> np.ndarray:
        stimulus, (low, high) = np.asarray(stimulus), self.support
        kept = math.erf(self._reach / math.sqrt(2))
        inside = (low <= stimulus) & (stimulus <= high)
        return inside * normal_density(stimulus, self.mean, self.sd) / kept

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        z = rng.standard_normal(count)
        while (outside := np.abs(z) > self._reach).any():
            z[outside] = rng.standard_normal(outside.sum())
        return self.mean + self.sd * z


class Uniform(ContinuousPrior):
    """Every stimulus from `low` to `high` is equally likely.

    >>> float(Uniform(500, 1000).density(600))
    0.002
    """

    positional: ClassVar = ("low", "high")

    low: float = parameter(doc="Least stimulus", unit="ms or degrees")
    high: float = parameter(doc="Greatest stimulus", unit="ms or degrees")

    @pydantic.model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.low >= self.high:
            raise ValueError(f"low should be below high (got {self.low} and {self.high})")
        return self

    @property
    def support(self) -> tuple[float, float]:
        return self.low, self.high

    @property
    def finest_scale(self) -> float:
        return self.high - self.low

    def density(self, stimulus: ArrayLike) -> np.ndarray:
        stimulus = np.asarray(stimulus)
        return ((self.low <= stimulus) & (stimulus <= self.high)) / (self.high - self.low)

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return rng.uniform(self.low, self.high, count)


class Mixture(ContinuousPrior):
    """Σ wₖ·N(μₖ, σₖ) / Σ wₖ.

    >>> round(Mixture(weights=[1, 3], means=[600, 1000], sds=[50, 50]).moments()[0])
    900
    """

    positional: ClassVar = ("weights", "means", "sds")

    weights: Numbers = parameter(doc="Weight of each Gaussian", max_length=MAX_COMPONENTS)
    means: Numbers = parameter(doc="Mean of each Gaussian", unit="ms or degrees")
    sds: Numbers = parameter(doc="Standard deviation of each Gaussian", unit="ms or degrees")

    @pydantic.model_validator(mode="after")
    def _components(self) -> Self:
        if not len(self.weights) == len(self.means) == len(self.sds):
            raise ValueError("weights, means and sds should have one value for each component")
        check_weights(self.weights)
        if min(self.sds) <= 0:
            raise ValueError(f"sds should be above 0 (got {min(self.sds)})")
        return self

    @property
    def support(self) -> tuple[float, float]:
        means, reaches = np.array(self.means), GAUSSIAN_REACH * np.array(self.sds)
        return float(min(means - reaches)), float(max(means + reaches))

    @property
    def finest_scale(self) -> float:
        return min(self.sds)

    def density(self, stimulus: ArrayLike) -> np.ndarray:
        each = normal_density(np.asarray(stimulus)[..., None], self.means, self.sds)
        return each @ self.weights / sum(self.weights)

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        shares = np.array(self.weights) / sum(self.weights)
        component = rng.choice(len(shares), count, p=shares)
        return rng.normal(np.take(self.means, component), np.take(self.sds, component))


def normal_density(x: ArrayLike, mean: ArrayLike, sd: ArrayLike) -> np.ndarray:
    """Return N(x; mean, sd), broadcast."""
    z = np.subtract(x, mean) / np.asarray(sd)
    return np.exp(-0.5 * z * z) / np.multiply(sd, math.sqrt(2 * math.pi))


def check_weights(weights: tuple[float, ...]) -> None:
    """Refuse weights that cannot be scaled to probabilities."""
    if sum(weights) <= 0 or min(weights) < 0:
        raise ValueError("weights should be 0 or more, and not all 0")
