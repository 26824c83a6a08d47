"""Rasters and traces of a circuit's run."""

import math

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from leakybayes.validation.plots.drawing import label, raster
from leakybayes.validation.plots.style import COLOURS, GREY

MAX_CELLS_TRACED, MAX_RASTER_ROWS = 3, 130

Window = tuple[float, float]


def trace_names(run: xr.Dataset) -> list[str]:
    """Return the names of the recorded traces."""
    return [str(name) for name, values in run.data_vars.items() if "time" in values.dims]


def time_window(run: xr.Dataset, trials: slice) -> Window:
    """Return the times (ms) from the first of these trials to the start of the next one."""
    starts = run["trial_time"].values
    later = starts[starts > starts[trials].max()]
    recorded = [run[name].values.max(initial=0) for name in ("time", "spike_time") if name in run]
    return starts[trials].min(), later.min() if later.size else max(starts.max() + 1, *recorded)


def draw_spikes(axes: Axes, run: xr.Dataset, window: Window) -> None:
    """Draw a raster with a colour for each group, and cells that fire alike side by side.

    Of a large network it shows every nth cell, so that single spikes stay visible.
    """
    times, neurons = run["spike_time"].values, run["spike_neuron"].values
    inside = (times >= window[0]) & (times < window[1])
    times, neurons = times[inside], neurons[inside]
    names, firsts, groups = np.unique(run["neuron_group"], return_index=True, return_inverse=True)
    order = np.lexsort((_main_pattern(times, neurons, groups.size, window), firsts[groups]))
    rows, every = np.argsort(order)[neurons], math.ceil(groups.size / MAX_RASTER_ROWS)
    for place, group in enumerate(np.argsort(firsts)):
        colour = COLOURS[place % len(COLOURS)]
        own = (groups[neurons] == group) & (rows % every == 0)
        raster(axes, times[own] / 1000, rows[own], colour)
        axes.plot([], [], "s", color=colour, label=names[group])
    axes.set_ylim(-0.5, groups.size - 0.5)
    _mark_trials(axes, run, window)
    label(
        axes,
        "Time (s)",
        f"Neuron (sorted; 1 in {every} shown)" if every > 1 else "Neuron (sorted)",
        above=True,
    )


def draw_trace(axes: Axes, run: xr.Dataset, window: Window, name: str) -> None:
    """Draw one recorded variable; of a group's, a few cells spread through it."""
    trace = run[name].sel(time=slice(*window))
    values = trace.values.reshape(trace.sizes["time"], -1)
    cells = np.unique(np.linspace(0, values.shape[1] - 1, MAX_CELLS_TRACED).astype(int))
    axes.plot(trace["time"].values / 1000, values[:, cells], lw=0.8)
    _mark_trials(axes, run, window)
    label(axes, "Time (s)", name)


def _main_pattern(times: np.ndarray, neurons: np.ndarray, count: int, window: Window) -> np.ndarray:
    """Return each neuron's loading on the first principal component of the spike counts."""
    counts = np.histogram2d(neurons, times, (count, 50), [(0, count), window])[0]
    counts -= counts.mean(axis=1, keepdims=True)
    return counts @ np.linalg.eigh(counts.T @ counts).eigenvectors[:, -1]


def _mark_trials(axes: Axes, run: xr.Dataset, window: Window) -> None:
    starts = run["trial_time"].values
    starts = starts[(starts >= window[0]) & (starts < window[1])]
    axes.vlines(starts / 1000, 0, 1, GREY, lw=0.5, transform=axes.get_xaxis_transform(), zorder=0)
    axes.set_xlim(window[0] / 1000, window[1] / 1000)
