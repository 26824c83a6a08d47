"""Scores averaged over trials, and then over switches."""

import itertools
from collections.abc import Sequence

import numpy as np
import pandas as pd

from leakybayes.errors import ParameterError
from leakybayes.parameters import unknown_name

SWITCH = ["subject", "session", "direction"]
EDGES = (0, 25, 50, 100, 200, 300, 450)
#: The trials before the switch that each session is measured from.
BASELINE = 100


def by_switch(
    scores: pd.DataFrame, column: str, start: int, stop: int, *, baseline: int = BASELINE
) -> pd.Series:
    """Return each switch's mean of a column over ``start <= trial_from_switch < stop``.

    The mean of the last `baseline` trials before the switch is subtracted; 0 subtracts nothing.
    """
    if column not in scores:
        raise ParameterError(unknown_name("score", column, scores.columns))
    within = scores[scores["trial_from_switch"].between(start, stop - 1)]
    means = within.groupby(SWITCH, sort=False)[column].mean()
    return (
        means - by_switch(scores, column, -baseline, 0, baseline=0) if baseline else means
    ).dropna()


def time_course(
    scores: pd.DataFrame, column: str, edges: Sequence[int] = EDGES, *, baseline: int = BASELINE
) -> pd.DataFrame:
    """Return `start`, `stop`, `mean`, `sem` and `switches` for each bin of `by_switch`."""
    rows = []
    for start, stop in itertools.pairwise(edges):
        means = by_switch(scores, column, start, stop, baseline=baseline)
        rows.append((start, stop, means.mean(), means.sem(), len(means)))
    return pd.DataFrame(rows, columns=["start", "stop", "mean", "sem", "switches"])


def smoothed(
    scores: pd.DataFrame, column: str, window: int = 25, *, baseline: int = BASELINE
) -> pd.DataFrame:
    """Return running means with a row for each `trial_from_switch` and a column for each switch.

    A window never reaches across the switch, so nothing leaks back before it.
    """
    table = scores.pivot(index="trial_from_switch", columns=SWITCH, values=column)
    table = table.reindex(np.arange(table.index.min(), table.index.max() + 1))
    if baseline:
        table -= table.loc[-baseline:-1].mean()
    sides = (table.loc[:-1], table.loc[0:])
    return pd.concat(side.rolling(window, center=True, min_periods=1).mean() for side in sides)
