"""The two gains of the leaky integrator y ← β·y + κ·(x − P₀), where y = P − P₀."""

import math
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple, Self

import pydantic
from numba.extending import register_jitable

from leakybayes.errors import ParameterError
from leakybayes.model import Model
from leakybayes.observers.sequences.adaptive_dbm import AdaptiveDBM
from leakybayes.observers.sequences.base import NEAR_ONE, SequenceModel
from leakybayes.observers.sequences.dbm import DBM
from leakybayes.parameters import Parameters, Search, parameter
from leakybayes.search import Free
from leakybayes.tasks.sequences import ChangePoint
from leakybayes.trials import Trials

GainRule = Literal["paper", "optimal"]

#: A learnt α stays between 0 and this, where the slopes of the optimal gains are still moderate.
MAX_LEARNT_ALPHA = 0.99


class Gains(NamedTuple):
    recurrent: float
    input: float


@register_jitable
def paper_gains(alpha: float, prior_gain: float) -> Gains:
    """β = α(1 − G) and κ = αG (Ryali, Reddy & Yu 2018, Eq 11)."""
    return Gains(alpha * (1 - prior_gain), alpha * prior_gain)


@register_jitable
def optimal_gains(alpha: float, prior_gain: float) -> Gains:
    """The best linear predictor: β = (c − √(c² − 4))/2 and κ = α − β.

    Here c = (1 + α² − 2Gα²)/(α(1 − G)). The root is taken in a form that holds at α = 0.
    """
    paper = alpha * (1 - prior_gain)
    spread = 1 + alpha**2 * (1 - 2 * prior_gain)
    recurrent = 2 * paper / (spread + math.sqrt(max(spread**2 - 4 * paper**2, 0.0)))
    return Gains(recurrent, alpha - recurrent)


@register_jitable
def paper_slopes(alpha: float, prior_gain: float) -> Gains:
    """dβ/dα and dκ/dα of `paper_gains`."""
    return Gains(1 - prior_gain, prior_gain)


@register_jitable
def optimal_slopes(alpha: float, prior_gain: float) -> Gains:
    """dβ/dα and dκ/dα of `optimal_gains`. Both grow without bound as α nears 1.

    They follow from differentiating α(1 − G)(1 + β²) = (1 + α²(1 − 2G))·β.
    """
    beta, kept, tilt = optimal_gains(alpha, prior_gain)[0], 1 - prior_gain, 1 - 2 * prior_gain
    slope = (kept * (1 + beta**2) - 2 * alpha * tilt * beta) / (
        1 + alpha**2 * tilt - 2 * alpha * kept * beta
    )
    return Gains(slope, 1 - slope)


def paper_fixed_point(alpha: float, prior_gain: float) -> float:
    """Where the paper's rule for α settles under small steps, given the true α.

    Its mean step vanishes at the positive root of α·G(1 − G)·â² + â − α = 0.

    >>> round(paper_fixed_point(0.9, 1 / 3), 3)
    0.779
    """
    return 2 * alpha / (1 + math.sqrt(1 + 4 * alpha**2 * prior_gain * (1 - prior_gain)))


GAINS = ("recurrent_gain", "input_gain")
_RECURRENT = Search(high=0.999999, starts=(0.1, 0.5, 0.75, 0.9, 0.97, 0.995), scale="logit")
_INPUT = Search(starts=(0.003, 0.015, 0.05, 0.12, 0.25, 0.5), scale="logit")
_STEP = Search(high=1.0, starts=(0.0, 0.01, 0.05, 0.2, 0.7), scale="logit", by_default=True)


