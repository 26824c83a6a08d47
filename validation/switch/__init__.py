"""What happens when prior and cost switch to a metamer: the analyses of Sohn & Jazayeri 2021.

An `Experiment` takes any table of trials: from people, observers, agents or circuits.
"""

from leakybayes.validation.switch.behaviour import bias_and_variability, outliers
from leakybayes.validation.switch.experiment import Experiment
from leakybayes.validation.switch.relearning import (
    relearning_responses,
    relearning_reward,
    time_constants,
)
from leakybayes.validation.switch.scores import score_trials
from leakybayes.validation.switch.subjective import compare_policies, subjective_fits
from leakybayes.validation.switch.summaries import by_switch, smoothed, time_course
from leakybayes.validation.switch.tables import epoch_fits

__all__ = [
    "Experiment",
    "bias_and_variability",
    "by_switch",
    "compare_policies",
    "epoch_fits",
    "outliers",
    "relearning_responses",
    "relearning_reward",
    "score_trials",
    "smoothed",
    "subjective_fits",
    "time_constants",
    "time_course",
]
