"""The delta rule: exponential filtering with no pull towards the prior."""

from leakybayes.model import Output, RunOptions
from leakybayes.observers.sequences.base import SequenceModel, prediction_output
from leakybayes.observers.sequences.exp import integrate
from leakybayes.parameters import Search, parameter
from leakybayes.trials import Trials

_STARTS = (0.0005, 0.002, 0.007, 0.02, 0.05, 0.1, 0.18, 0.3, 0.5, 0.7, 0.9)


class DeltaRule(SequenceModel):
    """P ← P + ε·(x − P), with ε the `rate`. The prior sets only the first prediction.

    >>> import leakybayes as lb, pandas as pd
    >>> run = lb.simulate(DeltaRule(rate=0.2), pd.DataFrame({"outcome": [1, 1, 0]}))
    >>> run.prediction.sel(category=1).values
    array([0.5 , 0.6 , 0.68])
    """

    rate: float = parameter(
        0.1,
        "Fraction of each error that is corrected",
        ge=0,
        le=1,
        fit=Search(starts=_STARTS, scale="logit", by_default=True),
    )

    def run(self, trials: Trials, options: RunOptions) -> Output:
        outcomes = self.outcomes(trials)
        return prediction_output(
            *integrate(outcomes, trials.bounds, self.prior_mean, 1 - self.rate, self.rate, 0.0)
        )