class LeakyIntegrator(SequenceModel):
    """The parameters that the EXP observer and its circuit share."""

    alpha: float = parameter(
        0.7, "Assumed probability that the statistics stay", ge=0, le=1, fit=NEAR_ONE
    )
    gains: GainRule = parameter("paper", "How α sets the two gains", synaptic=True)
    recurrent_gain: float | None = parameter(
        None, "β, in place of the one α sets", ge=0, lt=1, fit=_RECURRENT, synaptic=True
    )
    input_gain: float | None = parameter(
        None, "κ, in place of the one α sets", ge=0, le=1, fit=_INPUT, synaptic=True
    )

    @pydantic.model_validator(mode="after")
    def _learns(self) -> Self:
        if self.gains == "optimal" and self.alpha == 1:
            raise ValueError("alpha must be below 1 with optimal gains, which never learn at 1")
        return self

    @property
    def effective_gains(self) -> Gains:
        """β and κ as used: those given outright, and otherwise those that α sets."""
        rule = paper_gains if self.gains == "paper" else optimal_gains
        from_alpha = rule(self.alpha, self.prior_gain)
        return Gains(
            from_alpha.recurrent if self.recurrent_gain is None else self.recurrent_gain,
            from_alpha.input if self.input_gain is None else self.input_gain,
        )

    def formula(self) -> "LeakyIntegrator":
        from leakybayes.observers.sequences.exp import EXP

        values = {name: getattr(self, name) for name in LeakyIntegrator.model_fields}
        return EXP.model_construct(**values) if self.is_stack else EXP(**values)

    def exact(self, task: Parameters | None = None) -> DBM:
        return DBM(alpha=self.alpha, prior=self.prior)

    def usual_task(self) -> ChangePoint:
        return ChangePoint(alpha=self.alpha, prior=self.prior)

    def optimum(self, truth: Model, swept: Collection[str]) -> dict[str, float]:
        if not isinstance(truth, DBM) or truth.prior != self.prior or "prior" in swept:
            return {}
        if set(GAINS) <= set(swept) and truth.alpha < 1:
            return dict(zip(GAINS, optimal_gains(truth.alpha, self.prior_gain), strict=True))
        follows_alpha = not self._given_outright and not {"gains", *GAINS} & set(swept)
        return truth.optimum(truth, swept) if follows_alpha and self.gains == "optimal" else {}

    def without_effect(self) -> dict[str, str]:
        overruled = {"gains": "both gains are given"} if self._given_outright == GAINS else {}
        return super().without_effect() | overruled

    def usual_free(self, trials: Trials) -> tuple[str, ...]:
        return GAINS if self._given_outright == GAINS else super().usual_free(trials)

    def free_parameters(
        self, trials: Trials, names: Sequence[str] | None, others: Sequence[Free] = ()
    ) -> tuple[Free, ...]:
        if names and "alpha" in names and set(GAINS) <= {*names, *self._given_outright}:
            raise ParameterError("free: alpha has no effect when both gains are given or free")
        return super().free_parameters(trials, names, others)

    @property
    def _given_outright(self) -> tuple[str, ...]:
        return tuple(gain for gain in GAINS if getattr(self, gain) is not None)


class AdaptiveIntegrator(SequenceModel):
    """The parameters that the adaptive EXP observer and its circuit share."""

    alpha: float = parameter(
        0.7, "α at the start of each sequence", ge=0, le=MAX_LEARNT_ALPHA, fit=NEAR_ONE
    )
    gains: GainRule = parameter(
        "paper", "How α sets the two gains, and so how it is learnt", synaptic=True
    )
    learning_rate: float = parameter(
        0.01, "ε, the step size of α's gradient descent", ge=0, fit=_STEP
    )

    def formula(self) -> "AdaptiveIntegrator":
        from leakybayes.observers.sequences.adaptive_exp import AdaptiveEXP

        return AdaptiveEXP(
            **{name: getattr(self, name) for name in AdaptiveIntegrator.model_fields}
        )

    def exact(self, task: Parameters | None = None) -> AdaptiveDBM:
        """A model that learns α is judged against the observer that infers α."""
        return AdaptiveDBM(prior=self.prior)

    def usual_task(self) -> ChangePoint:
        return ChangePoint(alpha=self.alpha, prior=self.prior)
