"""The mean and spread of a timing model's responses, trial by trial, from a single run."""

import numpy as np

from leakybayes.errors import TrialsError
from leakybayes.trials import Trials

LEAST_RESPONSES = 30
#: No SD is taken to be below this share of the stimulus.
LEAST_SPREAD = 1e-3


def response_moments(trials: Trials, responses: np.ndarray) -> np.ndarray:
    """Return the mean and the log SD of each row's response, by regression over the rows.

    The mean of response/stimulus is a cubic in log stimulus, plus terms for learning: the log of
    the trial's number, its product with the log stimulus, and any `cost_shift`. The log SD is a
    quadratic in log stimulus. Missed responses are left out; if most are missed, all is NaN.
    """
    stimuli, answered = trials.numbers("stimulus"), ~np.isnan(responses)
    if len(trials) < LEAST_RESPONSES:
        raise TrialsError(
            f"too few trials: {len(trials)}; a timing circuit needs {LEAST_RESPONSES}"
        )
    if answered.mean() < 0.5:
        return np.full((2, len(trials)), np.nan)
    number = np.arange(len(trials)) - np.repeat(trials.bounds[:-1], np.diff(trials.bounds))
    size, practice = _standard(np.log(stimuli)), _standard(np.log1p(number))
    terms = [size**power for power in range(4)] + [practice, practice * size]
    if "cost_shift" in trials:
        terms.append(trials.numbers("cost_shift") / stimuli)
    design, ratios = np.column_stack(terms), (responses / stimuli)[answered]
    weights, _, rank, _ = np.linalg.lstsq(design[answered], ratios, rcond=1e-8)
    mean = design @ weights

    squares = (ratios - mean[answered]) ** 2 * ratios.size / (ratios.size - rank) + LEAST_SPREAD**2
    smoother = np.linalg.pinv(design[answered, :3], rcond=1e-8)
    log_variance = np.full(len(trials), np.log(squares.mean()))
    for _ in range(8):  # Fisher scoring.
        excess = squares / np.exp(log_variance[answered]) - 1
        log_variance += np.clip(design[:, :3] @ (smoother @ excess), -1, 1)
    return np.array([mean * stimuli, log_variance / 2 + np.log(stimuli)])


def _standard(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / values.std() if np.ptp(values) else np.zeros(values.size)
