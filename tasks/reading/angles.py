"""Angles that wrap, such as orientations, brought onto the line that the observers work on."""

import numpy as np
import pandas as pd

from leakybayes.errors import ParameterError, TrialsError

USUAL_PERIODS = (180, 360)
FALSE_ALARMS = 0.001  # How often guesses on a line may look like wrapping, at each width tried.


def unwrap_angles(trials: pd.DataFrame, period: float) -> pd.DataFrame:
    """Move each response by whole periods, to within half a period of its stimulus.

    Stimuli that crowd around the point where the angles wrap are first brought together.

    >>> trials = pd.DataFrame({"stimulus": [2, 47, 92, 137], "response": [176, 50, 88, 141]})
    >>> unwrap_angles(trials, 180)["response"].tolist()
    [-4.0, 50.0, 88.0, 141.0]
    """
    if not 0 < period <= 360:
        raise ParameterError(f"period should be above 0 and at most 360 degrees (got {period!r})")
    if "stimulus" not in trials or trials["stimulus"].dtype.kind not in "fiu":
        raise TrialsError("a period needs a column 'stimulus' of angles")
    stimuli = trials["stimulus"].to_numpy(float)
    angles = np.unique(stimuli[np.isfinite(stimuli)])
    if np.ptp(angles) > period:
        raise TrialsError(
            f"the stimuli run from {angles[0]:g} to {angles[-1]:g}, "
            f"which is more than the period of {period:g}"
        )
    gaps = np.diff(angles, prepend=angles[-1] - period)
    if gaps.max() > max(2 * gaps[0], period / 4):
        stimuli = np.where(stimuli >= angles[gaps.argmax()], stimuli - period, stimuli)
    trials = trials.assign(stimulus=stimuli)
    if "response" in trials:
        responses = trials["response"].to_numpy(float, na_value=np.nan)
        trials["response"] = responses - period * np.round((responses - stimuli) / period)
    return trials


def check_wrapping(trials: pd.DataFrame) -> None:
    """Refuse responses that lie about a whole turn from their stimuli.

    On a line even guesses grow rarer with distance: the farthest band holds a third as many as the
    band before it. On a circle it holds more.
    """
    if not all(name in trials for name in ("stimulus", "response")):
        return
    stimuli, responses = (
        pd.to_numeric(trials[name], errors="coerce").to_numpy(float, na_value=np.nan)
        for name in ("stimulus", "response")
    )
    size = np.fmax.reduce(np.abs(np.r_[stimuli, responses]), initial=0)
    distances = np.abs(responses - stimuli)
    period = next((period for period in USUAL_PERIODS if not (distances > period).any()), None)
    if period is None or size > USUAL_PERIODS[-1]:
        return
    from scipy.special import bdtrc

    near = (distances < period / 4).sum()
    for width in (period / 4, period / 8):
        far, both = (int((distances > period - bands * width).sum()) for bands in (1, 2))
        if both / 2 < far < near and bdtrc(far - 1, both, 1 / 4) < FALSE_ALARMS:
            row = int(np.nanargmax(distances))
            raise TrialsError(
                f"the angles seem to wrap at {period}°: row {trials.index[row]} has stimulus "
                f"{stimuli[row]:g} and response {responses[row]:g} ({far:,} such rows); give "
                f"period={period} when reading, or use leakybayes.tasks.reading.unwrap_angles"
            )
