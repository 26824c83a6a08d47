"""The two gains of the leaky integrator y ← β·y + κ·(x − P₀), where y = P − P₀."""

import math
from typing import Literal, NamedTuple, Self

import pydantic
from numba.extending import register_jitable

from leakybayes.observers.sequences.base import SequenceModel
from leakybayes.parameters import parameter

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


class LeakyIntegrator(SequenceModel):
    """The parameters that the EXP observer and its circuit share."""

    alpha: float = parameter(0.7, "Assumed probability that the statistics stay", ge=0, le=1)
    gains: GainRule = parameter("paper", "How α sets the two gains")
    recurrent_gain: float | None = parameter(None, "β, in place of the one α sets", ge=0, lt=1)
    input_gain: float | None = parameter(None, "κ, in place of the one α sets", ge=0, le=1)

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


class AdaptiveIntegrator(SequenceModel):
    """The parameters that the adaptive EXP observer and its circuit share."""

    alpha: float = parameter(0.7, "α at the start of each sequence", ge=0, le=MAX_LEARNT_ALPHA)
    gains: GainRule = parameter("paper", "How α sets the two gains, and so how it is learnt")
    learning_rate: float = parameter(0.01, "ε, the step size of α's gradient descent", ge=0)
