"""What the cells do in a trial, at a few intervals."""

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib import colormaps
from matplotlib.axes import Axes

from leakybayes.circuits.timing.base import ScalarCircuit
from leakybayes.validation import plots
from leakybayes.validation.report import Figure
from leakybayes.validation.suites.bench import FAST_ENGINE, Bench, Blocks, Topic
from leakybayes.validation.suites.circuits.timing.runs import both_levels
from leakybayes.validation.suites.circuits.timing.scalar import design_for

REPEATS = 4


def _illustrate(bench: Bench) -> Blocks:
    intervals = list(design_for(bench))
    # Each trial is a block of its own, so none is biased by what another taught.
    trials = pd.DataFrame({"stimulus": np.repeat(intervals, REPEATS)}).rename_axis("block")
    model = bench.model.with_prior(None).carrying_over(False)
    record = ("activity", "ramp", *["spikes"] * bench.spiking)
    run = bench.on(model).run(trials, bench.options.seed, record=record).dataset

    figure, rows = plots.new_figure(1 + bench.spiking, 2, squeeze=False, sharex="col")
    colours = colormaps["viridis"](np.linspace(0, 0.85, len(intervals))).repeat(REPEATS, axis=0)
    _draw_traces(rows[-1, 0], rows[-1, 1], run, colours)
    caption = "The measuring cells' summed activity from Ready to Set, and the ramp from Set to Go."
    if bench.spiking:
        _draw_rasters(rows[0, 0], rows[0, 1], run, colours)
        caption = (
            "(a) Latches switch on and stay on; one trial at each interval, slowest cells on top. "
            "(b) All the pacers' spikes, a row for each trial: the same number at every interval, "
            f"spread more thinly. (c, d) {caption}"
        )
    plots.letter_panels(figure)
    spiking = (
        "The cells that measure (latches) and those that drive the ramp (pacers) are noisy leaky "
        "integrate-and-fire cells. The rest are rate units. "
    )
    text = (
        f"{spiking if bench.spiking else ''}From Ready, activity grows as the logarithm of "
        "time. A layer of units reads it through synapses that hold what was learned, and sets the "
        "speed of a ramp that starts at Set. Go is the ramp's threshold crossing."
    )
    return [text, Figure("timing-activity", figure, caption)]


def _phases(run: xr.Dataset) -> np.ndarray:
    """Return each trial's times of Ready, Set and Go, in ms."""
    durations = [run[name].values for name in ("trial_time", "stimulus", "response")]
    return np.nan_to_num(np.column_stack(durations)).cumsum(axis=1)


def _draw_traces(measuring: Axes, producing: Axes, run: xr.Dataset, colours: np.ndarray) -> None:
    for row, (ready, set_time, go) in enumerate(_phases(run)):
        name = f"{set_time - ready:,.0f} ms" if row % REPEATS == 0 else None
        activity = run["activity"].sel(time=slice(ready, set_time))
        ramp = run["ramp"].sel(time=slice(set_time, go))[:-1]
        measuring.plot(activity["time"] - ready, activity, color=colours[row], lw=0.8, label=name)
        producing.plot(ramp["time"] - set_time, ramp, color=colours[row], lw=0.8)
    plots.reference_line(producing, 1)
    plots.label(measuring, "Time from Ready (ms)", "Activity")
    plots.label(producing, "Time from Set (ms)", "Ramp")


def _draw_rasters(latches: Axes, pacers: Axes, run: xr.Dataset, colours: np.ndarray) -> None:
    times, neurons = run["spike_time"].values, run["spike_neuron"].values
    is_latch = run["neuron_group"].values == "latches"
    for row, (ready, set_time, go) in enumerate(_phases(run)):
        paced = ~is_latch[neurons] & (set_time < times) & (times <= go)
        pacers.plot(
            times[paced] - set_time,
            np.full(paced.sum(), row + 1),
            "|",
            color=colours[row],
            ms=5,
            mew=0.6,
            rasterized=True,
        )
        if row % REPEATS == 0:
            own = is_latch[neurons] & (ready < times) & (times <= set_time) & (neurons % 4 == 0)
            plots.raster(
                latches,
                times[own] - ready,
                row / REPEATS + neurons[own] / is_latch.sum(),
                colours[row],
            )
    names = [f"{interval:,.0f}" for interval in run["stimulus"].values[::REPEATS]]
    latches.set_yticks(np.arange(len(names)) + 0.3, names)
    pacers.set_yticks(REPEATS * np.arange(len(names)) + (REPEATS + 1) / 2, names)
    plots.label(latches, "", "Interval (ms); 1 cell in 4")
    plots.label(pacers, "", "Interval (ms)")


TOPIC = Topic(
    "Timing: inside a trial",
    ScalarCircuit,
    [],
    _illustrate,
    [FAST_ENGINE],
    lambda o: both_levels(o)[1:],
)
