"""The figure of a fit: every subject's estimates with their intervals."""

import math

import numpy as np
import xarray as xr

from leakybayes.errors import ParameterError
from leakybayes.validation import plots

MAX_NAMED = 16


def plot_fit(result: xr.Dataset) -> plots.StyledFigure:
    """Draw one panel for each parameter, with the subjects in the order of the result."""
    names = [str(name) for name, data in result.items() if f"{name}_low" in result and data.ndim]
    names = [name for name in names if result[name].notnull().any()]
    if not names:
        raise ParameterError("this fit has no free parameter to draw")
    table = result.to_dataframe().query("n_trials > 0")
    places = np.arange(1, len(table) + 1)
    figure, panels = panel_grid(len(names), columns=2 if len(names) in (2, 4) else 3)
    for axes, name in zip(panels, names, strict=True):
        axes.plot(places, table[name], "o", ms=3)
        # A very wide interval runs off the panel, so that it does not flatten the others.
        ends = table[[f"{name}_low", f"{name}_high"]].to_numpy().T
        if not np.isnan(ends).all():
            typical = np.nanmedian(np.abs(ends - table[name].to_numpy()), axis=1)
            axes.update_datalim(
                [(1, table[name].min() - 2 * typical[0]), (1, table[name].max() + 2 * typical[1])]
            )
        axes.set_ylim(axes.get_ylim())
        axes.vlines(places, *ends, lw=0.8, alpha=0.6)
        if len(table) <= MAX_NAMED and table.index.nlevels == 1:
            labels = [f"{label!s:.12}" for label in table.index]
            axes.set_xticks(places, labels, rotation=90 if len("".join(labels)) > 24 else 0)
        else:
            axes.set_xticks([])
        unit = result[name].attrs.get("units")
        plots.label(
            axes, ", ".join(map(str, table.index.names)), f"{name} ({unit})" if unit else name
        )
    return figure


def panel_grid(count: int, columns: int) -> tuple[plots.StyledFigure, list]:
    """Return a figure with `count` panels in rows of up to `columns`."""
    columns = min(count, columns)
    figure, grid = plots.new_figure(math.ceil(count / columns), columns, squeeze=False, height=2.6)
    for spare in grid.ravel()[count:]:
        spare.remove()
    return figure, list(grid.ravel()[:count])
