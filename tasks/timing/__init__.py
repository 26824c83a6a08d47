"""Tasks whose trials are a magnitude to reproduce: an interval or a rotation."""

from leakybayes.tasks.timing.costs import Cost, CustomCost, QuadraticCost, quadratic_reward
from leakybayes.tasks.timing.empirical import Empirical
from leakybayes.tasks.timing.payoffs import Payoffs, payoffs
from leakybayes.tasks.timing.priors import Gaussian, Mixture, Prior, Uniform
from leakybayes.tasks.timing.reproduction import ReadySetGo, Reproduction, Rotation
from leakybayes.tasks.timing.schedule import MetamerSchedule

__all__ = [
    "Cost",
    "CustomCost",
    "Empirical",
    "Gaussian",
    "MetamerSchedule",
    "Mixture",
    "Payoffs",
    "Prior",
    "QuadraticCost",
    "ReadySetGo",
    "Reproduction",
    "Rotation",
    "Uniform",
    "payoffs",
    "quadratic_reward",
]
