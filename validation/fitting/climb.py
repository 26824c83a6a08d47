"""Bounded quasi-Newton ascent.

The outer product of the per-trial scores gives the first curvature (Berndt, Hall, Hall & Hausman
1974) and BFGS refines it, so that a fit takes about ten evaluations whatever its units.
"""

import numpy as np

from leakybayes.validation.fitting.steps import bfgs_update, newton_step
from leakybayes.validation.fitting.surface import Point, Surface

MAX_STEPS = 300
#: Curvature gathered far from the peak misleads, so it is dropped after this many steps.
REFRESH_EVERY = 25
#: Stop when the next step promises this gain in nats: about 1e-4 standard errors from the peak.
TOLERANCE = 1e-9
#: Quadrature error can stop the ascent sooner. With less than this left to gain, it has converged.
ROUGH_TOLERANCE = 0.005
#: The longest step on a log or logit scale.
MAX_STRIDE = 2.0


def climb(
    surface: Surface, start: np.ndarray, held: int | None = None, tolerance: float = TOLERANCE
) -> tuple[Point, bool]:
    """Return the peak above `start`, and whether it was reached. Parameter `held` stays put."""
    low, high = surface.low.copy(), surface.high.copy()
    linear = np.array([free.scale == "linear" for free in surface.parameters], dtype=bool)
    stride = np.where(linear, (high - low) / 2, MAX_STRIDE)
    if held is not None:
        low[held] = high[held] = start[held]
    point = surface.at(start)
    if not np.isfinite(point.height) or not start.size:
        return point, bool(np.isfinite(point.height))

    curvature, fresh, left = point.scores.T @ point.scores, True, np.inf
    for count in range(1, MAX_STEPS + 1):
        step = newton_step(
            point.gradient, curvature, low - point.position, high - point.position, stride
        )
        higher, promise = None, point.gradient @ step / 2
        if promise > tolerance:
            higher, promise = _line_search(surface, point, step, low, high)
        if higher is not None:
            curvature, point, left = _bfgs_update(curvature, point, higher), higher, np.inf
            if fresh := count % REFRESH_EVERY == 0:
                curvature = point.scores.T @ point.scores
        elif fresh:
            return point, bool(min(left, promise) < ROUGH_TOLERANCE)
        else:  # A stale curvature can make a slope look like a peak: ask a fresh one too.
            curvature, fresh, left = point.scores.T @ point.scores, True, promise
            tolerance *= 1 if promise > tolerance else 10
    return point, False


def _line_search(
    surface: Surface, point: Point, step: np.ndarray, low: np.ndarray, high: np.ndarray
) -> tuple[Point | None, float]:
    """Return a higher point along the step, if any, and the gain that the step seems to hold."""
    slope, length = point.gradient @ step, 1.0
    promise, slack = slope / 2, 1e-12 * (high - low)
    while length * slope > max(TOLERANCE / 10, 1e-3 * min(slope, 0.1)):
        position = point.position + length * step
        # A step aimed at a bound lands exactly on it.
        position = np.where(position < low + slack, low, position)
        trial = surface.at(np.where(position > high - slack, high, position))
        gain = trial.height - point.height
        if gain > 1e-4 * length * slope and np.isfinite(trial.gradient).all():
            return trial, promise
        vertex = length * slope / (2 * (length * slope - gain))
        if length == 1 and np.isfinite(gain):
            promise = vertex * slope / 2
        length *= min(max(vertex, 0.1), 0.5)
    return None, promise


def _bfgs_update(curvature: np.ndarray, old: Point, new: Point) -> np.ndarray:
    updated = curvature.copy()
    if bfgs_update(updated, new.position - old.position, old.gradient - new.gradient):
        return updated
    return new.scores.T @ new.scores
