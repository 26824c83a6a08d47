"""The figures of a comparison and of a recovery."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from leakybayes.validation import plots
from leakybayes.validation.comparison.findings import by_person
from leakybayes.validation.fitting.plots import panel_grid

MAX_DOTS = 500


def colour_of(position: int) -> str:
    """Give a model the same colour in every figure."""
    return plots.COLOURS[position % len(plots.COLOURS)]


def plot_comparison(result: xr.Dataset) -> plots.StyledFigure:
    """Draw each subject's evidence against the best model's, and the group selection."""
    names, best = result["model"].values, result.attrs["best"]
    places, colours = np.arange(len(names)), [colour_of(i) for i in range(len(names))]
    evidence = by_person(result, "log_evidence")
    evidence = evidence - evidence[:, [list(names).index(best)]]
    figure, (left, right) = plots.new_figure(1, 2, height=1.3 + 0.4 * len(names), sharey=True)
    for place, gaps in enumerate(evidence.T):
        if names[place] != best:
            left.plot(
                gaps,
                place + np.linspace(-0.25, 0.25, gaps.size + 2)[1:-1],
                "o",
                ms=3,
                alpha=0.6,
                color=colours[place],
            )
    left.axvline(0, color=plots.GREY, lw=0.8, zorder=0)
    left.set_yticks(places, [short(name) for name in names])
    left.set_ylim(len(names) - 0.5, -0.5)
    plots.label(left, f"Log evidence − that of {short(best)} (nats)", "")
    right.barh(places, result["protected_exceedance"], 0.6, color=colours)
    right.plot(result["frequency"], places, "D", color=plots.BLACK, ms=4)
    right.set_xlim(0, 1)
    plots.label(right, "Protected exceedance (bars); frequency (diamonds)", "")
    plots.letter_panels(figure)
    return figure


def plot_confusion(result: xr.Dataset) -> plots.StyledFigure:
    """Draw how often each simulated model was selected, for one subject and for the group."""
    names = [short(name) for name in result["selected"].values]
    figure, panels = plots.new_figure(1, 2, height=1.8 + 0.35 * len(names))
    _draw_confusion(panels[0], result["confusion"].values, names, "For one subject")
    _draw_confusion(panels[1], result["group_confusion"].values, names, "For the group")
    plots.letter_panels(figure)
    return figure


def plot_recovery(result: xr.Dataset) -> plots.StyledFigure:
    """Draw recovered against true values, one panel for each parameter."""
    names = result["parameter"].values
    figure, panels = panel_grid(len(names), columns=2 if len(names) in (2, 4) else 3)
    for axes, name in zip(panels, names, strict=True):
        for position, model in enumerate(result["model"].values):
            cell = result[["true", "recovered"]].sel(model=model, parameter=name)
            true, recovered = (cell[part].values.ravel() for part in ("true", "recovered"))
            if not np.isnan(recovered).all():
                shown = slice(None, None, 1 + true.size // MAX_DOTS)
                style = {"color": colour_of(position), "ms": 2.5, "alpha": 0.6, "mew": 0}
                axes.plot(true[shown], recovered[shown], "o", **style)
        plots.identity_line(axes)
        plots.label(axes, f"True {name}", "Recovered")
    models = list(enumerate(result["model"].values))
    dots = [Line2D([], [], ls="", marker="o", ms=4, color=colour_of(i)) for i, _ in models]
    figure.legend(dots, [short(name) for _, name in models], loc="outside upper center", ncols=3)
    return figure


def short(name: str) -> str:
    """Cut a model's name to what a figure has room for."""
    return name if len(name) <= 28 else f"{name[:13]}…{name[-14:]}"


def _draw_confusion(axes: Axes, shares: np.ndarray, names: list[str], title: str) -> None:
    axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), share in np.ndenumerate(shares):
        colour = "white" if share > 0.55 else plots.BLACK
        axes.text(column + 0.5, row + 0.5, f"{share:.0%}", ha="center", va="center", color=colour)
    centres = np.arange(len(names)) + 0.5
    axes.set_xticks(centres, names, rotation=25, ha="right")
    axes.set_yticks(centres[: len(shares)], names[: len(shares)])
    axes.invert_yaxis()
    plots.label(axes, "Selected", "Simulated", title)
