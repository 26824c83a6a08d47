"""What each learning rule asks the cells to hold, and how α sets the gains.

With y = P − P₀, a held value z should respond to an outcome x with
z ← `kept`·z + `news`·(x − P₀) + `relayed`·y. The gains are expressions in G, in ``alpha`` (its
value before the outcome) and in ``learnt`` (its value after).
"""

from typing import NamedTuple

from leakybayes.observers.sequences.gains import (
    GainRule,
    optimal_gains,
    optimal_slopes,
    paper_gains,
)

ELIGIBILITY, MEMORY = "eligibility", "memory"


class HeldValue(NamedTuple):
    """What one memory holds, and how an outcome updates it."""

    name: str
    #: Its share of the spiking cells. The error cells have the remainder.
    share: float
    kept: str
    news: str
    relayed: str = ""
    #: z, in units of x − P₀, can never exceed this while α keeps its first value.
    first_range: float = 1.0


class Rule(NamedTuple):
    #: In the order in which an outcome updates them.
    held: tuple[HeldValue, ...]
    #: y is `output_gain` times the last value.
    output_gain: str
    #: How long each update takes, in ms.
    update: float
    #: Statements that define what the held values' gains refer to.
    definitions: str = ""


def rule_for(gains: GainRule, alpha: float, prior_gain: float) -> Rule:
    """Return the rule of a circuit that starts at `alpha`."""
    return (_paper if gains == "paper" else _optimal)(alpha, prior_gain)


def _paper(alpha: float, prior_gain: float) -> Rule:
    """Here y = α·e, so the eligibility is the only memory, and α the gain of its output."""
    widest = prior_gain / (1 - paper_gains(alpha, prior_gain).recurrent)
    return Rule(
        (HeldValue(ELIGIBILITY, 0.8, "alpha * (1 - G)", "G", first_range=widest),), "alpha", 130.0
    )


def _optimal(alpha: float, prior_gain: float) -> Rule:
    """The full gradient needs e and y apart. The eligibility goes first, as it takes the old y."""
    beta, kappa = optimal_gains(alpha, prior_gain)
    slopes = optimal_slopes(alpha, prior_gain)
    widest_y = kappa / (1 - beta)
    widest_e = (slopes.recurrent * widest_y + abs(slopes.input)) / (1 - beta)
    held = (
        HeldValue(ELIGIBILITY, 0.45, "beta", "(1 - slope)", "slope", first_range=widest_e),
        HeldValue(MEMORY, 0.4, "beta", "(learnt - beta)", first_range=widest_y),
    )
    return Rule(held, "1", 90.0, _OPTIMAL_GAINS)


# `optimal_gains` and `optimal_slopes`, in the engines' language.
_OPTIMAL_GAINS = """\
paper = learnt * (1 - G)
spread = 1 + learnt**2 * (1 - 2*G)
beta = 2 * paper / (spread + sqrt(spread**2 - 4 * paper**2))
slope = ((1 - G) * (1 + beta**2) - 2 * learnt * (1 - 2*G) * beta) / (spread - 2 * paper * beta)"""
