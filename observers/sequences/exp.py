"""EXP: exponential filtering towards a persistent prior."""

import numpy as np
from numba.extending import register_jitable

from leakybayes.jit import jit
from leakybayes.model import Output, RunOptions
from leakybayes.observers.sequences.base import prediction_output
from leakybayes.observers.sequences.gains import GAINS, LeakyIntegrator
from leakybayes.trials import Trials

ROUNDING = 1e-12


class EXP(LeakyIntegrator):
    """The leaky integrator that approximates the DBM.

    P ← P₀ + β·(P − P₀) + κ·(x − P₀), starting at P₀, with x the outcome as a one-hot vector.
    Free gains with β + κ > 1 can take P outside 0 to 1. It is never clipped, so errors against
    other models stay true, and the result's status says so.

    >>> import leakybayes as lb, pandas as pd
    >>> run = lb.simulate(EXP(alpha=0.6), pd.DataFrame({"outcome": [1, 1, 0]}))
    >>> run.prediction.sel(category=1).values
    array([0.5 , 0.6 , 0.64])
    """

    def run(self, trials: Trials, options: RunOptions) -> Output:
        outcomes, gains = self.outcomes(trials), self.effective_gains
        if np.ndarray in map(type, gains):
            return self._run_stack(outcomes, trials.bounds)
        pull = 1 - gains.recurrent - gains.input
        before, after = integrate(outcomes, trials.bounds, self.prior_mean, *gains, pull)
        output = prediction_output(before, after)
        if pull < 0:
            output.faults += _out_of_range(after.min(), pull)
        return output

    def stackable(self) -> tuple[str, ...]:
        return GAINS if type(self) is EXP else ()

    def _run_stack(self, outcomes: np.ndarray, bounds: np.ndarray) -> Output:
        recurrent, gain = map(np.array, np.broadcast_arrays(*self.effective_gains))
        pulls = 1 - recurrent - gain
        before, after = _integrate_each(outcomes, bounds, self.prior_mean, recurrent, gain, pulls)
        output = prediction_output(before, after)
        for index in np.flatnonzero(pulls < 0).tolist():
            output.stacked_faults[index] = _out_of_range(after[index].min(), pulls[index])
        return output


def _out_of_range(lowest: float, pull: float) -> list[str]:
    """Predictions sum to 1, so one is above 1 only if another is below 0."""
    if not lowest < -ROUNDING:
        return []
    return [
        f"predictions leave 0 to 1 (the lowest is {lowest:.3g}), because recurrent_gain + "
        f"input_gain is {1 - pull:.4g}; they are probabilities when it is at most 1"
    ]


@jit()
def integrate(
    outcomes: np.ndarray,
    bounds: np.ndarray,
    prior_mean: np.ndarray,
    recurrent_gain: float,
    input_gain: float,
    prior_pull: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the predictions before and after each step of P ← β·P + κ·x + `prior_pull`·P₀."""
    before = np.empty((outcomes.size, prior_mean.size))
    after = np.empty_like(before)
    _fill(before, after, outcomes, bounds, prior_mean, (recurrent_gain, input_gain, prior_pull))
    return before, after


@jit()
def _integrate_each(
    outcomes: np.ndarray,
    bounds: np.ndarray,
    prior_mean: np.ndarray,
    recurrent_gains: np.ndarray,
    input_gains: np.ndarray,
    prior_pulls: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    both = np.empty((2, prior_pulls.size, outcomes.size, prior_mean.size))
    for k in range(prior_pulls.size):
        gains = recurrent_gains[k], input_gains[k], prior_pulls[k]
        _fill(both[0, k], both[1, k], outcomes, bounds, prior_mean, gains)
    return both[0], both[1]


@register_jitable
def _fill(
    before: np.ndarray,
    after: np.ndarray,
    outcomes: np.ndarray,
    bounds: np.ndarray,
    prior_mean: np.ndarray,
    gains: tuple[float, float, float],
) -> None:
    recurrent_gain, input_gain, prior_pull = gains
    for sequence in range(bounds.size - 1):
        for category, start in enumerate(prior_mean):
            prediction = start
            for trial in range(bounds[sequence], bounds[sequence + 1]):
                before[trial, category] = prediction
                drive = prior_pull * start + input_gain * (outcomes[trial] == category)
                prediction = recurrent_gain * prediction + drive
                after[trial, category] = prediction
