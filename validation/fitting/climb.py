"""Bounded quasi-Newton ascent.

The outer product of the per-trial scores gives the first curvature (Berndt, Hall, Hall & Hausman
1974) and BFGS refines it, so that a fit takes about ten evaluations whatever its units.
"""

import numpy as np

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
RIDGE = 1e-10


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
        step = _newton_step(point, curvature, low, high, stride)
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


def _newton_step(
    point: Point, curvature: np.ndarray, low: np.ndarray, high: np.ndarray, stride: np.ndarray
) -> np.ndarray:
    """Maximise the quadratic model, pinning in turn each parameter that would leave its range."""
    gradient = point.gradient
    least = np.maximum(low - point.position, -stride)
    most = np.minimum(high - point.position, stride)
    moving = np.where(gradient > 0, most > 0, least < 0)
    damped = curvature + np.diag(RIDGE * (curvature.diagonal() + stride**-2))
    step = np.zeros(gradient.size)
    while moving.any():
        move = np.zeros(gradient.size)
        pull = gradient - damped @ step
        move[moving] = np.linalg.solve(damped[moving][:, moving], pull[moving])
        target = step + move
        outside = np.flatnonzero((target < least) | (target > most))
        if not outside.size:
            return target
        edges = np.where(move > 0, most, least)
        shares = (edges - step)[outside] / move[outside]
        first = outside[shares.argmin()]
        step += shares.min() * move
        step[first], moving[first] = edges[first], False
    return step


def _line_search(
    surface: Surface, point: Point, step: np.ndarray, low: np.ndarray, high: np.ndarray
) -> tuple[Point | None, float]:
    """Return a higher point along the step, if any, and the gain that the step seems to hold."""
    slope, length = point.gradient @ step, 1.0
    promise = slope / 2
    while length * slope > max(TOLERANCE / 10, 1e-3 * min(slope, 0.1)):
        position = point.position + length * step
        # A step aimed at a bound lands exactly on it.
        slack = 1e-12 * (high - low)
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
    """Update with Powell's damping, which keeps the curvature positive where the surface is not."""
    step, change = new.position - old.position, old.gradient - new.gradient
    expected = curvature @ step
    modelled, found = step @ expected, step @ change
    if modelled <= 0:
        return new.scores.T @ new.scores
    if found < 0.2 * modelled:
        weight = 0.8 * modelled / (modelled - found)
        change, found = weight * change + (1 - weight) * expected, 0.2 * modelled
    return curvature - expected[:, None] * expected / modelled + change[:, None] * change / found
