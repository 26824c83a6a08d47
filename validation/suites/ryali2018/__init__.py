"""The figures and theorems of Ryali, Reddy & Yu 2018, with circuits beside the formulas."""

from leakybayes.validation.suites.contract import Suite
from leakybayes.validation.suites.ryali2018 import adaptive, search, stable, theory, volatile

SUITE = Suite(
    "Ryali, Reddy & Yu 2018",
    "A leaky integrator with a constant pull towards its prior (EXP) comes close to exact "
    "Bayesian prediction under change (DBM). This report redraws the paper's figures, tests its "
    "theorems numerically, and runs a spiking circuit on the same trials. Every participant in "
    "it is simulated.",
    parts=[volatile.part, stable.part, search.part, theory.part, adaptive.part],
)
