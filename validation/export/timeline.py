"""A simulation laid out on one clock, as both export formats need it."""

import numpy as np
import pandas as pd
import xarray as xr

from leakybayes.errors import UnsupportedError
from leakybayes.files import to_table
from leakybayes.trials import DEFAULT_ONSET_SPACING, Trials


class Timeline:
    """The trials, spike trains and traces of a result of `simulate`. Times are in ms.

    A circuit has its own clock. Other models' sequences are laid end to end, at their onsets.
    A trial lasts until the next begins; the last, until the recording ends, or else for 1 s.
    """

    def __init__(self, run: xr.Dataset) -> None:
        if not isinstance(run, xr.Dataset) or run.attrs.get("kind") != "simulate":
            raise UnsupportedError("only a result of simulate can be exported")
        self.run = run
        starts = run["trial_time"].values if "trial_time" in run else _laid_end_to_end(Trials(run))
        order = np.argsort(starts, kind="stable")
        #: One row a trial, in order of time.
        self.trials: pd.DataFrame = to_table(run).iloc[order]
        self.starts = starts[order].astype(float)
        self.traces = {str(name): run[name] for name in run.data_vars if "time" in run[name].dims}
        #: The time between the samples of a trace.
        self.step = float(run["time"][1] - run["time"][0]) if self.traces else np.nan
        recorded = [float(run["time"][-1]) + self.step] if self.traces else []
        if "spike_time" in run:
            recorded.append(np.floor(run["spike_time"].values.max(initial=0)) + 1)
        last = max(recorded, default=-np.inf)
        self.end = last if last > self.starts[-1] else self.starts[-1] + DEFAULT_ONSET_SPACING
        self.stops = np.append(self.starts[1:], self.end)

    def unit_of(self, column: str) -> str:
        return self.run[column].attrs.get("units", "") if column in self.run else ""

    def spikes_by_neuron(self) -> tuple[np.ndarray, np.ndarray]:
        """Return all spike times, neuron by neuron, and the position at which each neuron's end."""
        neurons = self.run["spike_neuron"].values
        counts = np.bincount(neurons, minlength=self.run.sizes["neuron"])
        narrow = neurons.astype(np.min_scalar_type(counts.size))  # 16 bits sort by radix.
        return self.run["spike_time"].values[np.argsort(narrow, kind="stable")], counts.cumsum()


def _laid_end_to_end(trials: Trials) -> np.ndarray:
    gaps = np.diff(trials.onsets, prepend=trials.onsets[0])
    gaps[trials.bounds[1:-1]] = DEFAULT_ONSET_SPACING
    if "onset" in trials:
        trials.require(gaps >= 0, "onset", "a time no earlier than the row before")
    moved = trials.given_positions
    return gaps.cumsum() if moved is None else gaps.cumsum()[np.argsort(moved)]
