"""The prior and cost that someone seems to hold, window by window, and which account wins."""

import math

import numpy as np
import pandas as pd

from leakybayes.errors import ParameterError, TrialsError
from leakybayes.observers.timing.noise import Noise
from leakybayes.search import Free
from leakybayes.validation.fitting.estimate import estimate
from leakybayes.validation.switch.beliefs import BeliefLikelihood, Beliefs
from leakybayes.validation.switch.experiment import Experiment, Switch
from leakybayes.validation.switch.scores import RIVALS
from leakybayes.validation.switch.summaries import SWITCH
from leakybayes.validation.switch.tables import estimate_row

PARAMETERS = ("mean", "shift", "sd", "wm", "wp")
#: Below this, production noise changes the likelihood little and costs a far finer grid.
LEAST_WP = 0.02


class WindowLikelihood(BeliefLikelihood):
    """One Gaussian prior, one shift and both Weber fractions, all free."""

    def __init__(self, switch: Switch, stimuli: np.ndarray, responses: np.ndarray) -> None:
        super().__init__(switch, stimuli, responses)
        measurement, production = switch.observer.noises
        self._start = [
            [end.mean[0], end.shift[0], end.sd[0], measurement.size, production.size]
            for end in self.ends
        ]
        mean, _, sd = np.mean(self._start, axis=0)[:3]
        self.parameters = (
            Free("mean", mean / 3, mean * 2, unit="ms"),
            Free("shift", -mean, mean, unit="ms"),
            Free("sd", sd / 2, sd * 3, unit="ms"),
            Free("wm", 0.03, 0.8),
            Free("wp", LEAST_WP, 0.8),
        )

    def starts(self, use: np.ndarray) -> np.ndarray:
        return np.array(self._start)

    def observer(self, values: np.ndarray) -> tuple[Beliefs, Noise, Noise]:
        mean, shift, sd = values[:3, None]
        return Beliefs(mean, sd, shift), Noise(values[3], True), Noise(values[4], True)

    def chain(self, values: np.ndarray, scores: dict[str, np.ndarray]) -> list[np.ndarray]:
        return [scores[name] for name in PARAMETERS]


def subjective_fits(experiment: Experiment, window: int = 100, windows: int = 4) -> pd.DataFrame:
    """Fit a subjective prior and cost to the last window before each switch and `windows` after.

    There is a row for each switch and window (`start` and `stop`, in trials from the switch), with
    `mean`, `sd`, `shift`, `wm` and `wp` and their 95% intervals. A session too short for a whole
    window has no row for it. Mean and shift trade off, so heed the intervals.
    """
    if window < 10 or windows < 1:
        raise ParameterError(
            f"window should be 10 or more, windows 1 or more (got {window}, {windows})"
        )
    rows = []
    for switch in experiment.switches:
        for start in range(-window, window * windows, window):
            epoch = switch.before if start < 0 else switch.after
            own = slice(start, start + window or None)
            if len(epoch.stimuli[own]) == window:
                found = estimate(WindowLikelihood(switch, epoch.stimuli[own], epoch.responses[own]))
                rows.append(
                    switch.labels | {"start": start, "stop": start + window} | estimate_row(found)
                )
    if not rows:
        raise TrialsError(f"no epoch holds a whole window of {window} trials")
    return pd.DataFrame(rows)


def compare_policies(scores: pd.DataFrame, subjective: pd.DataFrame) -> pd.DataFrame:
    """Return BIC = −2·log L + parameters·log(trials), for each switch (row) and account (column).

    Each is summed over the windows of `subjective_fits` after the switch. ``"optimal"`` is the
    implicit learner; it and its rivals have no free parameter, and ``"subjective"`` has five.
    """
    policies = {f"log_p_{name}": name for name in ("optimal", *RIVALS)}
    rows = {}
    trials = scores.groupby(SWITCH)
    for labels, fits in subjective[subjective["start"] >= 0].groupby(SWITCH, sort=False):
        own = trials.get_group(labels)
        covered = own.loc[
            own["trial_from_switch"].between(0, fits["stop"].max() - 1), list(policies)
        ]
        penalty = sum(len(PARAMETERS) * math.log(count) for count in fits["n_trials"])
        rows[labels] = -2 * covered.sum().rename(policies)
        rows[labels]["subjective"] = -2 * fits["log_likelihood"].sum() + penalty
    return pd.DataFrame(rows).T.rename_axis(SWITCH)
