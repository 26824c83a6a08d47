"""Time courses around a switch, drawn on given axes."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from leakybayes.validation import plots
from leakybayes.validation.switch.summaries import BASELINE, smoothed


def draw_time_course(
    ax: Axes,
    scores: pd.DataFrame,
    column: str,
    *,
    window: int = 25,
    baseline: int = BASELINE,
    span: tuple[int, int] = (-100, 400),
    **style: Any,
) -> None:
    """Draw a score's running mean over switches, with its standard error; `style` goes to the line."""
    curves = smoothed(scores, column, window, baseline=baseline).loc[span[0] : span[1]]
    mean, sem = curves.mean(axis=1), curves.sem(axis=1).fillna(0)
    (line,) = ax.plot(mean.index, mean, **style)
    ax.fill_between(mean.index, mean - sem, mean + sem, color=line.get_color(), alpha=0.2, lw=0)
    ax.axvline(-0.5, color=plots.GREY, lw=0.6, zorder=0)
