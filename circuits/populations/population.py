"""Cells tuned to a number from −1 to 1, or to a vector, and the weights that read it back."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import threadpoolctl

from leakybayes.circuits.network import Group, Values
from leakybayes.circuits.populations.neuron import Neuron
from leakybayes.circuits.populations.response import Response, response_of
from leakybayes.errors import ParameterError
from leakybayes.parameters import is_whole

#: The values at which decoders of one number are fitted.
POINTS = np.linspace(-1, 1, 129)

_POINTS_PER_DIMENSION = 500
# Stands for the error of the measured rates, in Hz².
_RATE_ERROR = 0.02


@dataclass(frozen=True, eq=False)
class Population:
    """Cell i receives ``bias[i] + encoder[i] · x`` (the Neural Engineering Framework).

    x is one number from −1 to 1, or a vector within the unit ball. `draw` makes the cells, `group`
    puts them in a network, and `decoders` gives the weights that read any function of x back.

    >>> from leakybayes.circuits.populations.neuron import lif
    >>> cells = Population.draw(lif(0.1), 1.0, 400, np.random.default_rng(1), dimensions=2)
    >>> product = cells.decoders(lambda x: x[:, 0] * x[:, 1])
    >>> (cells.rates([[0.5, -0.6]]) @ product).round(2)
    array([-0.3])
    >>> group = cells.group("cells", ["a", "b"], values={"decoder": product})
    """

    neuron: Neuron
    dt: float
    #: One number for each cell, or in several dimensions one row.
    encoder: np.ndarray
    bias: np.ndarray
    #: The potentials at the start of a sequence.
    v: np.ndarray
    #: How the cells fire, if not as they do under a steady current.
    response: Response | None = None

    @classmethod
    def draw(
        cls,
        neuron: Neuron,
        dt: float,
        size: int,
        rng: np.random.Generator,
        *,
        dimensions: int = 1,
        peak_rates: tuple[float, float] = (80.0, 160.0),
        intercepts: tuple[float, float] = (-1.0, 0.95),
        signs: tuple[float, ...] = (1.0, -1.0),
        response: Response | None = None,
    ) -> Self:
        """Draw cells that reach threshold at e·x = intercept, and their peak rate (Hz) at e·x = 1.

        A cell's direction e is each of `signs` in turn, or in several dimensions a random unit
        vector. Intercepts cover their range evenly, so small populations have no gaps.
        """
        if not is_whole(dimensions) or dimensions < 1:
            raise ParameterError(f"dimensions should be a whole number from 1 (got {dimensions!r})")
        intercept = np.interp(np.arange(size) + rng.random(size), (0, size), intercepts)
        peaks = rng.uniform(*peak_rates, size)
        gain = ((response or response_of(neuron, dt)).current_for(peaks) - 1) / (1 - intercept)
        if dimensions == 1:
            encoder = gain * np.resize(signs, size)
        else:
            encoder = gain[:, None] * _directions(rng, size, dimensions)
        return cls(neuron, dt, encoder, 1 - gain * intercept, rng.random(size), response)

    @property
    def size(self) -> int:
        """The number of cells."""
        return self.bias.size

    @property
    def dimensions(self) -> int:
        """The length of x."""
        return self.encoder.size // self.size

    @property
    def points(self) -> np.ndarray:
        """Values of x that cover its range evenly, one to a row. They are always the same."""
        if self.encoder.ndim == 1:
            return POINTS
        rng, count = np.random.default_rng(0), _POINTS_PER_DIMENSION * self.dimensions
        radii = np.linspace(0, 1, count) ** (1 / self.dimensions)
        return radii[:, None] * _directions(rng, count, self.dimensions)

    def subset(self, cells: np.ndarray) -> Self:
        """Return the population of these cells alone."""
        return replace(self, encoder=self.encoder[cells], bias=self.bias[cells], v=self.v[cells])

    def rates(self, x: np.ndarray | None = None) -> np.ndarray:
        """Return the rate in Hz of each cell (columns) at each x (rows; left out, `points`)."""
        return self._response.rate(self._currents(self.points if x is None else x))

    def decoders(
        self,
        function: Callable[[np.ndarray], np.ndarray] = lambda x: x,
        *,
        points: np.ndarray | None = None,
        duration: float = 1000.0,
        non_negative: bool = False,
    ) -> np.ndarray:
        """Return weights d, in 1/Hz, with Σ d·rate(x) ≈ function(x) at the `points`.

        `function` takes all the points, and gives a number or a row for each; d then has a number
        or a row for each cell. This is ridge regression in which each cell pays for its own
        spiking noise, as it is when averaged over `duration` ms.
        """
        points = self.points if points is None else np.asarray(points)
        variance = self._response.variance(self._currents(points[::4])).mean(axis=0)
        scale = (len(points) * (variance * (1000 / duration) + _RATE_ERROR)) ** -0.5
        design, wanted = self.rates(points) * scale, np.asarray(function(points))
        if wanted.shape[:1] != points.shape[:1] or wanted.ndim > 2:
            raise ParameterError(
                f"function should give a number or a row for each of the {len(points):,} points "
                f"(got shape {wanted.shape})"
            )
        with one_thread():
            if non_negative:
                weights = np.apply_along_axis(lambda y: _non_negative_ridge(design, y), 0, wanted)
            else:
                weights = _ridge(design, wanted)
        return (scale * weights.T).T

    def group(
        self, name: str, x: str | Sequence[str], *, extra: str = "", values: Values | None = None
    ) -> Group:
        """Return the cells as a group that encodes `x`, plus an `extra` current.

        `x` is an expression, or one for each dimension. The group's values are ``bias`` and
        ``encoder``, or in several dimensions ``encoder0``, ``encoder1`` and so on.
        """
        parts = [x] if isinstance(x, str) else x
        if len(parts) != self.dimensions:
            raise ParameterError(
                f"group {name!r}: x should be {self.dimensions} expressions (got {len(parts)})"
            )
        names = [f"encoder{k}" for k in range(len(parts))] if self.encoder.ndim > 1 else ["encoder"]
        terms = [f"{encoder} * ({part})" for encoder, part in zip(names, parts, strict=True)]
        own = dict(zip(names, np.atleast_2d(self.encoder.T), strict=True))
        own |= {"bias": self.bias, "v": self.v}
        current = f"bias + {' + '.join(terms)} {extra}".strip()
        return self.neuron.group(name, self.size, current, {**own, **(values or {})})

    @property
    def _response(self) -> Response:
        return self.response or response_of(self.neuron, self.dt)

    def _currents(self, x: np.ndarray) -> np.ndarray:
        x = np.atleast_1d(x)
        if x.shape[1:] != self.encoder.shape[1:]:
            raise ParameterError(
                f"x should have {self.dimensions} numbers for each point (got shape {x.shape})"
            )
        # Cell by cell, so that each look-up in the response table is close to the one before.
        encoded = np.einsum("cd,pd->cp", self.encoder.reshape(self.size, -1), x.reshape(len(x), -1))
        return (self.bias[:, None] + encoded).T


def one_thread() -> Any:
    """Return a context in which linear algebra gives the same bits in every process."""
    return _blas().limit(limits=1)


def _directions(rng: np.random.Generator, count: int, dimensions: int) -> np.ndarray:
    vectors = rng.standard_normal((count, dimensions))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def _ridge(design: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    points, cells = design.shape
    if cells < points:
        return np.linalg.solve(design.T @ design + np.eye(cells), design.T @ wanted)
    return design.T @ np.linalg.solve(design @ design.T + np.eye(points), wanted)


def _non_negative_ridge(design: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Solve the dual problem by Newton's method, whose cost grows only linearly with the cells."""
    active = np.ones(design.shape[1], bool)
    for _ in range(100):
        used = design[:, active]
        weights = design.T @ np.linalg.solve(used @ used.T + np.eye(len(design)), wanted)
        if np.array_equal(active, active := weights > 0):
            break
    return np.maximum(weights, 0)


@functools.cache
def _blas() -> Any:
    return threadpoolctl.ThreadpoolController()
