"""Heat maps and marginal plots of a sweep, whole or partial, with the analytic optimum marked."""

import itertools
import json
import math
import textwrap
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.axis import XAxis, YAxis
from matplotlib.collections import QuadMesh
from matplotlib.colors import LogNorm
from matplotlib.ticker import MaxNLocator

from leakybayes.errors import ParameterError
from leakybayes.parameters import unknown_name
from leakybayes.validation import plots
from leakybayes.validation.sweeps.curve_plots import plot_curves
from leakybayes.validation.sweeps.results import is_curve, is_faulty, swept_names

MAX_HEAT_MAPS = 3
PANELS_IN_A_ROW = 3
#: Only a grid with fewer values than this gets a marker on each.
FEW_VALUES = 30
#: A metric whose values span more than this ratio is drawn on a logarithmic scale.
LOGARITHMIC_ABOVE = 8


def plot_sweep(result: xr.Dataset, variable: str | None = None) -> plots.StyledFigure:
    """Draw a metric, by default the first: a marginal plot for each parameter, and heat maps."""
    metrics = [str(name) for name in result.data_vars if name != "status"]
    metric = metrics[0] if variable is None else variable
    if metric not in metrics:
        raise ParameterError(unknown_name("metric", metric, metrics))
    if result[metric].isnull().all():
        raise ParameterError(f"no cell has a value of {metric} to draw yet")
    if is_curve(result, metric):
        return plot_curves(result, metric)
    names = swept_names(result) or ["repeat"]
    pairs = [
        pair
        for pair in itertools.combinations(names, 2)
        if _on_grid(result, pair[0]) == _on_grid(result, pair[1])
    ]
    marked = set(_optimum(result, metric))
    pairs = pairs if len(pairs) <= MAX_HEAT_MAPS else [p for p in pairs if set(p) == marked]
    count = len(pairs) + len(names)
    columns = 2 if count == 4 or len(pairs) > 1 else min(count, PANELS_IN_A_ROW)
    figure, grid = plots.new_figure(math.ceil(count / columns), columns, height=3.1, squeeze=False)
    panels = iter(grid.flat)
    for pair in pairs:
        draw_heat_map(next(panels), result, metric, *pair)
    for name in names:
        draw_marginal(next(panels), result, metric, name)
    for unused in panels:
        unused.remove()
    _gather_legends(figure)
    return figure


def draw_marginal(axes: Axes, result: xr.Dataset, metric: str, name: str) -> None:
    """Draw a metric along one parameter: each cell as a dot, and the best of them as a line.

    A lone parameter's line is its mean over repeats, with the standard error.
    """
    cells, others = _cells(result, metric, [name])
    x = _positions(axes.xaxis, result, name, cells[name])
    if not _on_grid(result, name):
        axes.plot(x, cells["mean"], ".", ms=4, mew=0, alpha=0.7, rasterized=True)
    else:
        chosen = _summarised(cells.assign(x=x), ["x"], result[metric]).reset_index()
        if others:
            axes.plot(x, cells["mean"], ".", color=plots.GREY, ms=3, mew=0, rasterized=True)
        style: dict[str, Any] = {"marker": "o" if len(chosen) < FEW_VALUES else "", "ms": 4}
        style |= {"ls": "-" if _numeric(result, name) else ""}
        axes.set_title(_summary_words(result[metric], others))
        (line,) = axes.plot(chosen["x"], chosen["mean"], **style)
        axes.errorbar(chosen["x"], chosen["mean"], chosen["sem"], ls="", color=line.get_color())
    if _spread(cells["mean"]):
        axes.set_yscale("log")
    _cross_out(axes, x[cells["faulty"]], cells["mean"][cells["faulty"]])
    if name in (optimum := _optimum_inside(result, metric)):
        axes.axvline(optimum[name], color=plots.COLOURS[1], ls="--", lw=1, label="analytic optimum")
    _keep_to_samples(axes.xaxis, result, name)
    plots.label(axes, _title(result[name]), _title(result[metric]), axes.get_title())


