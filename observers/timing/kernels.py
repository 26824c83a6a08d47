"""The two compiled sums: over stimuli for the policy, and over measurements for the likelihood.

Each first finds its greatest exponent, so that nothing underflows however far out a value lies.
"""

import numpy as np

from leakybayes.jit import jit


@jit(fastmath=True)
def _exp(x: float) -> float:
    """exp(x) for x ≤ 0, to 1e-12 absolute, as exp(x/64)⁶⁴: unlike the library's it vectorises."""
    t = min(max(x, -64.0), 0.0) / 64
    y = 1 / 24 + t * (1 / 120 + t * (1 / 720 + t / 5040))
    y = 1 + t * (1 + t * (1 / 2 + t * (1 / 6 + t * y)))
    for _ in range(6):
        y *= y
    return y


@jit(fastmath=True)
def posterior_means(
    measurements: np.ndarray,
    stimuli: np.ndarray,
    log_weights: np.ndarray,
    precisions: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill the rows of `out` with E[s | m] (Eq 12) and its derivative by log noise, Cov(s, z² | m).

    `log_weights` include the log of each stimulus's precision, 1/SD.
    """
    for j in range(measurements.size):
        measurement, greatest = measurements[j], -1e300
        for k in range(stimuli.size):
            z = (measurement - stimuli[k]) * precisions[k]
            greatest = max(greatest, log_weights[k] - 0.5 * z * z)
        total = first = squares = product = 0.0
        for k in range(stimuli.size):
            z = (measurement - stimuli[k]) * precisions[k]
            weight = _exp(log_weights[k] - 0.5 * z * z - greatest)
            total += weight
            first += weight * stimuli[k]
            squares += weight * z * z
            product += weight * z * z * stimuli[k]
        out[0, j] = first / total
        out[1, j] = (product - first * squares / total) / total


@jit(fastmath=True)
def sum_over_measurements(
    stimuli: np.ndarray,
    responses: np.ndarray,
    sharpnesses: np.ndarray,
    measurements: np.ndarray,
    log_weights: np.ndarray,
    estimates: np.ndarray,
    estimate_slopes: np.ndarray,
    precisions: np.ndarray,
    growth: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill the rows of `out` with log p (Eq 16) and its derivatives.

    Those are by the log of each noise (the policy held still), by an offset, and along each of
    `estimate_slopes`. `sharpnesses` and `precisions` are 1/SD of the measurement and the response.
    The last five inputs end in ``(row, measurement)``, with one row for all trials or one for each.
    """
    pulls = np.empty(measurements.size)
    for trial in range(stimuli.size):
        row = trial if estimates.shape[0] > 1 else 0
        stimulus, response, sharpness = stimuli[trial], responses[trial], sharpnesses[trial]
        greatest = -1e300
        for j in range(measurements.size):
            zm = (measurements[j] - stimulus) * sharpness
            zp = (response - estimates[row, j]) * precisions[row, j]
            greatest = max(greatest, log_weights[row, j] - 0.5 * (zm * zm + zp * zp))
        total = by_measurement = by_production = by_offset = 0.0
        for j in range(measurements.size):
            zm = (measurements[j] - stimulus) * sharpness
            zp = (response - estimates[row, j]) * precisions[row, j]
            weight = _exp(log_weights[row, j] - 0.5 * (zm * zm + zp * zp) - greatest)
            pulls[j] = pull = weight * (zp * precisions[row, j] + (zp * zp - 1) * growth[row, j])
            total += weight
            by_measurement += weight * (zm * zm - 1)
            by_production += weight * (zp * zp - 1)
            by_offset += pull
        out[0, trial] = greatest + np.log(total * sharpness / (2 * np.pi))
        out[1, trial] = by_measurement / total
        out[2, trial] = by_production / total
        out[3, trial] = by_offset / total
        for k in range(estimate_slopes.shape[0]):
            along = 0.0
            for j in range(measurements.size):
                along += pulls[j] * estimate_slopes[k, row, j]
            out[4 + k, trial] = along / total
