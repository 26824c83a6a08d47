"""Figures S5b-d and S3c."""

from collections.abc import Iterable, Sequence

from matplotlib.artist import Artist
from matplotlib.axes import Axes

from leakybayes.observers.timing import MagnitudeObserver
from leakybayes.validation import plots
from leakybayes.validation.plots.style import StyledFigure
from leakybayes.validation.suites.rl import runs
from leakybayes.validation.suites.rl.runs import AgentRun, Panels
from leakybayes.validation.switch.plots import draw_time_course

#: The colours span this much reward below the best, so that the ridge of Q shows.
VALUE_DEPTH = 10
COLOURS = dict(zip([*runs.SCHEDULES, *runs.KEPT], plots.COLOURS, strict=True)) | {
    runs.FROZEN: plots.GREY,
    "People": plots.BLACK,
    "Timing circuit": plots.COLOURS[0],
}


def policies(agents: Sequence[AgentRun], observer: MagnitudeObserver) -> StyledFigure:
    """Draw each trained policy over its action values."""
    figure, axes = plots.new_figure(1, len(agents), squeeze=False)
    for ax, run in zip(axes.flat, agents, strict=True):
        limits = {"vmin": 100 - VALUE_DEPTH, "vmax": 100, "cmap": "Blues"}
        plots.heat_map(ax, runs.MEASUREMENTS, runs.ESTIMATES, run.values, "Q", **limits)
        ax.plot(runs.MEASUREMENTS, run.policy, color=plots.COLOURS[1], label="Agent")
        ideal = observer.policy(runs.MEASUREMENTS)
        ax.plot(runs.MEASUREMENTS, ideal, color=plots.BLACK, label="Ideal")
        for edge in observer.measurement_range(0.95):
            ax.axvline(edge, color=plots.GREY, lw=0.8, ls=":")
        ax.set_ylim(runs.ESTIMATES[[0, -1]])
        plots.label(ax, "Measurement (ms)", "Estimate (ms)", run.name)
    _one_legend(figure, axes.flat)
    plots.letter_panels(figure)
    return figure


def time_courses(panels: Panels, column: str, name: str) -> StyledFigure:
    """Draw one score around the switch, a panel for each kind of learner."""
    columns = min(2, len(panels))
    figure, axes = plots.new_figure(-(-len(panels) // columns), columns, squeeze=False)
    for ax, (title, learners) in zip(axes.flat, panels.items(), strict=True):
        for learner, scores in learners.items():
            span = (-50, runs.AFTER)
            draw_time_course(ax, scores, column, span=span, color=COLOURS[learner], label=learner)
        plots.reference_line(ax, 0)
        plots.label(ax, "Trial from the switch", name, title)
    _one_legend(figure, axes.flat[1:])
    plots.letter_panels(figure)
    return figure


def _one_legend(figure: StyledFigure, panels: Iterable[Axes]) -> None:
    """Move these panels' legends under the figure."""
    lines: dict[str, Artist] = {}
    for ax in panels:
        lines |= {name: line for line, name in zip(*ax.get_legend_handles_labels(), strict=True)}
        ax.legend().remove()
    figure.legend(lines.values(), lines, loc="outside lower center", ncols=4, frameon=False)
