"""Checking spikes as users give them, and putting them in order on one clock."""

from typing import NamedTuple

import numpy as np
import numpy.typing as npt
import pandas as pd

from leakybayes.errors import ParameterError
from leakybayes.validation.activity.events import END, START, in_ms, with_start_and_end

MAX_NEURONS = 10_000_000


class Clock(NamedTuple):
    """Spike times on one clock, and where the trials lie on it."""

    times: np.ndarray
    #: What picks the recorded spikes in order of time.
    order: np.ndarray | slice
    events: pd.DataFrame
    #: What to add to each trial's events to put them on this clock.
    offsets: np.ndarray
    #: For each trial, the (first, stop) of the recording that it lies in.
    recorded: np.ndarray


def on_one_clock(
    times: np.ndarray, events: pd.DataFrame, trial: npt.ArrayLike | None, duration: float | None
) -> Clock:
    """Order the spikes. Trials with clocks of their own are laid one after another."""
    earliest, latest = times.min(initial=0), times.max(initial=0)
    if not np.isfinite([earliest, latest]).all():
        spike = np.isfinite(times).argmin()
        raise ParameterError(f"time: spike {spike} is at {times[spike]}")
    earliest, last_event = min(earliest, events.min().min()), events.max().max()
    if trial is None:
        guess = max(latest + 1e-3, last_event)
        duration = float(in_ms(guess if duration is None else duration, "duration"))
        if not latest <= duration < np.inf:
            raise ParameterError(f"duration is {duration} ms, but a spike comes at {latest:g} ms")
        events = with_start_and_end(events, duration)
        offsets, recorded = np.zeros(len(events)), np.tile([earliest, duration], (len(events), 1))
    else:
        if START not in events or END not in events or duration is not None:
            raise ParameterError(
                "with trial=, give no duration but the events 'start' and 'end': "
                "the times between which each trial's spikes were recorded"
            )
        events = with_start_and_end(events, np.nan)
        offsets = np.arange(len(events)) * np.ceil(max(latest, last_event) - earliest + 1)
        times = times + offsets[checked_indices(trial, "trial", times, len(events))]
        recorded = events[[START, END]].to_numpy() + offsets[:, None]
    if (backwards := (events[END] < events[START]).to_numpy()).any():
        raise ParameterError(f"events: trial {backwards.argmax()} ends before it starts")
    order = slice(None) if (times[1:] >= times[:-1]).all() else np.argsort(times)
    return Clock(times, order, events, offsets, recorded)


def checked_indices(
    given: npt.ArrayLike, name: str, times: np.ndarray, size: int | None
) -> np.ndarray:
    """Return each spike's neuron or trial, which must be a whole number from 0 to below `size`."""
    values, size = np.asarray(given), MAX_NEURONS if size is None else size
    if values.shape != times.shape or values.ndim != 1 or values.dtype.kind not in "iuf":
        raise ParameterError(f"{name} should have one number for each of {times.size:,} spikes")
    fractions = values.dtype.kind == "f" and (values != np.floor(values)).any()
    if fractions or values.min(initial=0) < 0 or values.max(initial=0) >= size:
        spike = np.argmin((values >= 0) & (values < size) & (values == np.floor(values)))
        raise ParameterError(
            f"{name}: spike {spike} has {values[spike]}; expected a number from 0 to {size - 1:,}"
        )
    return values.astype(np.int32, copy=False)
