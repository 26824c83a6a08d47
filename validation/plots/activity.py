"""The figure of each analysis of spikes."""

import math

import matplotlib
import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from leakybayes.errors import UnsupportedError
from leakybayes.validation.plots.drawing import heat_map, identity_line, label, reference_line
from leakybayes.validation.plots.style import BLACK, COLOURS, StyledFigure, new_figure

MAX_NEURONS_DRAWN, MAX_LEGEND_ENTRIES = 6, 12
HISTOGRAM_BINS = 30


def plot_activity(result: xr.Dataset) -> StyledFigure:
    """Draw counts, a PSTH, statistics of neurons, trajectories or decoding."""
    if all(values.dims == ("neuron",) for values in result.data_vars.values()):
        return _statistics(result)
    draw = {"counts": _counts, "psth": _psth, "trajectories": _trajectories, "decoding": _decoding}
    analysis = result.attrs["analysis"]
    if analysis not in draw or "time" not in result.dims:
        raise UnsupportedError(f"this part of a result of {analysis} has no figure")
    single = [
        dim for dim in ("condition", "neuron") if dim in result.coords and not result[dim].ndim
    ]
    return draw[analysis](result.expand_dims(single))


def _statistics(result: xr.Dataset) -> StyledFigure:
    """A histogram of each statistic, with a colour for each group."""
    figure, (row,) = new_figure(1, len(result), squeeze=False)
    groups = result["group"].values
    names = list(dict.fromkeys(groups))
    for axes, (name, cells) in zip(row, result.items(), strict=True):
        known = cells.notnull().values
        values = cells.values[known]
        span = (0, max(1.05 * values.max(initial=0), 1.2))
        axes.hist(
            [values[groups[known] == group] for group in names],
            HISTOGRAM_BINS,
            range=span,
            stacked=True,
            color=_colours(len(names)),
            label=names if 1 < len(names) <= MAX_LEGEND_ENTRIES and axes is row[0] else None,
        )
        if name in ("cv2", "fano_factor"):
            axes.axvline(1, color=BLACK, lw=1, ls="--", label="Poisson")
        axes.yaxis.set_major_locator(MaxNLocator("auto", integer=True))
        median = (
            f"Median {np.median(values):.3g} {cells.attrs.get('units', '')}" if known.any() else ""
        )
        left_out = "" if known.all() else f"({np.sum(~known):,} too quiet)"
        label(axes, _title(cells), "Neurons", f"{median} {left_out}".strip())
    return figure


def _counts(result: xr.Dataset) -> StyledFigure:
    """The mean rate of each neuron, and of each trial, over time."""
    if "count" not in result or result["count"].ndim != 3:
        raise UnsupportedError("only counts over (trial, neuron, time) have a figure")
    figure, panels = new_figure(1, 2, height=3.4)
    rates, time = result["count"] * (1000 / result["bin_width"]).astype("f4"), result["time"]
    for axes, shown, over in zip(panels, ("neuron", "trial"), ("trial", "neuron"), strict=True):
        means = (rates.sum(over) / rates.count(over)).transpose(shown, "time")
        heat_map(axes, time, np.arange(len(means)), means, "Rate (Hz)")
        axes.yaxis.set_major_locator(MaxNLocator("auto", integer=True))
        label(axes, _title(time), shown.capitalize(), f"Mean over {over}s")
    return figure


def _psth(result: xr.Dataset) -> StyledFigure:
    """The neurons whose rates vary most beyond their noise, in bands of one standard error."""
    rate, error = (
        result[name].transpose("neuron", "condition", "time") for name in ("rate", "error")
    )
    weights, over = result["trials"], ("condition", "time")
    signal = rate.weighted(weights).var(over) - (error**2).weighted(weights).mean(over).fillna(0)
    shown = np.sort(np.argsort(-signal.values, kind="stable")[:MAX_NEURONS_DRAWN])
    rows, time = math.ceil(shown.size / 3), result["time"]
    figure, grid = new_figure(rows, math.ceil(shown.size / rows), squeeze=False)
    for axes, cell in zip(grid.flat, shown, strict=False):
        colours = _colours(result.sizes["condition"])
        for mean, band, colour in zip(rate[cell], error[cell], colours, strict=True):
            axes.plot(time, mean, color=colour)
            axes.fill_between(time, mean - band, mean + band, color=colour, alpha=0.2, lw=0)
        group = f" ({rate[cell]['group'].item()})".removesuffix(" ()")
        label(axes, _title(time), "Rate (Hz)", f"Neuron {rate['neuron'].values[cell]}{group}")
        axes.set_ylim(bottom=0)
    for unused in grid.flat[shown.size :]:
        unused.remove()
    if shown.size < len(rate):
        figure.suptitle(f"The {shown.size} most modulated of {len(rate):,} neurons", size="medium")
    _name_conditions(figure, grid.flat[0], result)
    return figure


