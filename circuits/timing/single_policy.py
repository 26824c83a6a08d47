"""The circuit that learns one policy from reward, with no prior or cost of its own."""

from typing import ClassVar

import numpy as np

from leakybayes.circuits.timing.base import ScalarCircuit
from leakybayes.circuits.timing.estimating import Layer, policy_layer
from leakybayes.claims import Claim
from leakybayes.observers.timing import BLS
from leakybayes.parameters import parameter


class PolicyCircuit(ScalarCircuit):
    """The implicit learner: `TimingCircuit` with one reward-trained map in place of prior and cost.

    estimate = Σ_j a_j·w_j, where a_j is the normalised activity of the unit that prefers the
    measurement T_j. It starts at w_j = T_j. Given a `prior`, it starts as if long trained under
    that prior with no cost shift, at the ideal observer's answer to each T_j.

    Outputs in ms: `measurement`, `estimate`, `response` (NaN where `missed`), and `learned_policy`
    over (sequence, preferred). Also `reward`.

    >>> import leakybayes as lb
    >>> trials = lb.tasks.ReadySetGo().sample(2000, seed=1)
    >>> run = lb.simulate(PolicyCircuit(level="rate"), trials, seed=1)
    >>> run.learned_policy.sel(preferred=1100, method="nearest").item() < 1050
    True
    """

    policy_rate: float = parameter(
        0.02, "Learning rate of the policy while on target", unit="1/trial", ge=0, le=0.2
    )

    learned: ClassVar = ("learned_policy", "ms")
    layer_names: ClassVar = {"spiking": "policy", "rate": "policy"}

    @property
    def reward_rate(self) -> float:
        return self.policy_rate

    def claims(self) -> set[Claim]:
        return set() if self.prior is None else {Claim.KEEPS_POLICY}

    def layer(self, preferred: np.ndarray) -> Layer:
        naive = self.prior is None
        answers = preferred if naive else BLS(prior=self.prior, wm=self.wm).policy(preferred)
        return policy_layer(answers)
