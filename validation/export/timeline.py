"""A simulation laid out on one clock, as both export formats need it."""

import json

import numpy as np
import pandas as pd
import xarray as xr

from leakybayes.errors import UnsupportedError
from leakybayes.files import to_table
from leakybayes.trials import DEFAULT_ONSET_SPACING, Trials
from leakybayes.validation.activity.events import (
    END,
    START,
    duration_of,
    events_of,
    with_start_and_end,
)


class Timeline:
    """The trials, events, spike trains and traces of a result of `simulate`. Times are in ms.

    A circuit has its own clock. Other models' sequences are laid end to end, at their onsets.
    A trial lasts until the next begins; the last, until a circuit's run ends, or else for 1 s.
    """

    def __init__(self, run: xr.Dataset) -> None:
        if not isinstance(run, xr.Dataset) or run.attrs.get("kind") != "simulate":
            raise UnsupportedError("only a result of simulate can be exported")
        self.run = run
        if "trial_time" in run:
            events, self.end = events_of(run), duration_of(run)
        else:
            events = pd.DataFrame({START: _laid_end_to_end(Trials(run)).astype(float)})
            self.end = events[START].max() + DEFAULT_ONSET_SPACING
        order = np.argsort(events[START].to_numpy(), kind="stable")
        #: The trials' columns, and their events: one row a trial, in order of time.
        self.trials: pd.DataFrame = to_table(run).iloc[order]
        self.events: pd.DataFrame = with_start_and_end(events, self.end).iloc[order]
        self.starts, self.stops = self.events[[START, END]].to_numpy().T
        self.traces = {str(name): run[name] for name in run.data_vars if "time" in run[name].dims}
        #: The time between the samples of a trace.
        self.step = self.end
        if self.traces and run.sizes["time"] > 1:
            self.step = float(run["time"][1] - run["time"][0])

    @property
    def model(self) -> dict:
        """The model as it is stored: its `type` and its parameters."""
        return json.loads(self.run.attrs["model"])

    @property
    def neurons(self) -> dict[str, list]:
        """Each neuron's `group` and, if only some were recorded, its place there as `cell`."""
        known = [name for name in ("group", "cell") if f"neuron_{name}" in self.run]
        return {name: self.run[f"neuron_{name}"].values.tolist() for name in known}

    def unit_of(self, name: str) -> str:
        return self.run[name].attrs.get("units", "") if name in self.run else ""


def by_neuron(times: np.ndarray, neurons: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return spike times neuron by neuron, and the position at which each neuron's end."""
    narrow = neurons.astype(np.min_scalar_type(count))  # 16 bits sort by radix.
    return times[np.argsort(narrow, kind="stable")], np.bincount(neurons, minlength=count).cumsum()


def _laid_end_to_end(trials: Trials) -> np.ndarray:
    gaps = np.diff(trials.onsets, prepend=trials.onsets[0])
    gaps[trials.bounds[1:-1]] = DEFAULT_ONSET_SPACING
    if "onset" in trials:
        trials.require(gaps >= 0, "onset", "a time no earlier than the row before")
    moved = trials.given_positions
    return gaps.cumsum() if moved is None else gaps.cumsum()[np.argsort(moved)]