def _trajectories(result: xr.Dataset) -> StyledFigure:
    """The plane of the first two components, and up to three components over time."""
    position, time = result["position"].transpose("condition", "component", "time"), result["time"]
    names = [
        f"PC {number} (√Hz), {share:.0%}"
        for number, share in zip(
            result["component"].values, result["explained"].values, strict=True
        )
    ][:3]
    figure, grid = new_figure(
        len(names), min(len(names), 2), height=4.2 / len(names), squeeze=False
    )
    for axes in grid[:, :-1].flat:
        axes.remove()
    plane = figure.add_subplot(grid[0, 1].get_gridspec()[:, 0]) if len(names) > 1 else None
    for path, colour in zip(position.values, _colours(len(position)), strict=True):
        for axes, course in zip(grid[:, -1], path, strict=False):
            axes.plot(time, course, color=colour)
        if plane:
            x, y = path[:2, ~np.isnan(path[0])]
            plane.plot(x, y, ".-", color=colour, ms=3, lw=1)
            plane.plot(x[:1], y[:1], "o", color=colour, mfc="white")
    for axes, name in zip(grid[:, -1], names, strict=True):
        label(axes, _title(time) if axes is grid[-1, -1] else "", name.replace(", ", "\n"))
    if plane:
        title = f"Participation ratio {result['dimensions'].item():.2f}; a ring marks the start"
        label(plane, names[0], names[1], title)
    _name_conditions(figure, grid[0, -1], result)
    return figure


def _decoding(result: xr.Dataset) -> StyledFigure:
    """The held-out score over time, and what was decoded in the best bin."""
    figure, (course, detail) = new_figure(1, 2, height=3.2)
    score, time, name = result["score"], result["time"], result["target"].attrs["long_name"]
    course.plot(time, score, ".-")
    reference_line(course, result["chance"].item(), "chance")
    course.set_ylim(top=1.02)
    label(course, _title(time), _title(score), f"Decoding {name}, {result.attrs['folds']} folds")
    best = result.isel(time=score.fillna(-np.inf).argmax("time")).dropna(
        "trial", subset=["decoded"]
    )
    truth, decoded = best["target"].values, best["decoded"].values
    if "label" in result.coords:
        places = np.arange(result.sizes["label"])
        table = np.histogram2d(decoded, truth, np.append(places, places.size) - 0.5)[0]
        shares = table / np.maximum(table.sum(axis=0), 1)
        heat_map(detail, places, places, shares, "Share of the class", vmin=0, vmax=1)
        detail.set_xticks(places, result["label"].values)
        detail.set_yticks(places, result["label"].values)
    else:
        detail.plot(truth, decoded, ".", ms=4, mew=0, rasterized=True)
        identity_line(detail)
    when = f"Best bin: {best['time'].item():.4g} {time.attrs.get('units', '')}"
    title = _title(result["target"])
    label(detail, title, f"Decoded {title}", when)
    return figure


def _name_conditions(figure: StyledFigure, axes: Axes, result: xr.Dataset) -> None:
    names = list(result["condition"].values)
    every = math.ceil(len(names) / MAX_LEGEND_ENTRIES)
    if len(names) > 1:
        columns = max(1, int(11 * figure.get_figwidth() / (8 + max(map(len, names)))))
        lines = list(axes.lines)[::every]
        figure.legend(
            lines, names[::every], loc="outside lower center", ncols=columns, frameon=False
        )


def _colours(count: int) -> list:
    """Return distinct colours for a few things, and an ordered scale for more."""
    if count <= len(COLOURS):
        return list(COLOURS[:count])
    return list(matplotlib.colormaps["viridis"](np.linspace(0, 0.9, count)))


def _title(values: xr.DataArray) -> str:
    name, unit = values.attrs.get("long_name", values.name), values.attrs.get("units")
    return f"{name} ({unit})" if unit else str(name)
