"""p(response | stimulus), integrated over the unseen measurement (Sohn & Jazayeri 2021, Eq 16).

The trapezoid rule integrates a Gaussian to 1e-8 with nodes one SD apart, so one coarse grid of
measurements, and one evaluation of the policy, serves every trial.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from leakybayes.observers.timing.kernels import sum_over_measurements
from leakybayes.observers.timing.noise import REACH, Noise, round_down

MAX_NODES = 8192
#: Nodes come in multiples of this, so that the compiled loops end with no slow remainder.
LANES = 8

#: Takes measurements and their noise; returns the estimates, their derivatives by the log of that
#: noise, and any further derivatives: each as one row, or as one row for each trial.
Estimator = Callable[[np.ndarray, Noise], np.ndarray]


class Grid(NamedTuple):
    """The measurements to sum over, and the distribution of the response at each."""

    measurements: np.ndarray
    widths: np.ndarray
    estimates: np.ndarray
    estimate_slopes: np.ndarray
    response_sds: np.ndarray


def measurement_grid(
    span: tuple[float, float],
    estimator: Estimator,
    measurement: Noise,
    production: Noise,
    offset: float,
    reach: float = REACH,
) -> Grid:
    """Return a grid, for stimuli within `span`, that is fine enough for both kinds of noise.

    Under scalar noise the nodes are even in asinh: logarithmic, but passing through 0 to the
    negative measurements. If production noise is too small for `MAX_NODES` nodes, it is raised to
    half the step between estimates, which keeps the density smooth and its integral 1.
    """
    scalar, knee = measurement.scalar, span[0] / 2
    ends = np.array(measurement.span(*span, reach))
    first, last = np.arcsinh(ends / knee) if scalar else ends
    width = measurement.size / (1 + measurement.size) if scalar else measurement.size
    finest = (last - first) / MAX_NODES
    # A scalar policy's slope on log axes is seldom above 0.7, so the first step usually serves.
    slope = 0.7 * scalar / max(production.size, width / 4)
    step = max(round_down(min(0.8 * width, 1 / math.hypot(1 / width, slope))), finest)
    while True:
        count = LANES * math.ceil(((last - first) / step + 2) / LANES)
        nodes = step * (math.floor(first / step) + np.arange(count))
        measurements = knee * np.sinh(nodes) if scalar else nodes
        rows = estimator(measurements, measurement)
        rows = rows.reshape(len(rows), -1, len(nodes))
        estimates, slopes = rows[0] + offset, rows[1:]
        jumps = np.abs(estimates[:, 1:] - estimates[:, :-1])
        sds = production.sd(estimates)
        # Near 0 a scalar policy and its noise are singular, but hardly any measurement falls there.
        start = np.searchsorted(measurements, knee) if scalar else 0
        least_sd = max(production.size * knee if scalar else 0, 1e-12)
        steepest = (jumps[:, start:] / np.maximum(sds[:, start + 1 :], least_sd)).max()
        coarseness = math.hypot(step / width, steepest)
        if coarseness <= 1 or step == finest:
            break
        step = max(round_down(step / coarseness), finest)
    np.maximum(sds[:, 1:], jumps / 2, out=sds[:, 1:])
    widths = step * np.hypot(knee, measurements) if scalar else np.full(len(nodes), step)
    return Grid(measurements, widths, estimates, slopes, np.maximum(sds, 1e-9))


def log_densities(
    stimuli: np.ndarray, responses: np.ndarray, grid: Grid, measurement: Noise, production: Noise
) -> np.ndarray:
    """Return log p(response | stimulus) and below it its derivatives, with a column a trial.

    Those are by the measurement noise, the production noise, the offset, and whatever else the
    grid's estimator gave derivatives by.
    """
    # How much the log of the response's SD grows with the estimate.
    growth = production.scalar * production.size**2 * grid.estimates / grid.response_sds**2
    rows = np.empty((4 + len(grid.estimate_slopes), len(stimuli)))
    sum_over_measurements(
        stimuli,
        responses,
        1 / measurement.sd(stimuli),
        grid.measurements,
        np.log(grid.widths / grid.response_sds),
        grid.estimates,
        grid.estimate_slopes,
        1 / grid.response_sds,
        growth,
        rows,
    )
    rows[1] = (rows[1] + rows[4]) / measurement.size
    rows[2] /= production.size or math.inf
    rows[4:-1] = rows[5:]
    return rows[:-1]
