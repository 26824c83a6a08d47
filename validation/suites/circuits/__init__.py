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
    "Each circuit is simulated, and its answers are compared with the formula that it should "
    "compute and with the exact Bayesian observer. Sequence circuits predict outcomes: EXP is the "
    "leaky integrator of Ryali, Reddy & Yu (2018), the DBM is the exact observer that it "
    "approximates, and RMSE is the root mean square difference between their probabilities. "
    "Timing circuits reproduce intervals in the Ready-Set-Go task of Sohn & Jazayeri (2021).",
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
