"""EXP that learns its own α by gradient descent on its prediction error."""

import numpy as np

from leakybayes.jit import jit
from leakybayes.model import Output, RunOptions
from leakybayes.observers.sequences.base import prediction_output
from leakybayes.observers.sequences.gains import (
    MAX_LEARNT_ALPHA,
    AdaptiveIntegrator,
    optimal_gains,
    optimal_slopes,
    paper_gains,
    paper_slopes,
)
from leakybayes.trials import Trials


class AdaptiveEXP(AdaptiveIntegrator):
    """`EXP` whose α follows the volatility. With y = P − P₀, each outcome x brings, in order:

    1. α ← α + ε·½ Σ (x − P)·e, summed over categories and kept within 0 to 0.99.
    2. e ← λ·e + β′·y + κ′·(x − P₀), the eligibility dP/dα, where ′ is d/dα.
    3. y ← β·y + κ·(x − P₀), with the gains of the new α.

    ``gains="paper"`` has λ = 0: Eq 15 of Ryali, Reddy & Yu 2018, with the previous outcome in the
    derivative. It settles below the true α. ``gains="optimal"`` has λ = β, the full gradient,
    and settles at the truth. The outputs `alpha` and `eligibility` are, like `prediction`, the
    values before each trial's outcome.

    >>> import leakybayes as lb
    >>> trials = lb.tasks.ChangePoint(alpha=0.9).sample(100_000, seed=1)
    >>> run = lb.simulate(AdaptiveEXP(alpha=0.5, gains="optimal", learning_rate=0.002), trials)
    >>> round(float(run.alpha[50_000:].mean()), 1)
    0.9
    """

    def run(self, trials: Trials, options: RunOptions) -> Output:
        before, after, alpha, eligibility = _descend(
            self.outcomes(trials),
            trials.bounds,
            self.prior_mean,
            self.prior_gain,
            self.alpha,
            self.learning_rate,
            self.gains == "optimal",
        )
        output = prediction_output(before, after).add("alpha", alpha)
        return output.add("eligibility", eligibility, ("trial", "category"))


@jit()
def _descend(
    outcomes: np.ndarray,
    bounds: np.ndarray,
    prior_mean: np.ndarray,
    prior_gain: float,
    first_alpha: float,
    learning_rate: float,
    optimal: bool,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    shape = (outcomes.size, prior_mean.size)
    before, after, eligibility = np.empty(shape), np.empty(shape), np.empty(shape)
    alphas = np.empty(outcomes.size)
    for sequence in range(bounds.size - 1):
        alpha, excess, trace = first_alpha, np.zeros(shape[1]), np.zeros(shape[1])
        for trial in range(bounds[sequence], bounds[sequence + 1]):
            alphas[trial], gradient = alpha, 0.0
            for k, start in enumerate(prior_mean):
                before[trial, k], eligibility[trial, k] = start + excess[k], trace[k]
                gradient += ((outcomes[trial] == k) - before[trial, k]) * trace[k] / 2
            alpha = min(max(alpha + learning_rate * gradient, 0.0), MAX_LEARNT_ALPHA)

            if optimal:
                gains, slopes = optimal_gains(alpha, prior_gain), optimal_slopes(alpha, prior_gain)
            else:
                gains, slopes = paper_gains(alpha, prior_gain), paper_slopes(alpha, prior_gain)
            carried = gains.recurrent if optimal else 0.0
            for k, start in enumerate(prior_mean):
                news = (outcomes[trial] == k) - start
                trace[k] = carried * trace[k] + slopes.recurrent * excess[k] + slopes.input * news
                excess[k] = gains.recurrent * excess[k] + gains.input * news
                after[trial, k] = start + excess[k]
    return before, after, alphas, eligibility
