"""When things happened in each trial. Besides its own events, a trial has a start and an end."""

import warnings
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt
import pandas as pd
import xarray as xr

from leakybayes.errors import LeakyBayesWarning, ParameterError
from leakybayes.quantities import in_unit
from leakybayes.trials import DEFAULT_ONSET_SPACING

START, END = "start", "end"
#: A spike this close before an edge (ms) is on it, and misses only by rounding.
ROUNDING = 1e-6

#: From and to, in ms after an event. None is as far as the trial goes.
Window: TypeAlias = tuple[float, float | None]


class EmptyWindowError(ParameterError):
    """A window that too few trials hold."""


def checked_window(window: Window) -> Window:
    """Return a window as plain numbers of ms."""
    given = window if np.iterable(window) else ()
    ends: list[Any] = [None if end is None else in_ms(end, "window").tolist() for end in given]
    match ends:
        case [float(early), None] if np.isfinite(early):
            return early, None
        case [float(early), float(late)] if -np.inf < early < late < np.inf:
            return early, late
    raise ParameterError(f"window should be (from, to) in ms, such as (0, 500) (got {window})")


def event_table(events: Mapping[str, npt.ArrayLike] | pd.DataFrame) -> pd.DataFrame:
    """Return one row a trial and one column an event. A single number serves every trial."""
    times: dict[Any, np.ndarray] = {
        name: np.atleast_1d(in_ms(values, f"event {name!r}")) for name, values in events.items()
    }
    sizes = {name: len(values) for name, values in times.items()}
    if not times or len(set(sizes.values()) - {1}) > 1 or 0 in sizes.values():
        raise ParameterError(f"events should each have one time for each trial (got {sizes})")
    table = pd.DataFrame(dict(zip(times, np.broadcast_arrays(*times.values()), strict=True)))
    for name in table.columns[np.isinf(table.to_numpy()).any(axis=0)]:
        raise ParameterError(f"event {name!r} has an infinite time; give NaN where it is absent")
    return table


def in_ms(times: Any, what: str) -> np.ndarray:
    """Return numbers of ms, or Brian2's or Neo's quantities, as floats."""
    values = np.asarray(times.rescale("ms") if hasattr(times, "rescale") else in_unit(times, "ms"))
    if values.dtype.kind not in "iuf" or values.ndim > 1:
        raise ParameterError(f"{what} should be a row of numbers in ms (got {times!r:.60})")
    return values.astype(float, copy=False)


def with_start_and_end(events: pd.DataFrame, duration: float) -> pd.DataFrame:
    """Unless told otherwise, a trial starts at its first event and ends as the next one starts."""
    starts = (events[START] if START in events else events.min(axis=1)).to_numpy()
    in_order = np.sort(starts[~np.isnan(starts)])
    following = np.append(in_order, duration)[np.searchsorted(in_order, starts, "right")]
    own = events.drop(columns=[START, END], errors="ignore")
    return pd.DataFrame({START: starts, **dict(own.items()), END: events.get(END, following)})


def events_of(result: xr.Dataset) -> pd.DataFrame:
    """Return the start of each trial of a circuit's run, and the events that the circuit names."""
    named = {}
    if "event_time" in result and "event" in result["event_time"].dims:
        names, times = map(str, result["event"].values), result["event_time"].values
        named = dict(zip(names, times.T, strict=True))
    return event_table({START: result["trial_time"].values} | named)


def duration_of(result: xr.Dataset) -> float:
    """Return when a circuit's run ended. A file without `duration` tells only if it has traces."""
    if "duration" in result.attrs:
        return float(result.attrs["duration"])
    if "time" in result.dims:
        return float(2 * result["time"][-1] - result["time"][-2])
    end = last_start = float(result["trial_time"].max())
    if "spike_time" in result:
        end = np.floor(result["spike_time"].values.max(initial=0)) + 1
        warnings.warn(
            "this result does not say when its run ended, so the last trial ends at the last "
            "spike and rates may be too high; if you know, set attrs['duration'] in ms",
            LeakyBayesWarning,
            stacklevel=3,
        )
    return end if end > last_start else last_start + DEFAULT_ONSET_SPACING
