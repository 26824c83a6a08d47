"""Fitting a flow to the exact observer, at every α at once.

Each of its numbers is a cubic spline in `position(α)`, so that it changes smoothly with α.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.interpolate import BSpline

from leakybayes.circuits.bayes.examples import BOUNDS, Examples, Prior, examples
from leakybayes.circuits.bayes.flow import DIMENSIONS, FITTED, Flow, monomials
from leakybayes.circuits.populations.population import one_thread
from leakybayes.seeds import random_stream

MAX_ALPHA = 0.99
#: The α that trials are drawn at, evenly spaced in `position`.
ALPHAS = 2 - MAX_ALPHA - np.geomspace(0.85, 2 * (1 - MAX_ALPHA), 12)

_SPLINE_PIECES = 3
# Relabelling the two categories multiplies z by this.
_MIRROR = np.array([-1.0, 1.0, -1.0])
# How far z may go, in the examples' units.
_REACH = np.full(DIMENSIONS, 1.1)
# In the fitted flow the moments have this unit, which leaves their memories room to move.
_HELD = 0.45
# The pull of each number towards 0, which keeps the flow slow enough for spiking cells to follow.
_RIDGE = 1e-3
_DAMPINGS, _TOLERANCE = 10.0 ** np.arange(-6, 3), 1e-3


class _Stage(NamedTuple):
    #: The share of a trial's start that is the flow's own z. The rest is the true beliefs.
    kept: float
    #: The pull of z₁ and z₂ towards the moments, against that of z₀ towards P − P₀.
    guide: float
    iterations: int


# The flow is let go by degrees, which avoids false minima.
_STAGES = (
    _Stage(0, 1, 4),
    _Stage(0.7, 0.3, 2),
    _Stage(0.93, 0.1, 3),
    _Stage(0.985, 0.03, 4),
    _Stage(1, 0.015, 8),
)


def position(alpha: float | np.ndarray) -> np.ndarray:
    """Return a scale of α along which the flow changes about evenly."""
    return -np.log(2 - MAX_ALPHA - alpha)


def fit_flows(prior: Prior, dimensions: int) -> np.ndarray:
    """Fit the flows whose z₀ is nearest to the DBM's P − P₀. Return a row for each of `ALPHAS`.

    Rows may be interpolated along `position`, and `unpacked` turns one into a flow.
    """
    with one_thread():
        shown = [
            examples(alpha, prior, dimensions, random_stream(0, "flow", index))
            for index, alpha in enumerate(ALPHAS.tolist())
        ]
        problem = _Problem(shown, _free_directions(dimensions, symmetric=prior[0] == prior[1]))
        free = problem.standing_still()
        for stage in _STAGES:
            free = problem.improved(free, stage)
        return np.column_stack([problem.numbers(free), [each.unit for each in shown] / ALPHAS])


def unpacked(row: np.ndarray, alpha: float) -> Flow:
    """Return the flow that a row stands for at this α."""
    return _flow(row[:-1]).scaled(np.array([max(row[-1] * alpha, 1e-12), _HELD, _HELD]))


class _Problem:
    """Least squares in `free`: for each spline, its weight in each column of `basis`."""

    def __init__(self, shown: Sequence[Examples], basis: np.ndarray) -> None:
        places = position(ALPHAS)
        knots = np.pad(np.linspace(places[0], places[-1], _SPLINE_PIECES + 1), 3, mode="edge")
        self.shown, self.basis = shown, basis
        self.splines = BSpline.design_matrix(places, knots, 3).toarray()
        # Errors grow with α, and each α should count alike.
        self.weights = (1 + places) ** -2

    def numbers(self, free: np.ndarray) -> np.ndarray:
        return self.splines @ free @ self.basis.T

    def standing_still(self) -> np.ndarray:
        starts = [each.beliefs[0, 0] @ self.basis[-DIMENSIONS:] for each in self.shown]
        return np.linalg.lstsq(self.splines, starts)[0]

    def improved(self, free: np.ndarray, stage: _Stage) -> np.ndarray:
        """Take Levenberg–Marquardt steps on the normal equations, which each α adds to.

        SciPy's solvers would hold and factor the whole Jacobian, at many times the cost.
        """
        cost = self._cost(free, stage)
        for _ in range(stage.iterations):
            slope, curvature = self._normal_equations(free, stage)
            best, before = free, cost
            for damping in _DAMPINGS:
                damped = curvature + damping * np.diag(np.diag(curvature))
                moved = free - np.linalg.solve(damped, slope).reshape(free.shape)
                if (tried := self._cost(moved, stage)) < cost:
                    best, cost = moved, tried
                elif cost < before:
                    break
            free = best
            if cost > before * (1 - _TOLERANCE):
                break
        return free

    def _cost(self, free: np.ndarray, stage: _Stage) -> float:
        with np.errstate(all="ignore"):
            costs = [
                np.sum(_errors(numbers, shown, stage) ** 2) + _RIDGE**2 * numbers @ numbers
                for numbers, shown in zip(self.numbers(free), self.shown, strict=True)
            ]
        return self.weights @ costs

    def _normal_equations(self, free: np.ndarray, stage: _Stage) -> tuple[np.ndarray, np.ndarray]:
        slopes, curvatures = [], []
        for numbers, shown in zip(self.numbers(free), self.shown, strict=True):
            rows = _errors(numbers, shown, stage, slopes=True)
            products = rows.T @ rows
            slopes.append((products[0, 1:] + _RIDGE**2 * numbers) @ self.basis)
            curvature = products[1:, 1:] + _RIDGE**2 * np.eye(FITTED)
            curvatures.append(self.basis.T @ curvature @ self.basis)
        weighted = self.splines.T * self.weights
        curvature = np.einsum("sa,at,aij->sitj", weighted, self.splines, curvatures, optimize=True)
        return (weighted @ slopes).ravel(), curvature.reshape(free.size, free.size)


def _errors(
    numbers: np.ndarray, shown: Examples, stage: _Stage, *, slopes: bool = False
) -> np.ndarray:
    """Return a row for each trial and dimension: the weighted error, and then any slopes."""
    before, after = (
        z.reshape(-1, DIMENSIONS) for z in (shown.beliefs[:, :-1], shown.beliefs[:, 1:])
    )
    kicks = shown.kicks + (1 - stage.kept) * before
    rows = _flow(numbers).follow(shown.outcomes, BOUNDS, kicks, kept=stage.kept, slopes=slopes)
    rows[..., 0] -= after
    rows *= np.outer(shown.weights, [1, stage.guide, stage.guide])[..., None]
    return rows.reshape(after.size, -1)


def _flow(fitted: np.ndarray) -> Flow:
    return Flow.of(np.append(fitted, _REACH))


def _free_directions(dimensions: int, *, symmetric: bool) -> np.ndarray:
    """Return orthonormal columns that span the flows allowed.

    z₀ starts at 0, and unused z stay there. Under a symmetric prior, outcome 0 mirrors outcome 1.
    """
    used = 1.0 * (np.arange(DIMENSIONS) < dimensions)
    terms = np.outer(used, monomials(used))
    free = np.append([terms * (not symmetric), terms], used * [0, 1, not symmetric])
    rows = np.eye(FITTED)[free > 0]
    if symmetric:
        images = [_flow(row).scaled(_MIRROR) for row in rows]
        rows += [np.append(image.coefficients[::-1], image.start) for image in images]
    return rows.T / np.linalg.norm(rows, axis=1)
