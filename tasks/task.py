"""What every task is: parameters, and a way to draw trials."""

import abc

import numpy as np
import pandas as pd

from leakybayes.errors import ParameterError
from leakybayes.parameters import Parameters, is_whole
from leakybayes.seeds import random_stream, resolve_seed
from leakybayes.trials import MAX_TRIALS


class Task(Parameters):
    """A recipe for trials."""

    def sample(self, n_trials: int, *, seed: int | None = None) -> pd.DataFrame:
        """Draw trials, one row each. ``attrs["seed"]`` holds the seed, drawn if none is given."""
        if not is_whole(n_trials) or not 0 < n_trials <= MAX_TRIALS:
            raise ParameterError(
                f"n_trials should be a whole number from 1 to {MAX_TRIALS:,} (got {n_trials!r})"
            )
        seed = resolve_seed(seed)
        trials = self.draw(int(n_trials), random_stream(seed, "task"))
        trials.attrs["seed"] = seed
        return trials

    @abc.abstractmethod
    def draw(self, n_trials: int, rng: np.random.Generator) -> pd.DataFrame:
        """Draw trials with this generator. Users call `sample`."""
