"""Figure 2: when change is rare, the paper's gains fail and better ones do not."""

import numpy as np

from leakybayes.observers.sequences.gains import optimal_gains, paper_gains
from leakybayes.validation import plots
from leakybayes.validation.report import Check, Figure, Section, Table, at_least, at_most
from leakybayes.validation.suites.contract import SuiteOptions
from leakybayes.validation.suites.ryali2018.comparison import (
    Comparison,
    compare_at,
    draw_accuracy,
    draw_example,
    error_table,
)
from leakybayes.validation.suites.ryali2018.models import (
    CIRCUIT,
    COLOUR,
    DELTA,
    EXACT,
    FITTED,
    FIXED,
    FORMULA,
    PRIOR_GAIN,
    Replication,
    repeated,
)

ALPHA, ALPHAS, CIRCUIT_ALPHAS = 0.95, (0.2, 0.5, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99), (0.8, 0.95)

Findings = dict[float, Comparison]


def part(options: SuiteOptions) -> list[Section]:
    found, scored = repeated(options, measure, checks)
    caption = (
        "(a) Predictions at α = 0.95; ticks mark outcomes of 1. The circuit has the "
        "paper's gains. (b) Accuracy, as in Figure 1e, against the mean number of trials between "
        "changes. (c) The recurrent gain: the paper's, the closed form, and fitted to the DBM."
    )
    blocks: list[str | Figure | Table] = [
        "The paper fits EXP's gains numerically here. The best linear predictor also has a closed "
        'form, which is what gains="optimal" uses.',
        Figure("figure-2", draw(found), caption),
        Table(
            error_table(found, (FORMULA, FITTED, DELTA, FIXED)),
            "RMSE to the DBM. As change becomes rare, the delta rule overtakes the paper's EXP.",
            name="stable-errors",
        ),
    ]
    return [Section("Figure 2: rare change", blocks, scored)]


def measure(replication: Replication) -> Findings:
    return {
        alpha: compare_at(replication, alpha, circuit=alpha in CIRCUIT_ALPHAS) for alpha in ALPHAS
    }


def checks(found: Findings) -> list[Check]:
    fitted = _fitted_gains(found)
    optimal = [optimal_gains(alpha, PRIOR_GAIN).recurrent for alpha in found]
    lost = [at.accuracy(EXACT) - at.accuracy(FITTED) for at in found.values()]
    return [
        Check(
            "2a: RMSE of the paper's EXP over the fitted one's",
            at_least(2),
            "The paper's gains break down at α = 0.95.",
        ).score(found[ALPHA].error(FORMULA) / found[ALPHA].error(FITTED)),
        Check(
            "2a: RMSE of the fitted EXP to the DBM",
            at_most(0.05),
            "A leaky integrator stays near exact Bayes at α = 0.95.",
        ).score(found[ALPHA].error(FITTED)),
        Check(
            "2a: RMSE of the spiking circuit to EXP",
            at_most(0.015),
            "Spikes carry out the formula at α = 0.95, where its range is widest.",
        ).score(found[ALPHA].error(CIRCUIT, FORMULA), fault=found[ALPHA].fault),
        Check(
            "2b: most accuracy that the fitted EXP loses",
            at_most(0.01),
            "It picks as well as the DBM up to α = 0.99.",
        ).score(max(lost)),
        Check(
            "2c: largest gap of the fitted β to the closed form",
            at_most(0.015),
            "The optimal gains are those that a fit finds.",
        ).score(np.abs(fitted - optimal).max()),
    ]


def draw(found: Findings) -> plots.StyledFigure:
    figure, axes = plots.new_figure(2, 2)
    for unused in axes[0]:
        unused.remove()
    a, (b, c) = figure.add_subplot(axes[1, 0].get_gridspec()[0, :]), axes[1]
    draw_example(a, found[ALPHA], (EXACT, FORMULA, FITTED, DELTA, CIRCUIT), 150)

    draw_accuracy(b, {1 / (1 - alpha): at for alpha, at in found.items()})
    b.set_xscale("log")
    plots.label(b, "1/(1 − α) (trials)", "Fraction correct")

    alphas = np.linspace(0, 1, 201)
    for rule, name, role in (paper_gains, "Paper", FORMULA), (optimal_gains, "Closed form", FITTED):
        gains = [rule(alpha, PRIOR_GAIN).recurrent for alpha in alphas]
        c.plot(alphas, gains, color=COLOUR[role], label=name)
    c.plot(list(found), _fitted_gains(found), "o", color=COLOUR[EXACT], ms=4, label="Fitted")
    plots.label(c, "α", "Recurrent gain β")
    for letter, panel in zip("abc", (a, b, c), strict=True):
        panel.set_title(letter, loc="left", fontweight="bold")
    return figure


def _fitted_gains(found: Findings) -> np.ndarray:
    return np.array([dict(at.models[FITTED])["recurrent_gain"] for at in found.values()])
