"""Figures of one simulation: its answers, and its spikes and traces if they were recorded."""

from collections.abc import Callable
from functools import partial, singledispatch
from itertools import islice

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes

from leakybayes.errors import ParameterError, UnsupportedError
from leakybayes.model import Model
from leakybayes.validation.measures import Run, rmse
from leakybayes.validation.plots.drawing import identity_line, label, reference_line
from leakybayes.validation.plots.recordings import draw_spikes, draw_trace, time_window, trace_names
from leakybayes.validation.plots.style import BLACK, BLUE, GREY, VERMILION, StyledFigure, new_figure

SHOWN_TRIALS, RECORDED_TRIALS = 100, 10
MAX_POINTS, MAX_TRACES = 5000, 6


def plot_simulation(
    result: xr.Dataset, variable: str | None = None, trials: tuple[int, int] | None = None
) -> StyledFigure:
    """Draw a result of `simulate`; `plot` explains the arguments."""
    first, stop = trials or (0, SHOWN_TRIALS)
    if not 0 <= first < min(stop, result.sizes["trial"]):
        raise ParameterError(
            f"trials should be (first, stop) within 0 to {result.sizes['trial']} (got {trials})"
        )
    traces = trace_names(result)
    if variable is not None and variable not in traces:
        raise ParameterError(f"variable should be a recorded trace: {traces} (got {variable!r})")
    run = Run.of(result)
    # The panels below the first row, each with its height in inches.
    below: list[tuple[Callable[[Axes], None], float]] = []
    if "alpha" in run.output.arrays:
        below.append((partial(draw_alpha, run=run), 2.2))
    varying = (name for name in traces if result[name].min() != result[name].max())
    if "spike_time" in result or traces:
        window = time_window(result, slice(*trials or (0, RECORDED_TRIALS)))
    if "spike_time" in result:
        below.append((partial(draw_spikes, run=result, window=window), 2.6))
    for name in [variable] if variable else islice(varying, MAX_TRACES):
        below.append((partial(draw_trace, run=result, window=window, name=name), 1.3))

    heights = [2.8, *(height for _, height in below)]
    figure, grid = new_figure(
        len(heights), 2, height=float(np.mean(heights)), squeeze=False,
        width_ratios=[2.4, 1], height_ratios=heights,
    )  # fmt: skip
    course, scatter = grid[0]
    draw_answers(run.model, run, course, scatter, slice(*trials) if trials else None)
    for (draw, _), (axes, unused) in zip(below, grid[1:], strict=True):
        place = axes.get_subplotspec()
        axes.set_subplotspec(place.get_gridspec()[place.rowspan.start, :])
        unused.remove()
        draw(axes)
    if result.attrs.get("status", "ok") != "ok":
        figure.suptitle(f"Fault: {result.attrs['status']}", wrap=True)
    return figure


@singledispatch
def draw_answers(model: Model, run: Run, course: Axes, scatter: Axes, shown: slice | None) -> None:
    """Fill a simulation's first two panels. ``draw_answers.register`` gives a class its own."""
    if "prediction" in run.output.arrays:
        draw_predictions(course, scatter, run, shown or slice(SHOWN_TRIALS), run.ideal)
    elif "response" in run.output.arrays and "stimulus" in run:
        draw_responses(course, scatter, run, shown or slice(None))
    else:
        draw_outputs(course, scatter, run, shown or slice(None))


def draw_outputs(course: Axes, spread: Axes, run: Run, shown: slice) -> None:
    """Draw the first output that has one number a trial, and its histogram."""
    output = run.output
    names = [
        n
        for n, v in output.arrays.items()
        if output.dims[n] == ("trial",) and v.dtype.kind in "biuf"
    ]
    if not names:
        raise UnsupportedError("this simulation has no output with one number for each trial")
    name = min(names, key=lambda name: name == "trial_time")
    values, title = run[name].astype(float), f"{name} ({output.units[name]})".removesuffix(" ()")
    course.plot(np.arange(values.size)[shown], values[shown], ".", rasterized=True)
    spread.hist(values[np.isfinite(values)], bins=20)
    label(course, "Trial", title)
    label(spread, title, "Trials")


