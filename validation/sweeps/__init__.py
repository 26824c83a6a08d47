"""Sweeps over the parameters of models and tasks, with a store that lets them resume."""

from leakybayes.validation.measures import Run
from leakybayes.validation.sweeps.plan import Sweep
from leakybayes.validation.sweeps.space import Range
from leakybayes.validation.sweeps.store import open_sweep
from leakybayes.validation.sweeps.verb import rerun_sweep, sweep

__all__ = ["Range", "Run", "Sweep", "open_sweep", "rerun_sweep", "sweep"]
