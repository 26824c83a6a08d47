"""The plot of a metric that is a labelled array."""

import math

import matplotlib
import numpy as np
import xarray as xr

from leakybayes.validation import plots
from leakybayes.validation.sweeps.results import swept_names

MAX_LINES = 7
PANELS_IN_A_ROW = 2
FEW_POINTS = 30


def plot_curves(result: xr.Dataset, metric: str) -> plots.StyledFigure:
    """Draw a panel for each parameter, with a curve for each value: a mean over all the rest."""
    values = result[metric].where(np.isfinite(result[metric]))
    own = [dim for dim in values.dims if dim not in result["status"].dims]
    *further, along = sorted(own, key=lambda dim: values.sizes[dim])
    names = [*swept_names(result), *further] or ["repeat"]
    columns = min(len(names), PANELS_IN_A_ROW)
    figure, grid = plots.new_figure(math.ceil(len(names) / columns), columns, squeeze=False)
    x, unit = values[along].values, values.attrs.get("units")
    title = values.attrs.get("long_name", metric) + (f" ({unit})" if unit else "")
    for axes, name in zip(grid.flat, names, strict=False):
        curves = _curves(values, str(name), str(along))
        colours = matplotlib.colormaps["viridis"](np.linspace(0, 0.9, len(curves)))
        for (label, curve), colour in zip(curves.items(), colours, strict=True):
            axes.plot(x, curve, "o-" if len(x) < FEW_POINTS else "-", ms=3, c=colour, label=label)
        axes.set(xlabel=along, ylabel=title)
        axes.legend(title=name, fontsize="small", frameon=False, loc=(1.01, 0))
    for unused in grid.flat[len(names) :]:
        unused.remove()
    return figure


def _curves(values: xr.DataArray, name: str, along: str) -> dict[str, xr.DataArray]:
    """Return a mean for some values of a parameter on a grid, or for bands of a sampled one."""
    (dim,) = values[name].dims or (None,)
    if dim is None:
        return {str(values[name].item()): values}
    numeric = values[name].dtype.kind in "iuf"
    values = values.sortby(name) if numeric else values
    count = min(values.sizes[dim], MAX_LINES)
    if dim == name:
        bands = list(np.linspace(0, values.sizes[dim] - 1, count).round().astype(int)[:, None])
    else:
        bands = np.array_split(np.arange(values.sizes[dim]), count)
    curves = {}
    for band in (values.isel({dim: positions}) for positions in bands):
        ends = dict.fromkeys(f"{v:.4g}" if numeric else str(v) for v in band[name].values[[0, -1]])
        curves[" to ".join(ends)] = band.mean([other for other in band.dims if other != along])
    return curves
