"""The metamer experiment: sessions in which prior and cost change together, unannounced."""

from typing import ClassVar, Self

import numpy as np
import pandas as pd
import pydantic

from leakybayes.errors import ParameterError
from leakybayes.parameters import parameter
from leakybayes.tasks.task import Task
from leakybayes.tasks.timing.reproduction import Reproduction
from leakybayes.trials import MAX_TRIALS


class MetamerSchedule(Task):
    """Session 1 is all `original`. Even sessions switch to `metamer`, and odd ones switch back.

    The columns are `session`, `condition` (``"original"`` or ``"metamer"``) and the tasks' own;
    with several `subjects`, also `subject`. `leakybayes.observers.design_metamer` finds the pair.

    >>> from leakybayes.tasks import Gaussian, QuadraticCost, Rotation
    >>> metamer = Rotation(Gaussian(-2, 7.5), QuadraticCost(shift=-5, curvature=1 / 9))
    >>> trials = MetamerSchedule(Rotation(), metamer).sample(seed=1)
    >>> trials.query("session == 2").condition.value_counts().to_dict()
    {'metamer': 590, 'original': 170}
    """

    positional: ClassVar = ("original", "metamer")

    original: Reproduction = parameter(doc="The first prior and cost")
    metamer: Reproduction = parameter(doc="Another prior and cost with the same optimal policy")
    sessions: int = parameter(5, "Sessions for each subject", ge=1, le=1000)
    switch_after: int = parameter(170, "Trials before the switch", ge=1)
    subjects: int = parameter(1, "Subjects, each with their own stimuli", ge=1, le=10_000)

    @pydantic.model_validator(mode="after")
    def _one_task(self) -> Self:
        original, metamer = self.original, self.metamer
        if type(original) is not type(metamer) or type(original.cost) is not type(metamer.cost):
            raise ValueError("original and metamer should be the same kind of task and of cost")
        return self

    def sample(self, n_trials: int = 760, *, seed: int | None = None) -> pd.DataFrame:
        """Draw the whole experiment, with `n_trials` trials in **each** session."""
        return super().sample(n_trials, seed=seed)

    def draw(self, n_trials: int, rng: np.random.Generator) -> pd.DataFrame:
        if n_trials <= self.switch_after:
            raise ParameterError(
                f"n_trials ({n_trials} a session) should exceed switch_after ({self.switch_after})"
            )
        shape = (self.subjects, self.sessions, n_trials)
        if np.prod(shape) > MAX_TRIALS:
            raise ParameterError(f"that is {np.prod(shape):,} trials; {MAX_TRIALS:,} are allowed")
        subject, session, trial = np.indices(shape).reshape(3, -1) + 1
        in_metamer = (session > 1) & ((trial > self.switch_after) == (session % 2 == 0))
        drawn = pd.concat(
            task.draw(len(rows), rng).set_axis(rows)
            for task, rows in (
                (self.original, np.flatnonzero(~in_metamer)),
                (self.metamer, np.flatnonzero(in_metamer)),
            )
        )
        labels = {"session": session, "condition": np.where(in_metamer, "metamer", "original")}
        return pd.DataFrame(({"subject": subject} if self.subjects > 1 else {}) | labels).join(
            drawn
        )
