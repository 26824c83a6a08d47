"""Which model explains people best, and whether their trials could have told."""

from leakybayes.validation.comparison.defaults import usual_models
from leakybayes.validation.comparison.folds import cross_validate
from leakybayes.validation.comparison.recovery import recover, rerun_recovery
from leakybayes.validation.comparison.selection import random_effects
from leakybayes.validation.comparison.verb import compare, rerun_comparison

__all__ = [
    "compare",
    "cross_validate",
    "random_effects",
    "recover",
    "rerun_comparison",
    "rerun_recovery",
    "usual_models",
]
