"""Functions of one run. Sweeps, checks, plots and the command line all use these."""

from leakybayes.validation.measures.measure import Measure, rms, rmse
from leakybayes.validation.measures.registry import measures_for
from leakybayes.validation.measures.run import Run

__all__ = ["Measure", "Run", "measures_for", "rms", "rmse"]
