"""Small pieces that many figures share."""

import string
from typing import Any

import numpy as np
import numpy.typing as npt
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from leakybayes.validation.plots.style import BLACK, GREY


def label(axes: Axes, x: str, y: str, title: str = "", *, above: bool = False) -> None:
    """Name both axes, units in brackets, and add a legend if anything drawn has a label.

    `above` puts the legend in a row over the panel, for data that leave it no room.
    """
    axes.set(xlabel=x, ylabel=y)
    axes.set_title(title, fontsize="medium")
    row: dict[str, Any] = {"loc": "lower right", "bbox_to_anchor": (1, 0.98), "ncols": 6}
    if axes.get_legend_handles_labels()[0]:
        axes.legend(frameon=False, fontsize="small", **row if above else {})


def letter_panels(figure: Figure) -> None:
    """Letter the panels a, b, c, ..., passing over colour bars."""
    panels = [axes for axes in figure.axes if axes.get_label() != "<colorbar>"]
    for letter, axes in zip(string.ascii_lowercase, panels, strict=False):
        axes.set_title(letter, loc="left", fontweight="bold")


def mean_band(axes: Axes, x: npt.ArrayLike, samples: npt.ArrayLike, **line: Any) -> None:
    """Draw the mean of ``samples[repeat, x]`` in a band of one standard error, skipping NaN."""
    values = np.ma.masked_invalid(np.atleast_2d(np.asarray(samples, dtype=float)))
    mean = values.mean(axis=0).filled(np.nan)
    (drawn,) = axes.plot(x, mean, **line)
    if len(values) > 1:
        error = (values.std(axis=0, ddof=1) / np.ma.sqrt(values.count(axis=0))).filled(np.nan)
        axes.fill_between(x, mean - error, mean + error, color=drawn.get_color(), alpha=0.2, lw=0)


def identity_line(axes: Axes) -> None:
    """Draw y = x behind what is there, on equal ranges."""
    limits = (*axes.get_xlim(), *axes.get_ylim())
    span = (min(limits), max(limits))
    axes.plot(span, span, color=GREY, lw=0.8, zorder=0)
    axes.set(xlim=span, ylim=span)


def reference_line(axes: Axes, y: float, name: str | None = None) -> None:
    """Draw a dashed level, such as a threshold or a true value."""
    axes.axhline(y, color=GREY, lw=1, ls="--", zorder=0, label=name)


def heat_map(
    axes: Axes, x: npt.ArrayLike, y: npt.ArrayLike, values: npt.ArrayLike, name: str, **mesh: Any
) -> None:
    """Draw ``values[y, x]`` with a colour bar labelled `name`."""
    cells = axes.pcolormesh(x, y, values, shading="nearest", rasterized=True, **mesh)
    axes.figure.colorbar(cells, ax=axes, label=name)


def raster(axes: Axes, times: npt.ArrayLike, rows: npt.ArrayLike, colour: Any = BLACK) -> None:
    """Draw one dot a spike, as pixels so that vector files stay small."""
    axes.plot(times, rows, ".", color=colour, ms=1.6, mew=0, rasterized=True)
    axes.yaxis.set_major_locator(MaxNLocator("auto", integer=True))
