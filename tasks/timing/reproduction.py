"""The two tasks of Sohn & Jazayeri 2021. Each is a prior and a cost."""

import math
from typing import ClassVar

import numpy as np
import pandas as pd
import pydantic

from leakybayes.parameters import parameter
from leakybayes.tasks.task import Task
from leakybayes.tasks.timing.costs import Cost, QuadraticCost
from leakybayes.tasks.timing.priors import Gaussian, Prior


class Reproduction(Task):
    """A stimulus is drawn from `prior`, and the response to it is paid by `cost`."""

    positional: ClassVar = ("prior", "cost")

    prior: Prior = parameter(doc="The distribution of stimuli")
    cost: Cost = parameter(doc="The reward for a response")

    def draw(self, n_trials: int, rng: np.random.Generator) -> pd.DataFrame:
        return pd.DataFrame({"stimulus": self.stimuli(n_trials, rng)} | self.cost.columns())

    def stimuli(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Draw the stimuli alone."""
        return self.prior.draw(count, rng)


class ReadySetGo(Reproduction):
    """Reproduce the interval (ms) between two flashes. The defaults are the paper's original pair.

    An interval of 0 or less is drawn again.

    >>> list(ReadySetGo().sample(100, seed=1))
    ['stimulus', 'cost_shift', 'reward_peak', 'reward_curvature', 'reward_truncated']
    """

    prior: Prior = parameter(
        Gaussian(mean=750, sd=500 / math.sqrt(12), truncate=4), "Intervals", unit="ms"
    )
    cost: Cost = parameter(QuadraticCost(truncate=True), "Reward for a produced interval")

    @pydantic.field_validator("prior")
    @classmethod
    def _positive(cls, prior: Prior) -> Prior:
        if prior.moments()[0] <= 0:
            raise ValueError("should have a mean above 0 ms")
        return prior

    def stimuli(self, count: int, rng: np.random.Generator) -> np.ndarray:
        intervals = self.prior.draw(count, rng)
        while (impossible := intervals <= 0).any():
            intervals[impossible] = self.prior.draw(impossible.sum(), rng)
        return intervals


class Rotation(Reproduction):
    """Counter a hidden rotation (degrees) of a cursor. The defaults are the paper's original pair.

    >>> round(Rotation().sample(10_000, seed=1).stimulus.mean())
    -12
    """

    prior: Prior = parameter(Gaussian(mean=-12, sd=7.5), "Rotations", unit="degrees")
    cost: Cost = parameter(QuadraticCost(curvature=1 / 9), "Reward for a correction")
