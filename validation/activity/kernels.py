"""The loops over spikes, which are in order of time. Each visits a window's spikes once."""

import numpy as np

from leakybayes.jit import jit


@jit()
def count_between(neurons: np.ndarray, edges: np.ndarray, counts: np.ndarray) -> None:
    """Add to ``counts[trial, neuron, bin]``; ``edges[trial]`` are positions among the spikes."""
    for trial in range(counts.shape[0]):
        for time_bin in range(counts.shape[2]):
            for spike in range(edges[trial, time_bin], edges[trial, time_bin + 1]):
                counts[trial, neurons[spike], time_bin] += 1


@jit()
def sum_cv2(
    times: np.ndarray, neurons: np.ndarray, edges: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return each neuron's sum of CV₂ over pairs of intervals inside a window, and their number."""
    sums, pairs = np.zeros(size), np.zeros(size, np.int64)
    for window in range(len(edges)):
        last, before_last = np.full(size, np.nan), np.full(size, np.nan)
        for spike in range(edges[window, 0], edges[window, 1]):
            cell, now = neurons[spike], times[spike]
            both = now - before_last[cell]
            if both > 0:
                sums[cell] += 2 * abs(2 * (now - last[cell]) - both) / both
                pairs[cell] += 1
            before_last[cell], last[cell] = last[cell], now
    return sums, pairs
