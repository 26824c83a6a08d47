"""Spikes, with the trials and events that they are cut by."""

import copy
import math
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import numpy.typing as npt
import pandas as pd
import xarray as xr

from leakybayes.errors import ParameterError, UnsupportedError
from leakybayes.files import to_table
from leakybayes.parameters import is_whole, unknown_name
from leakybayes.quantities import in_unit
from leakybayes.simulation import storable
from leakybayes.validation.activity import kernels
from leakybayes.validation.activity.clock import checked_indices, on_one_clock
from leakybayes.validation.activity.events import (
    END,
    ROUNDING,
    START,
    EmptyWindowError,
    Window,
    checked_window,
    duration_of,
    event_table,
    events_of,
    in_ms,
)
from leakybayes.validation.activity.labels import described

MAX_COUNTS = 500_000_000


class Spikes:
    """The spikes of some neurons over some trials. `Spikes.of` takes those of a simulation.

    Parameters
    ----------
    time, neuron
        For each spike, its time (ms) and its neuron, numbered from 0. Any order will do.
    events
        By name, a time (ms) for each trial, NaN where the event did not happen. A trial's
        ``"start"`` is by default its first event, and its ``"end"`` the start of the next trial.
    trial
        For each spike, its row of `events`, if each trial has a clock of its own. Then `events`
        needs ``"start"`` and ``"end"``, between which the spikes were recorded.
    columns
        What else is known of each trial, such as its condition.
    groups
        A label for each neuron. It also tells how many there are, if the last ones never fire.
    duration
        When a recording on one clock ended; by default, at its last spike or event.

    Examples
    --------
    >>> spikes = Spikes([5, 30, 110], [0, 1, 1], {"cue": [0, 100]}, duration=200)
    >>> spikes.counts("cue", (0, 40), bin=20).sel(neuron=1).values
    array([[0., 1.],
           [1., 0.]], dtype=float32)
    """

    def __init__(
        self,
        time: npt.ArrayLike,
        neuron: npt.ArrayLike,
        events: Mapping[str, npt.ArrayLike] | pd.DataFrame,
        *,
        trial: npt.ArrayLike | None = None,
        columns: Mapping[str, npt.ArrayLike] | pd.DataFrame | None = None,
        groups: npt.ArrayLike | None = None,
        duration: float | None = None,
    ) -> None:
        times, labels = in_ms(time, "time"), None if groups is None else np.asarray(groups)
        cells = checked_indices(neuron, "neuron", times, None if labels is None else len(labels))
        clock = on_one_clock(times, event_table(events), trial, duration)
        #: One row a trial: the times of its events (ms), from "start" to "end".
        self.events: pd.DataFrame = clock.events
        #: One row a trial: what else is known of it.
        self.columns = pd.DataFrame(index=self.events.index)
        if columns is not None:
            self.columns = pd.DataFrame(columns).reset_index(drop=True)
        if len(self.columns) != len(self.events):
            raise ParameterError(
                f"columns has {len(self.columns):,} rows, and events has {len(self.events):,}"
            )
        #: The unit of each column that has one, for labels.
        self.units: dict[Any, str] = {}
        #: The group of each neuron, by its number.
        self.groups = pd.Series([""] * (cells.max(initial=0) + 1) if labels is None else labels)
        self._times, self._neurons = clock.times[clock.order], cells[clock.order]
        self._offsets, self._recorded = clock.offsets, clock.recorded

    @classmethod
    def of(cls, result: Any) -> "Spikes":
        """Take the spikes, events and columns of a result of `simulate`, or of a `Run`."""
        if isinstance(result, Spikes):
            return result
        if not isinstance(result, xr.Dataset):
            result = getattr(result, "dataset", None)
        if not isinstance(result, xr.Dataset) or result.attrs.get("kind") != "simulate":
            raise UnsupportedError("give Spikes, or a result of simulate")
        if "spike_time" not in result:
            raise UnsupportedError('this result has no spikes: simulate with record="spikes"')
        spikes = cls(
            result["spike_time"].values,
            result["spike_neuron"].values,
            events_of(result),
            columns=to_table(result).drop(columns="trial"),
            groups=result["neuron_group"].values,
            duration=duration_of(result),
        )
        spikes.events.index = spikes.columns.index = pd.Index(result["trial"].values)
        spikes.units = {name: v.attrs["units"] for name, v in result.items() if "units" in v.attrs}
        return spikes

    def __repr__(self) -> str:
        size = f"{len(self.groups):,} neurons, {len(self.events):,} trials"
        return f"<Spikes: {size}; events {', '.join(map(str, self.events))}>"

    def select(self, *, trials: Any = None, neurons: Any = None) -> Self:
        """Keep some trials or neurons, by positions, a slice or a mask; or a group, by its name."""
        chosen = copy.copy(self)
        if trials is not None:
            rows = _positions(trials, len(self.events), "trials")
            chosen.events, chosen.columns = self.events.iloc[rows], self.columns.iloc[rows]
            chosen._offsets, chosen._recorded = self._offsets[rows], self._recorded[rows]
        if isinstance(neurons, str):
            if neurons not in (names := list(map(str, self.groups.unique()))):
                raise ParameterError(unknown_name("group", neurons, names))
            neurons = self.groups.astype(str) == neurons
        if neurons is not None:
            cells = pd.unique(_positions(neurons, len(self.groups), "neurons"))
            renumbered = np.full(len(self.groups), -1, np.int32)
            renumbered[cells] = np.arange(cells.size)
            kept = (renumbered >= 0)[self._neurons]
            chosen._times, chosen._neurons = self._times[kept], renumbered[self._neurons[kept]]
            chosen.groups = self.groups.iloc[cells]
        return chosen

    def counts(
        self,
        event: str = START,
        window: Window = (0, None),
        *,
        since: str | None = None,
        until: str | None = END,
        bin: float = 20.0,
        bins: int | None = None,
    ) -> xr.DataArray:
        """Count spikes over (trial, neuron, time). The trials' columns are its coordinates.

        Parameters
        ----------
        event, window
            Count from ``window[0]`` to ``window[1]`` ms after this event.
        since, until
            Events that cut each trial's window short. A bin that is not wholly between them, or
            was not wholly recorded, is NaN. With ``until=None`` a window runs into later trials.
        bin
            The width of a bin in ms. It holds its left edge, and `time` is its centre.
        bins
            Instead, divide each trial's own window into this many bins. Then `time` runs from 0
            to 1, and ``bin_width(trial)`` differs between trials.
        """
        window, bin = checked_window(window), in_unit(bin, "ms")
        first, stop = self.limits(event, window, since, until).T
        if bins is None:
            if not (isinstance(bin, int | float | np.integer | np.floating) and 0 < bin < math.inf):
                raise ParameterError(f"bin should be a positive number of ms (got {bin!r})")
            zero = self._time_of(event)
            reach = np.nanmax(stop - zero) if window[1] is None else window[1]
            bins = math.floor((reach - window[0] + ROUNDING) / bin)
            self._check_size(bins, f"the window is shorter than one bin of {bin:g} ms")
            steps = window[0] + bin * np.arange(bins + 1.0)
            edges, widths = zero[:, None] + steps, np.full(len(zero), float(bin))
            axis = {"long_name": f"Time from {event}", "units": "ms"}
        else:
            self._check_size(bins, f"bins should be a whole number above 0 (got {bins!r})")
            steps, widths = np.linspace(0, 1, bins + 1), (stop - first) / bins
            edges = first[:, None] + (stop - first)[:, None] * steps
            span = f"the way from {event} to {until}" if window == (0, None) else "the window"
            axis = {"long_name": f"Fraction of {span}"}
        counts = self.between(np.clip(edges, first[:, None], stop[:, None]), np.float32)
        begun, over = edges >= first[:, None] - ROUNDING, edges <= stop[:, None] + ROUNDING
        np.copyto(counts, np.nan, where=~(begun[:, :-1] & over[:, 1:])[:, None])
        coords: dict[str, Any] = self.neuron_labels() | {
            "trial": self.events.index,
            "time": ("time", (steps[1:] + steps[:-1]) / 2, axis),
            "bin_width": ("trial", widths, {"units": "ms"}),
        }
        for name, cells in self.columns.items():
            unit = {"units": self.units[name]} if name in self.units else {}
            taken = name in (*coords, "count")
            coords[f"input_{name}" if taken else str(name)] = ("trial", storable(cells), unit)
        return xr.DataArray(
            counts, coords, ("trial", "neuron", "time"), "count", described("counts")
        )

    def limits(
        self, event: str, window: Window, since: str | None, until: str | None
    ) -> np.ndarray:
        """Return each trial's (first, stop) on the one clock; NaN if it has no such window."""
        early, late = window = checked_window(window)
        zero = self._time_of(event)
        first = np.maximum(zero + early, self._recorded[:, 0])
        stop = np.minimum(zero + (np.inf if late is None else late), self._recorded[:, 1])
        first = first if since is None else np.maximum(first, self._time_of(since))
        stop = stop if until is None else np.minimum(stop, self._time_of(until))
        if not (first < stop).any():
            cut = f" before its {until!r}" if until else ""
            raise EmptyWindowError(f"no trial has any of the window {window} after {event!r}{cut}")
        return np.where((first < stop)[:, None], np.column_stack([first, stop]), np.nan)

    def between(self, edges: np.ndarray, dtype: npt.DTypeLike = float) -> np.ndarray:
        """Return ``counts[trial, neuron, bin]`` for ``edges[trial]``, as `limits` gives them."""
        counts = np.zeros((len(edges), len(self.groups), edges.shape[1] - 1), dtype)
        kernels.count_between(self._neurons, self._find(edges), counts)
        return counts

    def cv2_sums(self, limits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each neuron's sum of CV₂ over its pairs of intervals, and how many there are."""
        return kernels.sum_cv2(self._times, self._neurons, self._find(limits), len(self.groups))

    def neuron_labels(self) -> dict[str, Any]:
        """Return the coordinates of a result over `neuron`."""
        return {"neuron": self.groups.index, "group": ("neuron", storable(self.groups))}

    def _find(self, edges: np.ndarray) -> np.ndarray:
        return np.searchsorted(self._times, edges - ROUNDING)

    def _time_of(self, event: str) -> np.ndarray:
        if not isinstance(event, str) or event not in self.events:
            raise ParameterError(unknown_name("event", event, map(str, self.events)))
        return self.events[event].to_numpy() + self._offsets

    def _check_size(self, bins: int, too_few: str) -> None:
        if not is_whole(bins) or bins < 1:
            raise ParameterError(too_few)
        if len(self.events) * (len(self.groups) + 8) * bins > MAX_COUNTS:  # 8 for the edges.
            raise ParameterError(
                f"{len(self.events):,} trials, {len(self.groups):,} neurons and {bins:,} bins pass "
                f"the limit of {MAX_COUNTS:,} counts; use wider bins, a shorter window or select"
            )


def _positions(chosen: Any, size: int, what: str) -> np.ndarray:
    try:
        index = chosen if isinstance(chosen, slice) else np.asarray(chosen)
        positions = np.atleast_1d(np.arange(size)[index])
    except IndexError as error:
        raise ParameterError(f"{what}: {error}") from None
    if not positions.size:
        raise ParameterError(f"{what}: none is selected")
    return positions
