"""p(response | stimulus), integrated over the unseen measurement (Sohn & Jazayeri 2021, Eq 16).

The trapezoid rule integrates a Gaussian to 1e-8 with nodes one SD apart, so one coarse grid of
measurements, and one evaluation of the policy, serves every trial.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from leakybayes.jit import jit
from leakybayes.observers.timing.noise import Noise, round_down
from leakybayes.observers.timing.policy import NEGLIGIBLE

MAX_NODES = 8192

#: Takes measurements; returns their estimates and the estimates' derivatives by the measurement
#: noise, each as one row, or as one row for each trial.
Estimator = Callable[[np.ndarray], np.ndarray]


class Grid(NamedTuple):
    """The measurements to sum over, and the distribution of the response at each."""

    measurements: np.ndarray
    widths: np.ndarray
    estimates: np.ndarray
    estimate_slopes: np.ndarray
    response_sds: np.ndarray


def measurement_grid(
    span: tuple[float, float], estimator: Estimator, measurement: Noise, production: Noise
) -> Grid:
    """Return a grid, for stimuli within `span`, that is fine enough for both kinds of noise.

    Under scalar noise the nodes are even in asinh: logarithmic, but passing through 0 to the
    negative measurements. If production noise is too small for `MAX_NODES` nodes, it is raised to
    half the step between estimates, which keeps the density smooth and its integral 1.
    """
    scalar, knee = measurement.scalar, span[0] / 2
    ends = np.array(measurement.span(*span))
    first, last = np.arcsinh(ends / knee) if scalar else ends
    width = measurement.size / (1 + measurement.size) if scalar else measurement.size
    finest = (last - first) / MAX_NODES
    step = max(round_down(0.8 * width), finest)
    while True:
        nodes = step * np.arange(math.floor(first / step), math.ceil(last / step) + 1)
        measurements = knee * np.sinh(nodes) if scalar else nodes
        estimates, slopes = estimator(measurements).reshape(2, -1, len(nodes))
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
    """Return four rows, a column for each trial: log p(response | stimulus) and its derivatives.

    Those are by the measurement noise, the production noise, and an offset added to the estimate.
    """
    # How much the log of the response's SD grows with the estimate.
    growth = production.scalar * production.size**2 * grid.estimates / grid.response_sds**2
    rows = _sum_over_measurements(
        stimuli,
        responses,
        measurement.sd(stimuli),
        grid.measurements,
        np.log(grid.widths / grid.response_sds),
        grid.estimates,
        grid.estimate_slopes * measurement.size,
        1 / grid.response_sds,
        growth,
    )
    rows[1] /= measurement.size
    rows[2] /= production.size or math.inf
    return rows


@jit(fastmath=True)
def _sum_over_measurements(
    stimuli: np.ndarray,
    responses: np.ndarray,
    measurement_sds: np.ndarray,
    measurements: np.ndarray,
    log_weights: np.ndarray,
    estimates: np.ndarray,
    estimate_slopes: np.ndarray,
    precisions: np.ndarray,
    growth: np.ndarray,
) -> np.ndarray:
    """`log_densities`, with its derivatives taken by the logs of the two noises."""
    rows = np.empty((4, stimuli.size))
    exponents = np.empty(measurements.size)
    for trial in range(stimuli.size):
        row = trial if estimates.shape[0] > 1 else 0
        stimulus, response, sharpness = stimuli[trial], responses[trial], 1 / measurement_sds[trial]
        greatest = -1e300
        for j in range(measurements.size):
            zm = (measurements[j] - stimulus) * sharpness
            zp = (response - estimates[row, j]) * precisions[row, j]
            exponents[j] = log_weights[row, j] - 0.5 * (zm * zm + zp * zp)
            greatest = max(greatest, exponents[j])
        total = by_measurement = by_production = by_offset = 0.0
        for j in range(measurements.size):
            if exponents[j] >= greatest - NEGLIGIBLE:
                weight = np.exp(exponents[j] - greatest)
                zm = (measurements[j] - stimulus) * sharpness
                zp = (response - estimates[row, j]) * precisions[row, j]
                by_estimate = zp * precisions[row, j] + (zp * zp - 1) * growth[row, j]
                total += weight
                by_measurement += weight * (zm * zm - 1 + by_estimate * estimate_slopes[row, j])
                by_production += weight * (zp * zp - 1)
                by_offset += weight * by_estimate
        rows[0, trial] = greatest + np.log(total * sharpness / (2 * np.pi))
        rows[1, trial] = by_measurement / total
        rows[2, trial] = by_production / total
        rows[3, trial] = by_offset / total
    return rows
