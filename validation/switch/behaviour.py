"""Descriptions of raw responses: outliers, bias and variability."""

from typing import Literal

import numpy as np
import pandas as pd

from leakybayes.errors import ParameterError, TrialsError
from leakybayes.observers.timing import MagnitudeObserver
from leakybayes.parameters import unknown_name
from leakybayes.trials import Trials, TrialsLike

RELATIVE_SDS = 3.0
REGRESSION_MADS = 3.5


def outliers(trials: TrialsLike, rule: Literal["relative", "regression"]) -> np.ndarray:
    """Mark the rows that the paper would exclude, within each subject and session.

    ``"relative"`` (intervals): (response − stimulus)/stimulus is over 3 SDs from its mean.
    ``"regression"`` (rotations): the residual from a least-squares line exceeds 3.5 times the
    residuals' median absolute deviation. A missed response is not an outlier.

    >>> table = pd.DataFrame({"stimulus": [800] * 20, "response": [790, 810] * 9 + [800, 3000]})
    >>> np.flatnonzero(outliers(table, "relative"))
    array([19])
    """
    rules = {"relative": _relative, "regression": _regression}
    if rule not in rules:
        raise ParameterError(unknown_name("rule", rule, rules))
    trials = Trials.of(trials)
    stimuli, responses = trials.numbers("stimulus"), trials.numbers("response", missing_ok=True)
    if rule == "relative":
        trials.require(stimuli > 0, "stimulus", "an interval above 0 ms")
    marked, bounds = np.zeros(len(trials), dtype=bool), trials.bounds_of(["subject", "session"])
    for session in np.split(np.arange(len(trials)), bounds[1:-1]):
        rows = session[~np.isnan(responses[session])]
        if len(rows) > 2:
            marked[rows] = rules[rule](stimuli[rows], responses[rows])
    return marked if trials.given_positions is None else marked[np.argsort(trials.given_positions)]


def _relative(stimuli: np.ndarray, responses: np.ndarray) -> np.ndarray:
    errors = responses / stimuli - 1
    return np.abs(errors - errors.mean()) > RELATIVE_SDS * errors.std(ddof=1)


def _regression(stimuli: np.ndarray, responses: np.ndarray) -> np.ndarray:
    design = np.column_stack([np.ones(len(stimuli)), stimuli])
    residuals = responses - design @ np.linalg.lstsq(design, responses)[0]
    return np.abs(residuals) > REGRESSION_MADS * np.median(np.abs(residuals - np.median(residuals)))


def bias_and_variability(
    trials: TrialsLike, observer: MagnitudeObserver | None = None, bins: int = 14
) -> tuple[float, float]:
    """Return BIAS and √VAR (Figure S1): root mean squares over `bins` equal counts of stimuli.

    A bin's bias is its mean response minus its mean stimulus, and its variance is that of its
    responses. Given an `observer`, they are what it would show on average for the same stimuli.

    >>> table = pd.DataFrame({"stimulus": [600, 600, 900, 900], "response": [620, 640, 860, 880]})
    >>> [round(value, 1) for value in bias_and_variability(table, bins=2)]
    [30.0, 14.1]
    """
    trials = Trials.of(trials)
    stimuli = trials.numbers("stimulus")
    if observer is None:
        responses, spread = trials.numbers("response", missing_ok=True), np.zeros(len(trials))
    else:
        responses, spread = observer.response_moments(stimuli)
    table = pd.DataFrame(
        {"stimulus": stimuli, "response": responses, "variance": spread**2}
    ).dropna()
    if not 0 < 2 * bins <= len(table):
        raise TrialsError(f"{len(table)} responses cannot fill {bins} bins with two each")
    # Equal stimuli share a bin.
    binned = table.groupby((table["stimulus"].rank(method="min") - 1) * bins // len(table))
    means = binned.mean()
    bias, variance = (
        means["response"] - means["stimulus"],
        binned["response"].var() + means["variance"],
    )
    return float(np.sqrt((bias**2).mean())), float(np.sqrt(variance.mean()))
