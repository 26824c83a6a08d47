"""The formula that `BayesCircuit` implements, and the parameters that the two share."""

from collections.abc import Collection
from dataclasses import replace
from typing import Self

import numpy as np
import pydantic
from scipy.ndimage import uniform_filter1d

from leakybayes.circuits.bayes.fit import MAX_ALPHA
from leakybayes.circuits.bayes.flow import DIMENSIONS, Flow
from leakybayes.circuits.bayes.store import flow_for
from leakybayes.circuits.sequences.base import note_fault
from leakybayes.claims import Claim
from leakybayes.model import Model, Output, RunOptions
from leakybayes.observers.sequences.base import NEAR_ONE, SequenceModel, prediction_output
from leakybayes.observers.sequences.dbm import DBM
from leakybayes.parameters import Parameters, parameter
from leakybayes.search import Free
from leakybayes.tasks.sequences import ChangePoint
from leakybayes.trials import Trials

_STARTS = (*(start for start in NEAR_ONE.starts if start < MAX_ALPHA), MAX_ALPHA)
# Outside these α, or past this Σ prior, a linear filter is all but exact or the flow little better.
_NONLINEAR_ALPHAS, _WEAK_PRIOR = (0.7, 0.97), 4
# A run has a fault if its mean error to the DBM over this many trials is above this.
_STRAY_TRIALS, _STRAY = 25, 0.15


class FlowModel(SequenceModel):
    """A model that holds up to three numbers, which each outcome moves along a quadratic flow."""

    alpha: float = parameter(
        0.7,
        "Assumed probability that the statistics stay",
        ge=0,
        le=MAX_ALPHA,
        fit=replace(NEAR_ONE, high=MAX_ALPHA, starts=_STARTS),
    )
    dimensions: int = parameter(
        DIMENSIONS,
        "Numbers held: P, then about the belief's variance and skew",
        ge=1,
        le=DIMENSIONS,
    )

    @pydantic.model_validator(mode="after")
    def _is_binary(self) -> Self:
        if len(self.prior) != 2:
            raise ValueError(
                f"prior should have 2 categories (got {len(self.prior)}); ExpCircuit takes more"
            )
        return self

    @property
    def flow(self) -> Flow:
        """The fitted flow, whose z₀ is P − P₀ for category 1."""
        return flow_for(self.alpha, self.prior, self.dimensions)

    def formula(self) -> "QuadraticFlow":
        return QuadraticFlow(alpha=self.alpha, prior=self.prior, dimensions=self.dimensions)

    def exact(self, task: Parameters | None = None) -> DBM:
        return DBM(alpha=self.alpha, prior=self.prior)

    def usual_task(self) -> ChangePoint:
        return self.exact().usual_task()

    def optimum(self, truth: Model, swept: Collection[str]) -> dict[str, float]:
        return self.exact().optimum(truth, swept)

    def claims(self) -> set[Claim]:
        low, high = _NONLINEAR_ALPHAS
        gains = low <= self.alpha <= high and sum(self.prior) <= _WEAK_PRIOR
        claimed = {Claim.BEATS_LINEAR} if gains and self.dimensions == DIMENSIONS else set()
        return super().claims() | claimed

    def searches(self, trials: Trials) -> list[Free]:
        """Leave the prior out, as each value of it would need a flow of its own."""
        return Model.searches(self, trials)


class QuadraticFlow(FlowModel):
    """The noise-free formula of `BayesCircuit`: an approximation to the `DBM` in three numbers.

    Outcome x runs dz/ds = f_x(z) from s = 0 to 1, where f_x is quadratic in z, and P = P₀ + z₀.
    The coefficients are fitted to the DBM on synthetic trials, and are smooth functions of α.

    >>> import leakybayes as lb, pandas as pd
    >>> run = lb.simulate(QuadraticFlow(alpha=0.6), pd.DataFrame({"outcome": [1, 1, 0]}))
    >>> run.prediction.sel(category=1).values.round(2)
    array([0.5 , 0.6 , 0.63])
    """

    def run(self, trials: Trials, options: RunOptions) -> Output:
        after = self.flow.follow(self.outcomes(trials), trials.bounds)[:, 0, 0]
        before = np.roll(after, 1)
        before[trials.bounds[:-1]] = 0
        shares = ((self.prior_mean[1] + moved).clip(0, 1) for moved in (before, after))
        output = prediction_output(*(np.column_stack([1 - share, share]) for share in shares))
        exact = self.exact().run(trials, RunOptions(options.seed))["prediction"]
        errors = np.abs(output["prediction"] - exact)[:, 1]
        strayed = uniform_filter1d(errors, _STRAY_TRIALS, mode="constant") > _STRAY
        what = f"strayed: the fitted flow stayed more than {_STRAY} from the DBM"
        note_fault(output, strayed, what)
        return output
