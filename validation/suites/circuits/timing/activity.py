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
from leakybayes.validation.suites.circuits.timing.runs import spiking_bench
from leakybayes.validation.suites.circuits.timing.scalar import design_for

REPEATS = 4
#: The raster shows about this many cells of each group, and this long (ms) before Ready.
ROWS, BASELINE = 24, 150.0

_SPIKING = (
    "Every stage spikes. From Ready, noise switches on one latch after another, so that their "
    "number grows as the logarithm of time, and counters report that number. The next layer weighs "
    "it by what has been learned, and each of its spikes is a sample of the interval. These set "
    "the rate of the pacers, which from Set switch on the cells of a ramp, leg by leg. Go is the "
    "spike of the last gate. The explorers that Ready happens to switch on make the response a "
    "little early or late, and the reward tells which was better."
)
_RATE = (
    "From Ready, activity grows as the logarithm of time. A layer of units reads it through "
    "synapses that hold what was learned, and sets the speed of a ramp that starts at Set. Go is "
    "the ramp's threshold crossing."
)


def _illustrate(bench: Bench) -> Blocks:
    intervals = list(design_for(bench))
    # Each trial is a block of its own, so none is biased by what another taught.
    trials = pd.DataFrame({"stimulus": np.repeat(intervals, REPEATS)}).rename_axis("block")
    model = bench.model.with_prior(None).carrying_over(False)
    record = ("activity", "ramp", *["spikes"] * bench.spiking)
    run = bench.on(model).run(trials, bench.options.seed, record=record).dataset

    figure, (measuring, producing) = plots.new_figure(1, 2)
    _draw_traces(measuring, producing, run)
    plots.letter_panels(figure)
    caption = "(a) The measuring cells' summed activity from Ready to Set. (b) The ramp, up to Go."
    traces = Figure("timing-activity", figure, caption)
    if not bench.spiking:
        return [_RATE, traces]
    figure, axes = plots.new_figure(width=10, height=5)
    _draw_raster(axes, run, len(trials) // 2)
    caption = "One trial of a circuit that has learned nothing yet; a sample of each group's cells."
    return [_SPIKING, Figure("timing-spikes", figure, caption), traces]


def _draw_traces(measuring: Axes, producing: Axes, run: xr.Dataset) -> None:
    shades = np.linspace(0, 0.85, run.sizes["trial"] // REPEATS).repeat(REPEATS)
    for row, (ready, set_time, go) in enumerate(run["event_time"].values):
        colour = colormaps["viridis"](shades[row])
        name = f"{set_time - ready:,.0f} ms" if row % REPEATS == 0 else None
        activity = run["activity"].sel(time=slice(ready, set_time))
        ramp = run["ramp"].sel(time=slice(set_time, np.fmax(go, set_time)))
        measuring.plot(activity["time"] - ready, activity, color=colour, lw=0.8, label=name)
        producing.plot(ramp["time"] - set_time, ramp, color=colour, lw=0.8)
    plots.reference_line(producing, 1)
    plots.label(measuring, "Time from Ready (ms)", "Activity")
    plots.label(producing, "Time from Set (ms)", "Ramp")


def _draw_raster(axes: Axes, run: xr.Dataset, trial: int) -> None:
    events = run["event_time"].isel(trial=trial).dropna("event")
    times = run["spike_time"].values - events.values[0]
    inside = (times >= -BASELINE) & (times <= np.ptp(events.values))
    times, neurons = times[inside], run["spike_neuron"].values[inside]
    names = pd.unique(run["neuron_group"].values)
    for place, name in enumerate(names):
        cells = np.flatnonzero(run["neuron_group"].values == name)
        own = np.isin(neurons, cells[:: max(1, round(cells.size / ROWS))])
        heights = place + 0.9 * (neurons[own] - cells[0]) / cells.size
        plots.raster(axes, times[own], heights, plots.COLOURS[place % len(plots.COLOURS)])
    axes.set_yticks(np.arange(len(names)) + 0.45, names)
    marks = events.values - events.values[0]
    axes.vlines(marks, -0.1, len(names), plots.GREY, lw=0.6, zorder=0)
    axes.secondary_xaxis("top").set_ticks(marks, [name.title() for name in events["event"].values])
    axes.set_ylim(-0.1, len(names))
    plots.label(axes, "Time from Ready (ms)", "")


TOPIC = Topic(
    "Timing: inside a trial",
    ScalarCircuit,
    [],
    _illustrate,
    [FAST_ENGINE],
    lambda options: [spiking_bench(options)],
)
