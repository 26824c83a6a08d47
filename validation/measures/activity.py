"""Measures of a circuit's spikes, whatever its task."""

import math

import numpy as np

from leakybayes.circuits import SequenceCircuit
from leakybayes.validation.measures.measure import measure
from leakybayes.validation.measures.run import Run


def _counts_spikes(run: Run) -> bool:
    return isinstance(run.model, SequenceCircuit) or "spikes" in run.options.record


@measure("Mean firing rate", unit="Hz", applies=_counts_spikes)
def mean_rate(run: Run) -> float:
    """Spikes for each cell and second; NaN if none are counted or recorded."""
    attrs = run.output.attrs
    if "mean_rate" in attrs or "spike_time" not in run:
        return float(attrs.get("mean_rate", math.nan))
    return 1000 * run["spike_time"].size / run["neuron_group"].size / float(attrs["duration"])


@measure("CV₂", applies=lambda run: "spikes" in run.options.record)
def cv2(run: Run) -> float:
    """The mean of 2·|I₂ − I₁|/(I₂ + I₁) over each cell's successive intervals I."""
    order = np.argsort(run["spike_neuron"], kind="stable")
    neurons, intervals = run["spike_neuron"][order], np.diff(run["spike_time"][order])
    same_cell = neurons[2:] == neurons[:-2]
    earlier, later = intervals[:-1][same_cell], intervals[1:][same_cell]
    return np.mean(2 * np.abs(later - earlier) / (later + earlier)) if later.size else math.nan


def differing_spikes(one: Run, other: Run) -> int:
    """Count the spikes that only one of two runs has."""
    keys = [run["spike_time"] + 1j * run["spike_neuron"] for run in (one, other)]
    return np.setxor1d(keys[0], keys[1], assume_unique=True).size


MEASURES = {"mean_rate": mean_rate, "cv2": cv2}