def draw_predictions(
    course: Axes, scatter: Axes, run: Run, shown: slice, observer: Model | None
) -> None:
    """Draw predictions over the `shown` trials, and against an observer's if one is given."""
    predicted, own = run["prediction"], run.name
    category = 1 if predicted.shape[1] == 2 else 0
    numbers = np.arange(len(predicted))[shown]
    if observer is not None:
        wanted = run.beside(observer)["prediction"]
        role, colour = ("Exact", BLACK) if observer == run.ideal else ("Formula", VERMILION)
        name = f"{role} ({type(observer).__name__})"
        course.plot(numbers, wanted[shown, category], color=colour, lw=2.2, label=name)
        stride = max(1, predicted.size // MAX_POINTS)
        scatter.plot(
            wanted[::stride].ravel(), predicted[::stride].ravel(), ".", ms=2, rasterized=True
        )
        identity_line(scatter)
        label(scatter, name, own, f"RMSE {rmse(predicted, wanted):.4f}")
    else:
        scatter.hist(predicted[:, category], bins=30, range=(0, 1))
        label(scatter, f"Probability of outcome {category}", "Trials")
    course.plot(numbers, predicted[shown, category], color=BLUE, lw=1.1, label=own)
    seen = numbers[run["outcome"][shown].astype(float) == category]
    course.plot(
        seen, np.full(seen.size, 0.03), "|", color=GREY, label=f"Outcome {category}",
        transform=course.get_xaxis_transform(),
    )  # fmt: skip
    course.margins(x=0.01, y=0.15)
    label(course, "Trial", f"Probability of outcome {category}", above=True)


def draw_alpha(axes: Axes, run: Run) -> None:
    """Draw a learnt α over all the trials, and the true one where the task gives it."""
    shown = np.arange(0, len(run.trials), max(1, len(run.trials) // MAX_POINTS))
    if "alpha_true" in run:
        axes.plot(shown, run["alpha_true"][shown], color=BLACK, label="True")
    axes.plot(shown, run["alpha"][shown], color=BLUE, lw=1, label="Learnt")
    axes.margins(x=0.01)
    label(axes, "Trial", "α", above=True)


def draw_responses(course: Axes, scatter: Axes, run: Run, shown: slice) -> None:
    """Draw errors over the `shown` trials, and responses against stimuli with binned means."""
    table = pd.DataFrame({name: run[name] for name in ("stimulus", "response")})
    table = table.astype(float).iloc[shown]
    unit = f" ({unit})" if (unit := run.output.units["response"]) else ""
    error = table.response - table.stimulus
    dots = {"ms": 2, "color": GREY, "rasterized": True}
    stride, width = max(1, len(table) // MAX_POINTS), max(5, len(table) // 25)
    course.plot(error[::stride], ".", **dots)  # type: ignore[arg-type]
    smooth = error.rolling(width, center=True, min_periods=1).mean()
    course.plot(smooth[::stride], color=BLUE, label=f"Mean of {width} trials")
    reference_line(course, 0)
    label(course, "Trial", f"Response − stimulus{unit}", above=True)

    few = table.stimulus.nunique() <= 12
    bins = table.groupby(table.stimulus if few else pd.qcut(table.stimulus, 8, duplicates="drop"))
    scatter.plot(table.stimulus[::stride], table.response[::stride], ".", **dots)  # type: ignore[arg-type]
    scatter.errorbar(
        bins.stimulus.mean(), bins.response.mean(), bins.response.std(), fmt="o-", ms=3
    )
    identity_line(scatter)
    label(scatter, f"Stimulus{unit}", f"Response{unit}", "Mean ± SD")
