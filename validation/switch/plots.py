"""Time courses around a switch, drawn on given axes."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from leakybayes.validation import plots
from leakybayes.validation.switch.summaries import BASELINE, SWITCH, smoothed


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
    """Draw a score's running mean over switches, with its standard error, in a line's `style`."""
    curves = smoothed(scores, column, window, baseline=baseline).loc[span[0] : span[1]]
    # Once sessions have ended, the mean would jump with its membership.
    lengths = scores.groupby(SWITCH)["trial_from_switch"].max()
    curves = curves.loc[: lengths.quantile(0.1, interpolation="lower")]
    plots.mean_band(ax, curves.index, curves.T, **style)
    ax.axvline(-0.5, color=plots.GREY, lw=0.6, zorder=0)
