"""Figures of one simulation: its answers, and its spikes and traces if they were recorded."""

import json
from collections.abc import Callable
from functools import partial
from itertools import islice

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes

from leakybayes.errors import ParameterError, UnsupportedError
from leakybayes.validation.plots.drawing import identity_line, label, reference_line
from leakybayes.validation.plots.recordings import draw_spikes, draw_trace, time_window, trace_names
from leakybayes.validation.plots.style import BLACK, BLUE, GREY, VERMILION, StyledFigure, new_figure
from leakybayes.validation.references import formula_and_exact, predictions, rmse

SHOWN_TRIALS, RECORDED_TRIALS = 100, 10
MAX_POINTS, MAX_TRACES = 5000, 6


def plot_simulation(
    run: xr.Dataset, variable: str | None = None, trials: tuple[int, int] | None = None
) -> StyledFigure:
    """Draw a result of `simulate`; `plot` explains the arguments."""
    first, stop = trials or (0, SHOWN_TRIALS)
    if not 0 <= first < min(stop, run.sizes["trial"]):
        raise ParameterError(
            f"trials should be (first, stop) within 0 to {run.sizes['trial']} (got {trials})"
        )
    traces = trace_names(run)
    if variable is not None and variable not in traces:
        raise ParameterError(f"variable should be a recorded trace: {traces} (got {variable!r})")
    # The panels below the first row, each with its height in inches.
    below: list[tuple[Callable[[Axes], None], float]] = []
    if (
        "alpha" in run
        and "alpha" not in dict(json.loads(run.attrs["settings"])["columns"]).values()
    ):
        below.append((partial(draw_alpha, run=run), 2.2))
    varying = (name for name in traces if run[name].min() != run[name].max())
    if "spike_time" in run or traces:
        window = time_window(run, slice(*trials or (0, RECORDED_TRIALS)))
    if "spike_time" in run:
        below.append((partial(draw_spikes, run=run, window=window), 2.6))
    for name in [variable] if variable else islice(varying, MAX_TRACES):
        below.append((partial(draw_trace, run=run, window=window, name=name), 1.3))

    heights = [2.8, *(height for _, height in below)]
    figure, grid = new_figure(
        len(heights), 2, height=float(np.mean(heights)), squeeze=False,
        width_ratios=[2.4, 1], height_ratios=heights,
    )  # fmt: skip
    course, scatter = grid[0]
    if "prediction" in run:
        draw_predictions(course, scatter, run, slice(first, stop))
    elif "response" in run and "stimulus" in run:
        draw_responses(course, scatter, run, slice(*trials) if trials else slice(None))
    else:
        raise UnsupportedError("only a simulation with predictions or responses can be drawn")
    for (draw, _), (axes, unused) in zip(below, grid[1:], strict=True):
        place = axes.get_subplotspec()
        axes.set_subplotspec(place.get_gridspec()[place.rowspan.start, :])
        unused.remove()
        draw(axes)
    if run.attrs.get("status", "ok") != "ok":
        figure.suptitle(f"Fault: {run.attrs['status']}", wrap=True)
    return figure


def draw_predictions(
    course: Axes, scatter: Axes, run: xr.Dataset, shown: slice, *, exact: bool = True
) -> None:
    """Draw predictions over the `shown` trials, and against exact Bayes or else the formula."""
    model = json.loads(run.attrs["model"])
    predicted = run["prediction"].values
    category = 1 if predicted.shape[1] == 2 else 0
    numbers = np.arange(len(predicted))[shown]
    references = formula_and_exact(model)
    if references:
        observer = references[1 if exact else 0]
        wanted, name = predictions(observer, run), type(observer).__name__
        name, colour = (f"Exact ({name})", BLACK) if exact else (f"Formula ({name})", VERMILION)
        course.plot(numbers, wanted[shown, category], color=colour, lw=2.2, label=name)
        stride = max(1, predicted.size // MAX_POINTS)
        scatter.plot(
            wanted[::stride].ravel(), predicted[::stride].ravel(), ".", ms=2, rasterized=True
        )
        identity_line(scatter)
        label(scatter, name, model["type"], f"RMSE {rmse(predicted, wanted):.4f}")
    else:
        scatter.hist(predicted[:, category], bins=30, range=(0, 1))
        label(scatter, f"Probability of outcome {category}", "Trials")
    course.plot(numbers, predicted[shown, category], color=BLUE, lw=1.1, label=model["type"])
    seen = numbers[run["outcome"].values[shown].astype(float) == category]
    course.plot(
        seen, np.full(seen.size, 0.03), "|", color=GREY, label=f"Outcome {category}",
        transform=course.get_xaxis_transform(),
    )  # fmt: skip
    course.margins(x=0.01, y=0.15)
    label(course, "Trial", f"Probability of outcome {category}", above=True)


def draw_alpha(axes: Axes, run: xr.Dataset) -> None:
    """Draw a learnt α over all the trials, and the true one where the task gives it."""
    shown = np.arange(0, run.sizes["trial"], max(1, run.sizes["trial"] // MAX_POINTS))
    if "alpha_true" in run:
        axes.plot(shown, run["alpha_true"].values[shown], color=BLACK, label="True")
    axes.plot(shown, run["alpha"].values[shown], color=BLUE, lw=1, label="Learnt")
    axes.margins(x=0.01)
    label(axes, "Trial", "α", above=True)


def draw_responses(course: Axes, scatter: Axes, run: xr.Dataset, shown: slice) -> None:
    """Draw errors over the `shown` trials, and responses against stimuli with binned means."""
    table = pd.DataFrame({name: run[name].values for name in ("stimulus", "response")})
    table = table.astype(float).iloc[shown]
    unit = f" ({unit})" if (unit := run["response"].attrs.get("units")) else ""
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