def draw_heat_map(axes: Axes, result: xr.Dataset, metric: str, x: str, y: str) -> None:
    """Draw a metric's mean over repeats against two parameters, at its best over any others."""
    cells, others = _cells(result, metric, [x, y])
    across, up = (
        _positions(axis, result, name, cells[name])
        for axis, name in ((axes.xaxis, x), (axes.yaxis, y))
    )
    chosen = _summarised(cells.assign(x=across, y=up), ["y", "x"], result[metric])
    norm = LogNorm() if _spread(chosen["mean"]) else None
    up, across = (chosen.index.get_level_values(name).to_numpy() for name in "yx")
    if _on_grid(result, x) and _on_grid(result, y):
        table = chosen["mean"].unstack()
        edges = _edges(table.columns, axes.get_xscale()), _edges(table.index, axes.get_yscale())
        drawn: Any = axes.pcolormesh(*edges, table, norm=norm, rasterized=True)
    else:
        drawn = axes.scatter(across, up, c=chosen["mean"], s=14, lw=0, norm=norm, rasterized=True)
    axes.figure.colorbar(drawn, ax=axes, label=_title(result[metric]))
    _cross_out(axes, across[chosen["faulty"]], up[chosen["faulty"]])
    optimum = _optimum_inside(result, metric)
    if {x, y} <= optimum.keys():
        star: dict[str, Any] = {"ms": 12, "mfc": plots.COLOURS[1], "mec": "white", "mew": 0.8}
        axes.plot(optimum[x], optimum[y], "*", label="analytic optimum", **star)
    _keep_to_samples(axes.xaxis, result, x)
    _keep_to_samples(axes.yaxis, result, y)
    axes.set(xlabel=_title(result[x]), ylabel=_title(result[y]))
    axes.set_title(_summary_words(result[metric], others))
    if axes.get_legend_handles_labels()[0]:
        axes.legend(fontsize="small", loc="upper right")


def _gather_legends(figure: plots.StyledFigure) -> None:
    """Replace the panels' legends, which cover cells, with one below them."""
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        if legend := axes.get_legend():
            legend.remove()
            for handle, name in zip(*axes.get_legend_handles_labels(), strict=True):
                entries[name] = (*entries.get(name, ())[:1], handle)
    if entries:
        figure.legend(entries.values(), entries, loc="outside lower center", ncols=3, frameon=False)


def _cells(result: xr.Dataset, metric: str, shown: list[str]) -> tuple[pd.DataFrame, list[str]]:
    """Return the cells, and the parameters besides those `shown` in which they differ."""
    names = swept_names(result)
    for name in shown:
        if name not in (*names, "repeat"):
            raise ParameterError(unknown_name("swept parameter", name, names))
    values = result[metric].where(np.isfinite(result[metric]))
    over = [dim for dim in values.dims if dim == "repeat" and dim not in shown]
    mean, count = values.mean(over), values.count(over)
    squares = ((values - mean) ** 2).sum(over)
    table = xr.Dataset(
        {
            "mean": mean,
            "sem": np.sqrt(squares / (count * (count - 1)).where(count > 1)),
            "faulty": is_faulty(result).any(over) & mean.notnull(),
        }
    )
    dims = {result[name].dims for name in shown}
    return table.to_dataframe().reset_index(), [n for n in names if result[n].dims not in dims]


def _summarised(cells: pd.DataFrame, by: list[str], metric: xr.DataArray) -> pd.DataFrame:
    """Keep the best cell at each position or, for a metric with no better end, their mean.

    A faulty cell counts only at a position that has no sound one.
    """
    sound = cells["mean"].notna() & ~cells["faulty"]
    cells = cells[sound | ~sound.groupby([cells[name] for name in by]).transform("any")]
    best = metric.attrs.get("best")
    if best is None and cells.duplicated(by).any():
        return cells.groupby(by).agg({"mean": "mean", "faulty": "any"}).assign(sem=np.nan)
    ranked = cells.sort_values("mean", ascending=best == "least")
    return ranked.drop_duplicates(by).set_index(by).sort_index()


