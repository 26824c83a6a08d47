"""Theorem 1 and Corollary 1, tested on every short sequence."""

import itertools
from dataclasses import dataclass

import numpy as np
import pandas as pd

from leakybayes.trials import Trials
from leakybayes.validation import plots
from leakybayes.validation.measures.sequences import predictions
from leakybayes.validation.report import Check, Figure, Section, between, near
from leakybayes.validation.suites.contract import SuiteOptions
from leakybayes.validation.suites.ryali2018.models import Replication, observe

Prior = tuple[float, ...]

LENGTH = 6
ALPHAS = np.geomspace(0.001, 0.5, 12)
#: The order in α of EXP's error, for each prior.
ORDERS: dict[Prior, int] = {(1, 1): 3, (1, 4): 2, (1, 1, 1): 2, (1, 3, 9): 2}
PSEUDO_COUNTS = np.geomspace(1, 30, 20)
BOUND = 0.062
TINY_ALPHA = 1e-6


@dataclass(frozen=True)
class Findings:
    #: For each prior and α, the largest error of EXP, and of the learning rate's expansion.
    prediction_error: dict[Prior, np.ndarray]
    rate_error: dict[Prior, np.ndarray]
    #: For 2 and 3 categories, the largest |Gₜ − G|/α over the first two pseudo-counts.
    slopes: dict[int, np.ndarray]


def part(options: SuiteOptions) -> list[Section]:
    found = measure(Replication(options))
    caption = (
        f"The largest error over every sequence of {LENGTH} outcomes, for four priors. (a) EXP's "
        "prediction. (b) The learning rate's first-order expansion. (c) The DBM's first-order "
        "term for each Beta(a, b) prior, measured at α = 10⁻⁶."
    )
    blocks: list[str | Figure] = [
        "Theorem 1 expands the DBM's learning rate as G plus a term of order α that depends on "
        "the last outcome, and Corollary 1 does so for m categories. Dropping that term gives "
        "EXP. Its error is of order α³ for a symmetric binary prior, and α² for every other "
        "prior, uniform ones over more categories included.",
        Figure("theorem-1", draw(found), caption),
    ]
    return [Section("Theorem 1 and Corollary 1", blocks, checks(found))]


def measure(replication: Replication) -> Findings:
    paper, prediction_error, rate_error = replication.paper, {}, {}
    for prior in ORDERS:
        trials, errors = _every_sequence(len(prior), LENGTH), []
        term = _first_order_term(trials, prior)
        for alpha in ALPHAS:
            exact = observe(paper.exact(alpha=alpha, prior=prior), trials)
            gap = predictions(paper.formula(alpha=alpha, prior=prior), trials) - exact["prediction"]
            rate_gap = exact["learning_rate"] - (1 / (sum(prior) + 1) - alpha * term)
            errors.append((np.abs(gap).max(), np.abs(rate_gap).max()))
        prediction_error[prior], rate_error[prior] = np.array(errors).T

    def slope(trials: Trials, prior: Prior) -> float:
        rate = observe(paper.exact(alpha=TINY_ALPHA, prior=prior), trials)["learning_rate"]
        return np.abs(rate - 1 / (sum(prior) + 1)).max() / TINY_ALPHA

    slopes = {}
    for rest in (), (1,):
        pairs, counts = _every_sequence(2 + len(rest), 2), PSEUDO_COUNTS
        slopes[2 + len(rest)] = np.array(
            [[slope(pairs, (a, b, *rest)) for a in counts] for b in counts]
        )
    return Findings(prediction_error, rate_error, slopes)


def checks(found: Findings) -> list[Check]:
    claims = []
    for prior, order in ORDERS.items():
        claims += [
            Check(
                f"{_source(len(prior))}: order of EXP's error, prior {prior}",
                near(order, 0.05),
                f"The error falls as α to the power {order}.",
            ).score(_order(found.prediction_error[prior])),
            Check(
                f"{_source(len(prior))}: order of the expansion's error, prior {prior}",
                near(2, 0.05),
                "The first-order term of the learning rate is right.",
            ).score(_order(found.rate_error[prior])),
        ]
    return claims + [
        Check(
            f"{_source(categories)}: largest first-order term",
            between(0.06, BOUND),
            "The bound for pseudo-counts of 1 or more holds, and is nearly reached.",
        ).score(slopes.max())
        for categories, slopes in found.slopes.items()
    ]


def draw(found: Findings) -> plots.StyledFigure:
    figure, (a, b, c) = plots.new_figure(1, 3)
    for prior in ORDERS:
        a.loglog(ALPHAS, found.prediction_error[prior], label=str(prior))
        b.loglog(ALPHAS, found.rate_error[prior])
    plots.label(a, "α", "Error of the prediction")
    plots.label(b, "α", "Error of the learning rate")
    plots.heat_map(c, PSEUDO_COUNTS, PSEUDO_COUNTS, found.slopes[2], "|Gₜ − G|/α", vmax=BOUND)
    c.set(xscale="log", yscale="log", xlim=PSEUDO_COUNTS[[0, -1]], ylim=PSEUDO_COUNTS[[0, -1]])
    plots.label(c, "a", "b")
    plots.letter_panels(figure)
    return figure


def _every_sequence(categories: int, length: int) -> Trials:
    outcomes = np.ravel(list(itertools.product(range(categories), repeat=length)))
    return Trials(pd.DataFrame({"outcome": outcomes, "block": np.arange(outcomes.size) // length}))


def _first_order_term(trials: Trials, prior: Prior) -> np.ndarray:
    """The coefficient of α in 1 − Gₜ (Eq 10 and 16), for the category seen on each trial."""
    outcomes, total = trials.categories("outcome", len(prior)), sum(prior)
    own = np.array(prior)[outcomes]
    rest = total - own
    scale = (own**2 - rest**2) / (own * rest * (total + 1) ** 2 * (total + 2))
    term = scale * np.where(np.roll(outcomes, 1) == outcomes, rest, -own)
    term[trials.bounds[:-1]] = 0
    return term


def _order(errors: np.ndarray) -> float:
    """The slope on log axes, at the smallest values of α."""
    return float(np.log(errors[1] / errors[0]) / np.log(ALPHAS[1] / ALPHAS[0]))


def _source(categories: int) -> str:
    return "Theorem 1" if categories == 2 else "Corollary 1"
