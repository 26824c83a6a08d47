"""95% intervals around a peak, on the search scales."""

import math
from typing import Literal

import numpy as np

from leakybayes.validation.fitting.climb import climb
from leakybayes.validation.fitting.surface import Point, Surface

Method = Literal["curvature", "profile", "none"]

Z = 1.959964
DROP = Z**2 / 2
#: The Hessian is taken over this share of a standard error.
HESSIAN_STEP = 0.02


def interval_ends(surface: Surface, peak: Point, method: Method) -> np.ndarray:
    """Return the positions ``(2, parameter)`` of the lower and upper ends.

    ``"curvature"`` is ±1.96 standard errors. Where that says nothing, on a flat or saddle-shaped
    surface, the profile likelihood is used instead.
    """
    ends = np.full((2, peak.position.size), np.nan)
    if method == "none":
        return ends
    if method == "curvature":
        reach = _reach(surface, peak)
        ends = np.clip(peak.position + np.array([-reach, reach]), surface.low, surface.high)
    for side, index in np.argwhere(np.isnan(ends)):
        ends[side, index] = _profile_end(surface, peak, index, (surface.low, surface.high)[side])
    return ends


def _reach(surface: Surface, peak: Point) -> np.ndarray:
    """Return each interval's half-width, or NaN where the curvature cannot give it."""
    reach = np.full(peak.position.size, np.nan)
    information = np.einsum("ij,ij->j", peak.scores, peak.scores)
    inside = (peak.position > surface.low) & (peak.position < surface.high)
    for index in np.flatnonzero(~inside & (information > 0)):
        if surface.parameters[index].scale == "linear":  # Solve slope·d + information·d²/2 = DROP.
            slope = abs(peak.gradient[index])
            reach[index] = 2 * DROP / (slope + math.sqrt(slope**2 + 2 * DROP * information[index]))
    indices = np.flatnonzero(inside & (information > 0))
    if not indices.size:
        return reach

    hessian = np.empty((indices.size, indices.size))
    # The last first: those of a response model need no new run of a learner.
    for row, index in reversed(list(enumerate(indices))):
        above = surface.high[index] - peak.position[index]
        below = peak.position[index] - surface.low[index]
        step = min(HESSIAN_STEP / math.sqrt(information[index]), max(above, below) / 100)
        moved = peak.position.copy()
        moved[index] += (step := step if step < above else -step)
        hessian[row] = (peak.gradient - surface.at(moved).gradient)[indices] / step
    hessian = (hessian + hessian.T) / 2
    if not np.isfinite(hessian).all() or np.linalg.eigvalsh(hessian)[0] <= 0:
        return reach
    covariance = np.linalg.inv(hessian)
    variance = np.maximum(covariance.diagonal(), _sandwich(peak.scores[:, indices] @ covariance))
    reach[indices] = Z * np.sqrt(variance)
    return reach


def _sandwich(influence: np.ndarray) -> np.ndarray:
    """Return variances from √n runs of trials, which hold when errors last from trial to trial."""
    runs = np.add.reduceat(influence, np.arange(0, len(influence), math.isqrt(len(influence))))
    return np.einsum("ij,ij->j", runs, runs)


def _profile_end(surface: Surface, peak: Point, index: int, limits: np.ndarray) -> float:
    """Find where the best log-likelihood with one parameter held has fallen by `DROP`."""
    inner, limit = peak, limits[index]
    inner_z, outer, outer_z = 0.0, None, np.inf
    information = peak.scores[:, index] @ peak.scores[:, index]
    distance = min(Z / math.sqrt(information + 1e-300), abs(limit - peak.position[index]) / 4)
    place = peak.position[index]
    for _ in range(30):
        if inner.position[index] == limit:
            return limit
        if outer is None:
            place = inner.position[index] + math.copysign(distance, limit - place)
            place = float(np.clip(place, surface.low[index], surface.high[index]))
            distance *= 2
        else:  # z = √(2·drop) is nearly linear in the parameter.
            share = min(max((Z - inner_z) / (outer_z - inner_z), 0.1), 0.9)
            place = inner.position[index] + share * (outer - inner.position[index])
        start = inner.position.copy()
        start[index] = place
        point, _ = climb(surface, start, held=index, tolerance=1e-3)
        z = math.sqrt(2 * max(peak.height - point.height, 0.0))
        if abs(z - Z) < 0.02:
            break
        if z < Z:
            inner, inner_z = point, z
        else:
            outer, outer_z = place, z
    return place
