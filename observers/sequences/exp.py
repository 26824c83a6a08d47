"""EXP: exponential filtering towards a persistent prior."""

import numpy as np

from leakybayes.jit import jit
from leakybayes.model import Output, RunOptions
from leakybayes.observers.sequences.base import prediction_output
from leakybayes.observers.sequences.gains import LeakyIntegrator
from leakybayes.trials import Trials


class EXP(LeakyIntegrator):
    """The leaky integrator that approximates the DBM.

    P ← P₀ + β·(P − P₀) + κ·(x − P₀), starting at P₀, with x the outcome as a one-hot vector.

    >>> import leakybayes as lb, pandas as pd
    >>> run = lb.simulate(EXP(alpha=0.6), pd.DataFrame({"outcome": [1, 1, 0]}))
    >>> run.prediction.sel(category=1).values
    array([0.5 , 0.6 , 0.64])
    """

    def run(self, trials: Trials, options: RunOptions) -> Output:
        outcomes = self.outcomes(trials)
        return prediction_output(
            *integrate(outcomes, trials.bounds, self.prior_mean, *self.effective_gains)
        )


@jit()
def integrate(
    outcomes: np.ndarray,
    bounds: np.ndarray,
    prior_mean: np.ndarray,
    recurrent_gain: float,
    input_gain: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the leaky integrator's predictions before and after each outcome."""
    before = np.empty((outcomes.size, prior_mean.size))
    after = np.empty_like(before)
    for sequence in range(bounds.size - 1):
        for category, start in enumerate(prior_mean):
            excess = 0.0
            for trial in range(bounds[sequence], bounds[sequence + 1]):
                before[trial, category] = start + excess
                seen = 1.0 if outcomes[trial] == category else 0.0
                excess = recurrent_gain * excess + input_gain * (seen - start)
                after[trial, category] = start + excess
    return before, after
