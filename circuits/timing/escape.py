"""How long membrane noise takes to make a latch fire."""

import functools
import math
from typing import NamedTuple

import numpy as np

from leakybayes.circuits.timing.slow_cells import MEMBRANE_TIME

#: The SD that the potential would settle at, in units of the threshold.
NOISE = 0.3

_BIASES = np.linspace(1.1, -0.7, 91)
_LOWEST_VOLTAGE = -2.5


class EscapeTimes(NamedTuple):
    """The mean and SD (ms) of the time from reset to spike, at each constant input, slowest last.

    The time is close to a delay of mean − SD, followed by an exponential wait of mean SD.
    """

    bias: np.ndarray
    mean: np.ndarray
    sd: np.ndarray


@functools.cache
def escape_times(dt: float) -> EscapeTimes:
    """Return the first-passage moments of the cell as the engines step it, without simulating.

    With K the one-step transition kernel below threshold, the mean number of steps is
    m = (1 − K)⁻¹·1, and its mean square is 2·(1 − K)⁻¹·m − m.
    """
    leak = dt / MEMBRANE_TIME
    spread = NOISE * math.sqrt(2 * leak)
    half = (1 - _LOWEST_VOLTAGE) / 2
    nodes, weights = np.polynomial.legendre.leggauss(math.ceil(5 * half / spread))
    # The reset joins the nodes with no weight: it is a state to start from, never to pass through.
    voltages, weights = np.append(1 - half * (1 + nodes), 0), np.append(half * weights, 0)
    erfc = np.vectorize(math.erfc)

    moments = []
    for bias in _BIASES:
        arrival = voltages + leak * (bias - voltages)
        kernel = weights * np.exp(-0.5 * ((voltages - arrival[:, None]) / spread) ** 2)
        kernel /= spread * math.sqrt(2 * math.pi)
        # Only a spike may lose probability, or rounding would swamp the rarest escapes.
        spiking = erfc((1 - arrival) / (spread * math.sqrt(2))) / 2
        leaving = np.diag(kernel.sum(axis=1) + spiking) - kernel
        steps = np.linalg.solve(leaving, np.ones(len(voltages)))
        square = 2 * np.linalg.solve(leaving, steps) - steps
        moments.append((steps[-1], math.sqrt(square[-1] - steps[-1] ** 2)))
    return EscapeTimes(_BIASES, *(dt * np.transpose(moments)))
