"""The exact Bayesian observers: DBM, which expects change, and FBM, which does not."""

from collections.abc import Collection

import numpy as np

from leakybayes.errors import UnsupportedError
from leakybayes.jit import jit
from leakybayes.model import Model, Output, RunOptions
from leakybayes.observers.sequences.base import NEAR_ONE, SequenceModel, prediction_output
from leakybayes.observers.sequences.run_lengths import Beliefs, InexactError, empty_beliefs, infer
from leakybayes.parameters import Parameters, parameter
from leakybayes.tasks.sequences import ChangePoint
from leakybayes.trials import Trials


class DBM(SequenceModel):
    """The Dynamic Belief Model: exact Bayes for `tasks.ChangePoint`.

    Besides `prediction` and `updated_prediction` it gives

    - `learning_rate`: G_t in P ← (1 − α)·P₀ + α·(P + G_t·(x − P)), for the category just seen.
      It equals var(γ)/(P(1 − P)), and is the same for both categories of a binary task.
    - `change_probability`: the probability, having seen this outcome, that γ was drawn anew for
      it. It is 1 on the first trial of a sequence.

    >>> import leakybayes as lb, pandas as pd
    >>> run = lb.simulate(DBM(alpha=0.6), pd.DataFrame({"outcome": [1, 1, 0]}))
    >>> run.prediction.sel(category=1).values.round(4)
    array([0.5   , 0.6   , 0.6333])
    """

    alpha: float = parameter(
        0.7, "Assumed probability that the statistics stay", ge=0, le=1, fit=NEAR_ONE
    )

    def exact(self, task: Parameters | None = None) -> "DBM":
        return DBM(alpha=self.alpha, prior=self.prior)

    def usual_task(self) -> ChangePoint:
        return ChangePoint(alpha=self.alpha, prior=self.prior)

    def optimum(self, truth: Model, swept: Collection[str]) -> dict[str, float]:
        if isinstance(truth, DBM) and truth.prior == self.prior and "prior" not in swept:
            return {"alpha": truth.alpha} if "alpha" in swept else {}
        return {}

    def run(self, trials: Trials, options: RunOptions) -> Output:
        outcomes, prior = self.outcomes(trials), np.array(self.prior)
        if self.alpha == 1:
            return _belief_output(_count(outcomes, trials.bounds, prior))
        try:
            beliefs = infer(outcomes, trials.bounds, self.alpha, prior, options.advance)
        except InexactError as problem:
            trial, reason = problem.args
            raise UnsupportedError(
                f"DBM at alpha = {self.alpha:.10g} cannot be exact at row "
                f"{trials.table.index[trial]}: {reason}"
            ) from None
        return _belief_output(beliefs)


class FBM(SequenceModel):
    """The Fixed Belief Model, P = (prior + counts)/(Σ prior + trials): the `DBM` at α = 1.

    >>> import leakybayes as lb, pandas as pd
    >>> run = lb.simulate(FBM(), pd.DataFrame({"outcome": [1, 1, 0]}))
    >>> run.prediction.sel(category=1).values.round(4)
    array([0.5   , 0.6667, 0.75  ])
    """

    def exact(self, task: Parameters | None = None) -> DBM:
        return DBM(alpha=1.0, prior=self.prior)

    def run(self, trials: Trials, options: RunOptions) -> Output:
        return _belief_output(_count(self.outcomes(trials), trials.bounds, np.array(self.prior)))


def _belief_output(beliefs: Beliefs) -> Output:
    output = prediction_output(beliefs.before, beliefs.after)
    output.add("learning_rate", beliefs.learning_rate)
    return output.add("change_probability", beliefs.change_probability)


def _count(outcomes: np.ndarray, bounds: np.ndarray, prior: np.ndarray) -> Beliefs:
    beliefs = empty_beliefs(outcomes.size, prior.size)
    _fill_from_counts(outcomes, bounds, prior, prior.sum(), *beliefs)
    return beliefs


@jit()
def _fill_from_counts(
    outcomes: np.ndarray,
    bounds: np.ndarray,
    prior: np.ndarray,
    total: float,
    before: np.ndarray,
    after: np.ndarray,
    learning_rate: np.ndarray,
    change_probability: np.ndarray,
) -> None:
    for sequence in range(bounds.size - 1):
        first, counts = bounds[sequence], np.zeros(prior.size)
        for trial in range(first, bounds[sequence + 1]):
            seen = trial - first
            for k in range(prior.size):
                before[trial, k] = (prior[k] + counts[k]) / (total + seen)
                counts[k] += outcomes[trial] == k
                after[trial, k] = (prior[k] + counts[k]) / (total + seen + 1)
            learning_rate[trial] = 1 / (total + seen + 1)
            change_probability[trial] = seen == 0
