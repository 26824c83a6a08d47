"""The default suite: circuits against the formulas they implement, and against exact Bayes."""

from leakybayes.validation.suites.circuits import (
    accuracy,
    adaptive,
    dale,
    engines,
    memory,
    optimum,
    robustness,
    soundness,
    timing,
)
from leakybayes.validation.suites.contract import Suite

SUITE = Suite(
    "Validation of the circuits",
    "Each circuit is simulated and its answers are compared with the formula that it should "
    "compute and with the exact Bayesian observer. EXP is the leaky integrator of Ryali, Reddy & "
    "Yu (2018), and the DBM is the exact observer that it approximates. RMSE is the root mean "
    "square difference between predicted probabilities.",
    parts=[
        accuracy.part,
        optimum.part,
        memory.part,
        robustness.part,
        dale.part,
        adaptive.part,
        timing.part,
        soundness.part,
        engines.part,
    ],
    takes=["model", "data"],
)