def _summary_words(metric: xr.DataArray, others: list[str]) -> str:
    over = others[0] if len(others) == 1 else "the other parameters"
    return f"{metric.attrs.get('best', 'mean')} over {over}" if others else ""


def _positions(axis: XAxis | YAxis, result: xr.Dataset, name: str, values: pd.Series) -> np.ndarray:
    """Set up an axis for a parameter, and return where on it these values lie."""
    levels = result[name].values
    if not _numeric(result, name):
        slanted = axis.axis_name == "x" and sum(map(len, map(str, levels))) > 20
        style: dict[str, Any] = {"rotation": 25, "ha": "right"} if slanted else {}
        axis.set_ticks(
            range(len(levels)), [textwrap.fill(str(level), 24) for level in levels], **style
        )
        return pd.Index(levels).get_indexer(pd.Index(values))
    if _logarithmic(np.sort(levels)):
        axis.axes.set(**{f"{axis.axis_name}scale": "log"})
    elif levels.dtype.kind == "i":
        axis.set_major_locator(MaxNLocator("auto", integer=True))
    return values.to_numpy()


def _keep_to_samples(axis: XAxis | YAxis, result: xr.Dataset, name: str) -> None:
    """End a numeric axis at the outermost values tried, with the markers there drawn whole."""
    levels, axes = result[name].values, axis.axes
    if _numeric(result, name) and np.ptp(levels):
        axes.set(**{f"{axis.axis_name}lim": (levels.min(), levels.max())})
        for drawn in (*axes.lines, *axes.collections):
            drawn.set(clip_on=isinstance(drawn, QuadMesh), in_layout=False)


def _spread(values: pd.Series) -> bool:
    return 0 < LOGARITHMIC_ABOVE * values.min() < values.max() < 1e6 * values.min()


def _logarithmic(levels: np.ndarray) -> bool:
    """Whether sorted values lie more evenly on a logarithmic axis."""
    if len(levels) < 3 or levels[0] <= 0 or levels[-1] < 4 * levels[0]:
        return False
    even = np.linspace(0, 1, len(levels))
    straight, bent = (
        np.abs((v - v[0]) / np.ptp(v) - even).mean() for v in (levels, np.log(levels))
    )
    return bent < straight


def _edges(centres: pd.Index, scale: str) -> np.ndarray:
    if scale == "log":
        return np.exp(_edges(pd.Index(np.log(centres)), "linear"))
    padded = np.pad(centres.to_numpy(float), 1, "reflect", reflect_type="odd")
    return (padded[1:] + padded[:-1]) / 2


def _cross_out(axes: Axes, x: npt.ArrayLike, y: npt.ArrayLike) -> None:
    if count := np.size(x):
        size = 4 if count < 200 else 1.5
        axes.plot(x, y, "x", color=plots.BLACK, ms=size, mew=0.6, label="fault", rasterized=True)


def _optimum(result: xr.Dataset, metric: str) -> dict[str, float]:
    return json.loads(result[metric].attrs.get("optimum", "{}"))


def _optimum_inside(result: xr.Dataset, metric: str) -> dict[str, float]:
    return {
        name: value
        for name, value in _optimum(result, metric).items()
        if name in swept_names(result) and result[name].min() <= value <= result[name].max()
    }


def _on_grid(result: xr.Dataset, name: str) -> bool:
    return name in result.dims


def _numeric(result: xr.Dataset, name: str) -> bool:
    return result[name].dtype.kind in "iuf"


def _title(values: xr.DataArray) -> str:
    name, unit = values.attrs.get("long_name", values.name), values.attrs.get("units")
    return f"{name} ({unit})" if unit else str(name)
