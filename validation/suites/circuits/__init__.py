"""The default suite: circuits against the formulas they implement, and against exact Bayes."""

from leakybayes.validation.suites.circuits import any_circuit
from leakybayes.validation.suites.circuits.adaptive import learning as adaptive
from leakybayes.validation.suites.circuits.sequences import (
    accuracy,
    bayes,
    cortex,
    dale,
    memory,
    optimum,
    robustness,
    soundness,
)
from leakybayes.validation.suites.circuits.timing import (
    activity,
    learning,
    monkey,
    people,
    scalar,
    switch,
)
from leakybayes.validation.suites.contract import Part, Suite

_MODULES = (
    accuracy,
    optimum,
    bayes,
    memory,
    robustness,
    cortex,
    dale,
    adaptive,
    activity,
    monkey,
    scalar,
    learning,
    switch,
    people,
    soundness,
    any_circuit,
)

#: In the report's order. Append a `Topic` to give a class of your own its checks.
TOPICS: list[Part] = [module.TOPIC for module in _MODULES]

SUITE = Suite(
    "Validation of the circuits",
    "Each circuit is simulated, and its answers are compared with the formula that it should "
    "compute and with the exact Bayesian observer. Sequence circuits predict outcomes: EXP is the "
    "leaky integrator of Ryali, Reddy & Yu (2018), the DBM is the exact observer that it "
    "approximates, and RMSE is the root mean square difference between their probabilities. "
    "Timing circuits reproduce intervals in the Ready-Set-Go task of Sohn & Jazayeri (2021).",
    parts=TOPICS,
    takes=["model", "data", "trials"],
)
