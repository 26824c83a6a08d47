"""What observers and circuits that predict categories have in common."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from leakybayes.model import Model, Output
from leakybayes.parameters import Parameters, Search, parameter
from leakybayes.search import Free
from leakybayes.tasks.sequences import ChangePoint
from leakybayes.tasks.sequences.dirichlet import PseudoCounts, check_size
from leakybayes.trials import Trials

#: How α, and any other probability that lies near 1, is searched.
NEAR_ONE = Search(
    low=0.0,
    high=1.0,
    starts=(0.1, 0.3, 0.5, 0.7, 0.82, 0.9, 0.95, 0.98, 0.993, 0.998, 1.0),
    scale="logit",
    by_default=True,
)

_STRENGTH = Free("prior_strength", 0.01, 1000.0, (0.3, 2.0, 12.0), "log")
_MEAN = Free("prior_mean", 0.001, 0.999, (0.3, 0.5, 0.7), "logit")


class SequenceModel(Model):
    """A model whose output is ``prediction(trial, category)``, made before each outcome."""

    prior: PseudoCounts = parameter((1.0, 1.0), "Dirichlet pseudo-count of each category")

    @property
    def prior_mean(self) -> np.ndarray:
        """P₀, the prediction before any outcome."""
        return np.array(self.prior) / sum(self.prior)

    @property
    def prior_gain(self) -> float:
        """G = 1/(Σ prior + 1), the weight of the first outcome after a change."""
        return 1 / (sum(self.prior) + 1)

    def outcomes(self, trials: Trials) -> np.ndarray:
        """Return the trials' outcomes, checked against this model's categories."""
        check_size(len(trials), len(self.prior))
        return trials.categories("outcome", len(self.prior))

    @property
    def least_gap(self) -> float:
        """The time that the model needs between onsets, in ms."""
        return 0.0

    @property
    def only_gap(self) -> float | None:
        """If the model leaks with time, the one gap between onsets (ms) at which it is right."""
        return None

    def exact(self, task: Parameters | None = None) -> "SequenceModel | None":
        """Return its formula's ideal observer, or else the DBM with the α of a known task."""
        from leakybayes.observers.sequences.dbm import DBM

        if isinstance(formula := self.formula(), SequenceModel):
            return formula.exact(task)
        return DBM(alpha=task.alpha, prior=self.prior) if isinstance(task, ChangePoint) else None

    def usual_task(self) -> ChangePoint:
        assumed = self.formula() or self.exact()
        if isinstance(assumed, SequenceModel):
            return assumed.usual_task()
        return ChangePoint(prior=self.prior)

    def searches(self, trials: Trials) -> list[Free]:
        """Add `prior_strength`, the sum of the pseudo-counts, and category 1's `prior_mean`."""
        return [*super().searches(trials), _STRENGTH, *[_MEAN] * (len(self.prior) == 2)]

    def with_values(self, values: Mapping[str, float]) -> Self:
        changes: dict[str, Any] = dict(values)
        strength, share = changes.pop(_STRENGTH.name, None), changes.pop(_MEAN.name, None)
        if len(changes) < len(values):
            shares = self.prior_mean if share is None else (1 - share, share)
            changes["prior"] = tuple(float((strength or sum(self.prior)) * part) for part in shares)
        return self.replace(**changes)


def prediction_output(before: np.ndarray, after: np.ndarray) -> Output:
    """Pack the predictions made before each row's outcome and after it."""
    dims = ("trial", "category")
    return Output().add("prediction", before, dims).add("updated_prediction", after, dims)
