"""The time course of a network's inputs."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike


class Steps(NamedTuple):
    """An input that takes ``values[i]`` at ``times[i]`` (ms) and holds it."""

    times: ArrayLike
    values: ArrayLike


def pulses(onsets: ArrayLike, width: float, height: ArrayLike = 1.0) -> Steps:
    """Return square pulses of `width` ms, with 0 between them.

    >>> pulses([0, 500], 100).times
    array([  0., 100., 500., 600.])
    """
    times = np.add.outer(np.atleast_1d(onsets), [0.0, width])
    values = np.zeros_like(times)
    values[:, 0] = height
    return Steps(times.ravel(), values.ravel())
