"""Tables that a kernel looks up: time courses, and the counts of Poisson inputs."""

import math

import numpy as np

from leakybayes.circuits.engines.fast.spikes import BOUNDS_AT_ONCE
from leakybayes.circuits.inputs import PoissonInput, TimeCourse
from leakybayes.circuits.values import MS


def course_table(course: TimeCourse, dt: float) -> np.ndarray:
    """Return the samples, after their shape and the finer grid on which Brian2 rounds a time."""
    samples, spacing = np.asarray(course.samples, float), course.dt * MS
    parts = max(2.0 ** math.ceil(math.log2(8 / (dt * MS) * spacing)), 1)
    return np.append([spacing / parts, parts, len(samples), samples[0].size], samples)


def count_table(drive: PoissonInput, dt: float) -> np.ndarray:
    """Return the least count that can be drawn, then the cumulative probabilities from there."""
    from scipy.special import bdtr

    sources, chance = drive.sources, drive.rate * dt * MS
    mean, ends = sources * chance, [2.0] * BOUNDS_AT_ONCE
    if not drive.noisy:
        return np.array([mean, *ends])
    reach = 8 * math.sqrt(mean) + 16
    counts = np.arange(max(int(mean - reach), 0), min(int(mean + reach), sources) + 1)
    below = bdtr(counts, sources, chance)
    # No uniform draw is below 2⁻³³.
    first = np.searchsorted(below, 2.0**-34)
    return np.concatenate([[counts[first]], below[first:], ends])
