"""Cells tuned to one number from −1 to 1, and the weights that read it back."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import threadpoolctl

from leakybayes.circuits.network import Group, Values
from leakybayes.circuits.populations.neuron import Neuron
from leakybayes.circuits.populations.response import response_of

#: The values at which decoders are fitted.
POINTS = np.linspace(-1, 1, 129)

# Decoders trade a steady error against spiking noise as if they had to hold a value this long (s).
_HOLD = 1.0
# Stands for the error of the measured rates, in Hz².
_RATE_ERROR = 0.02


@dataclass(frozen=True, eq=False)
class Population:
    """Cell i receives ``bias[i] + encoder[i] * x`` (the Neural Engineering Framework)."""

    neuron: Neuron
    dt: float
    encoder: np.ndarray
    bias: np.ndarray
    #: The potentials at the start of a sequence.
    v: np.ndarray

    @classmethod
    def draw(
        cls,
        neuron: Neuron,
        dt: float,
        size: int,
        rng: np.random.Generator,
        *,
        peak_rates: tuple[float, float] = (80.0, 160.0),
        intercepts: tuple[float, float] = (-1.0, 0.95),
        signs: tuple[float, ...] = (1.0, -1.0),
    ) -> Self:
        """Draw cells that reach threshold at sign·x = intercept, and their peak rate (Hz) at 1.

        Intercepts cover their range evenly for each sign, so small populations have no gaps.
        """
        intercept = np.interp(np.arange(size) + rng.random(size), (0, size), intercepts)
        peak_current = response_of(neuron, dt).current_for(rng.uniform(*peak_rates, size))
        gain = (peak_current - 1) / (1 - intercept)
        return cls(
            neuron, dt, gain * np.resize(signs, size), 1 - gain * intercept, rng.random(size)
        )

    @property
    def size(self) -> int:
        return self.bias.size

    def subset(self, cells: np.ndarray) -> Self:
        """Return the population of these cells alone."""
        return type(self)(
            self.neuron, self.dt, self.encoder[cells], self.bias[cells], self.v[cells]
        )

    def rates(self, x: np.ndarray = POINTS) -> np.ndarray:
        """Return the steady rate in Hz of each cell (columns) at each value (rows)."""
        return response_of(self.neuron, self.dt).rate(self._currents(x))

    def decoders(
        self,
        function: Callable[[np.ndarray], np.ndarray] = lambda x: x,
        *,
        non_negative: bool = False,
    ) -> np.ndarray:
        """Return weights d, in 1/Hz, with Σ d·rate(x) ≈ function(x).

        This is ridge regression in which each cell pays for its own spiking noise.
        """
        variance = response_of(self.neuron, self.dt).variance(self._currents(POINTS[::4]))
        scale = (len(POINTS) * (variance.mean(axis=0) / _HOLD + _RATE_ERROR)) ** -0.5
        design, wanted = self.rates() * scale, function(POINTS)
        # One thread, so that the weights are the same to the last bit in every process.
        with _blas().limit(limits=1):
            solve = _non_negative_ridge if non_negative else _ridge
            return scale * solve(design, wanted)

    def group(self, name: str, x: str, *, extra: str = "", values: Values | None = None) -> Group:
        """Return the cells as a group that encodes the expression `x`, plus an `extra` current."""
        current = f"bias + encoder * ({x}) {extra}".strip()
        own = {"bias": self.bias, "encoder": self.encoder, "v": self.v}
        return self.neuron.group(name, self.size, current, {**own, **(values or {})})

    def _currents(self, x: np.ndarray) -> np.ndarray:
        # Cell by cell, so that each look-up in the response table is close to the one before.
        return (self.bias[:, None] + self.encoder[:, None] * x).T


def _ridge(design: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    return design.T @ np.linalg.solve(design @ design.T + np.eye(len(design)), wanted)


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
