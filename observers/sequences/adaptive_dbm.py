"""Exact Bayes when α is unknown too."""

import numpy as np

from leakybayes.jit import jit
from leakybayes.model import Output, RunOptions
from leakybayes.observers.sequences.base import SequenceModel, prediction_output
from leakybayes.observers.sequences.dbm import DBM
from leakybayes.parameters import Parameters, parameter
from leakybayes.tasks.sequences import ChangePoint
from leakybayes.tasks.sequences.dirichlet import Probabilities
from leakybayes.trials import Trials


class AdaptiveDBM(SequenceModel):
    """A `DBM` that infers α: the exact benchmark for `AdaptiveEXP`.

    α is one of `alphas`, all equally likely at first, and is fixed within a sequence. The
    prediction is that of each candidate's DBM, weighted by its evidence. The outputs `alpha` and
    `alpha_sd` are the posterior's mean and SD before each trial's outcome.

    >>> import leakybayes as lb
    >>> run = lb.simulate(AdaptiveDBM(), lb.tasks.ChangePoint(alpha=0.9).sample(5000, seed=1))
    >>> run.alpha[[0, -1]].values.round(1)
    array([0.5, 0.9])
    """

    alphas: Probabilities = parameter(
        tuple(percent / 100 for percent in range(101)), "The values that α may have"
    )

    def exact(self, task: Parameters | None = None) -> "AdaptiveDBM":
        return AdaptiveDBM(alphas=self.alphas, prior=self.prior)

    def usual_task(self) -> ChangePoint:
        return ChangePoint(prior=self.prior)

    def run(self, trials: Trials, options: RunOptions) -> Output:
        outcomes, m = self.outcomes(trials), len(self.prior)
        # For each trial, the evidence-weighted sums of 1, α, α² and the updated prediction.
        sums, log_scale = np.zeros((len(trials), 3 + m)), np.full(len(trials), -np.inf)
        for alpha, share in zip(self.alphas, _shares(len(trials), len(self.alphas)), strict=True):
            known = DBM(alpha=alpha, prior=self.prior).run(trials, RunOptions(options.seed))
            predictions = known["prediction"], known["updated_prediction"]
            _add_candidate(outcomes, trials.bounds, alpha, *predictions, sums, log_scale)
            options.advance(share)

        after = sums[:, 1:] / sums[:, :1]
        before = np.roll(after, 1, axis=0)
        alphas = np.array(self.alphas)
        before[trials.bounds[:-1]] = [alphas.mean(), np.mean(alphas**2), *self.prior_mean]
        mean, variance = before[:, 0], np.maximum(before[:, 1] - before[:, 0] ** 2, 0)
        output = prediction_output(before[:, 2:], after[:, 2:])
        return output.add("alpha", mean).add("alpha_sd", np.sqrt(variance))


def _shares(total: int, parts: int) -> list[int]:
    return np.diff(np.arange(parts + 1) * total // parts).tolist()


@jit()
def _add_candidate(
    outcomes: np.ndarray,
    bounds: np.ndarray,
    alpha: float,
    before: np.ndarray,
    after: np.ndarray,
    sums: np.ndarray,
    log_scale: np.ndarray,
) -> None:
    """Add one α's terms to `sums`, which are kept relative to the greatest evidence so far."""
    for sequence in range(bounds.size - 1):
        log_evidence = 0.0
        for trial in range(bounds[sequence], bounds[sequence + 1]):
            log_evidence += np.log(before[trial, outcomes[trial]])
            ratio = np.exp(-abs(log_evidence - log_scale[trial]))
            kept, weight = (ratio, 1.0) if log_evidence > log_scale[trial] else (1.0, ratio)
            log_scale[trial] = max(log_evidence, log_scale[trial])
            for column, term in enumerate((1.0, alpha, alpha * alpha)):
                sums[trial, column] = kept * sums[trial, column] + weight * term
            for k in range(after.shape[1]):
                sums[trial, 3 + k] = kept * sums[trial, 3 + k] + weight * after[trial, k]
