"""What happens when prior and cost switch to a metamer: the analyses of Sohn & Jazayeri 2021.

Each takes an `Experiment`, which takes any table of trials: people, observers, agents or circuits.
"""

from leakybayes.validation.switch.experiment import Experiment, Switch
from leakybayes.validation.switch.scores import score_trials
from leakybayes.validation.switch.summaries import by_switch, smoothed, time_course

__all__ = ["Experiment", "Switch", "by_switch", "score_trials", "smoothed", "time_course"]
