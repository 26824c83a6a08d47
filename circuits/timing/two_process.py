"""The circuit that holds prior and cost apart."""

from typing import ClassVar

import numpy as np

from leakybayes.circuits.timing.base import ScalarCircuit
from leakybayes.circuits.timing.estimating import FIRST_RATE, UNIT_SPACING, Layer, prior_layer
from leakybayes.claims import Claim
from leakybayes.parameters import Search, parameter
from leakybayes.tasks.timing import Empirical

DEFAULT_PRIOR_RATE = 0.003


class TimingCircuit(ScalarCircuit):
    """Measures an interval, weighs it by a prior held in synapses, and ramps to Go.

    estimate = Σ_j T_j·w_j·L_j / Σ_j w_j·L_j + b, where L_j is the tuning of the unit that prefers
    T_j to the measuring cells. The prior w is learned by a Hebbian rule that never sees the true
    interval, and the shift b from reward alone. A given `prior` stays fixed unless `prior_rate` is
    given too. With ``level="spiking"``, spikes carry everything from Ready to Go, which is itself a
    spike; only the rules of plasticity are equations.

    Outputs in ms: `measurement`, `estimate`, `response` (NaN where `missed`) and `learned_shift`.
    Also `reward`, and `learned_prior` over (sequence, preferred).

    >>> import leakybayes as lb
    >>> trials = lb.tasks.ReadySetGo().sample(300, seed=1)
    >>> run = lb.simulate(TimingCircuit(wm=0.16, level="rate"), trials, seed=1)
    >>> bool(run.estimate.std() < run.stimulus.std() < run.measurement.std())
    True
    """

    prior_rate: float | None = parameter(
        None,
        f"Learning rate of the prior, to which it falls from {FIRST_RATE} at a flat start; if left "
        f"out, {DEFAULT_PRIOR_RATE}, or 0 with a given prior",
        unit="1/trial",
        ge=0,
        le=0.5,
        fit=Search(low=1e-4, starts=(0.003,), scale="log"),
    )
    cost_rate: float = parameter(
        0.0015,
        "Learning rate of the shift while on target",
        unit="1/trial",
        ge=0,
        le=0.05,
        fit=Search(low=1e-4, starts=(0.002,), scale="log"),
    )

    readouts: ClassVar = {"learned_shift": "shift"}
    learned: ClassVar = ("learned_prior", "")
    layer_names: ClassVar = {"spiking": "posterior", "rate": "prior"}

    @property
    def reward_rate(self) -> float:
        return self.cost_rate

    def claims(self) -> set[Claim]:
        return {Claim.LEARNS_COST, *[Claim.LEARNS_PRIOR] * (self.prior is None)}

    def layer(self, preferred: np.ndarray) -> Layer:
        if self.prior is None:
            weights = np.full(len(preferred), 1 / len(preferred))
            last_rate = DEFAULT_PRIOR_RATE if self.prior_rate is None else self.prior_rate
            first_rate = FIRST_RATE if last_rate else 0.0
        else:
            intervals, masses = self.prior.quadrature(UNIT_SPACING / 2, relative=True)
            weights = Empirical(values=tuple(intervals), weights=tuple(masses)).masses(preferred)
            first_rate = last_rate = self.prior_rate or 0.0
        return prior_layer(
            preferred, weights, wm=self.wm, first_rate=first_rate, last_rate=last_rate
        )
