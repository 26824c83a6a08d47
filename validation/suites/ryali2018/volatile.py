"""Figure 1: when change is frequent, EXP is close to exact Bayes."""

from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from numpy.lib.stride_tricks import sliding_window_view

from leakybayes.observers.sequences.gains import optimal_gains
from leakybayes.tasks import ChangePoint
from leakybayes.validation import plots
from leakybayes.validation.measures import rmse
from leakybayes.validation.measures.sequences import predictions
from leakybayes.validation.report import Check, Figure, Section, Table, at_least, at_most, near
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
    observe,
    repeated,
)

ALPHA, ALPHAS, CIRCUIT_ALPHAS = 0.7, (0.1, 0.3, 0.5, 0.7, 0.8, 0.9), (0.3, 0.7, 0.9)
FOUR = (1, 1, 1, 1)
REGRESSORS, LAGS, SHOWN = 40, 12, 60


@dataclass(frozen=True)
class Findings:
    by_alpha: dict[float, Comparison]
    learning_rate: np.ndarray
    #: Regression weights of each model's prediction on the last outcomes.
    weights: dict[str, np.ndarray]
    #: Predictions over four categories.
    four: dict[str, np.ndarray]
    fault: str

    @property
    def after_change(self) -> np.ndarray:
        """Whether the last outcome was the first after a change point."""
        return np.roll(self.by_alpha[ALPHA].trials.table["change"], 1)


def part(options: SuiteOptions) -> list[Section]:
    found, scored = repeated(options, measure, checks)
    caption = (
        "At α = 0.7 with a uniform prior. (a) Predictions; ticks mark outcomes of 1. "
        "(b) The DBM's learning rate; ticks mark change points. (c) EXP against the DBM. "
        "(d) Regression of each prediction on earlier outcomes. (e) Accuracy of picking the "
        "likelier outcome; the circuit's is EXP's plus their difference on its shorter run. "
        "(f) Four categories, one colour each: DBM solid, EXP dashed, circuit dots."
    )
    blocks: list[str | Figure | Table] = [
        "EXP and the spiking circuit have the paper's gains. The fitted EXP and the delta rule "
        "are fitted by least squares to the DBM's predictions, on separate trials.",
        Figure("figure-1", draw(found), caption),
        "Panel e separates the models less than their errors do: up to α = 0.7, the DBM and EXP "
        "both pick the last outcome again. A delta rule with a rate above one half would too.",
        Table(
            error_table(found.by_alpha, (FORMULA, FITTED, DELTA, FIXED)),
            "RMSE to the DBM.",
            name="volatile-errors",
        ),
    ]
    circuit = found.by_alpha[ALPHA].models[CIRCUIT]
    return [Section("Figure 1: frequent change", blocks, scored, models=[circuit])]


def measure(replication: Replication) -> Findings:
    by_alpha = {a: compare_at(replication, a, circuit=a in CIRCUIT_ALPHAS) for a in ALPHAS}
    main, paper = by_alpha[ALPHA], replication.paper
    history = sliding_window_view(main.trials.numbers("outcome")[:-1], REGRESSORS)
    design = np.column_stack([history[:, ::-1], np.ones(len(history))])
    names = (EXACT, FORMULA, DELTA)
    targets = np.column_stack([main.predictions[name][REGRESSORS:] for name in names])
    coefficients = np.linalg.solve(design.T @ design, design.T @ targets)
    weights = dict(zip(names, coefficients[:LAGS].T, strict=True))

    trials = replication.trials(ChangePoint(alpha=ALPHA, prior=FOUR), replication.length(1000, 150))
    four = {
        EXACT: predictions(paper.exact(alpha=ALPHA, prior=FOUR), trials),
        FORMULA: predictions(paper.formula(alpha=ALPHA, prior=FOUR), trials),
        CIRCUIT: replication.run_circuit(paper.circuit(alpha=ALPHA, prior=FOUR), trials)[
            "prediction"
        ],
    }
    learning_rate = observe(main.models[EXACT], main.trials)["learning_rate"]
    return Findings(by_alpha, learning_rate, weights, four, replication.fault)


def checks(found: Findings) -> list[Check]:
    main, changed, rate = found.by_alpha[ALPHA], found.after_change, found.learning_rate
    formula, exact = main.predictions[FORMULA], main.predictions[EXACT]
    lost = [at.accuracy(EXACT) - at.accuracy(FORMULA) for at in found.by_alpha.values()]
    return [
        Check("1a: RMSE of EXP to the DBM", at_most(0.025), "EXP is near exact Bayes.").score(
            main.error(FORMULA)
        ),
        Check(
            "1a: RMSE of the delta rule over EXP's", at_least(3), "The persistent prior matters."
        ).score(main.error(DELTA) / main.error(FORMULA)),
        Check(
            "1a: RMSE of the spiking circuit to EXP", at_most(0.01), "Spikes carry out the formula."
        ).score(main.error(CIRCUIT, FORMULA), fault=found.fault),
        Check(
            "1b: RMS gap of the learning rate to G", at_most(0.07), "The rate is nearly constant."
        ).score(rmse(rate, PRIOR_GAIN)),
        Check(
            "1b: rise of the learning rate after a change",
            near(0, 0.01),
            "The DBM hardly notices a change point.",
        ).score(rate[changed].mean() - rate[~changed].mean()),
        Check(
            "1c: EXP's RMSE after a change over that elsewhere",
            near(1, 0.2),
            "EXP is as good just after a change.",
        ).score(rmse(formula[changed], exact[changed]) / rmse(formula[~changed], exact[~changed])),
        Check(
            "1d: largest gap of the DBM's weights to an exponential",
            at_most(0.005),
            "The DBM discounts the past as the optimal gains say.",
        ).score(np.abs(found.weights[EXACT] - _exponential()).max()),
        Check(
            "1e: most accuracy that EXP loses", at_most(0.015), "EXP picks as well up to α = 0.9."
        ).score(max(lost)),
        Check(
            "1e: accuracy of the DBM less FBM's", at_least(0.05), "Recent outcomes are informative."
        ).score(main.accuracy(EXACT) - main.accuracy(FIXED)),
        Check(
            "1f: RMSE of EXP to the DBM, four categories",
            at_most(0.025),
            "EXP is near exact Bayes for m > 2.",
        ).score(rmse(found.four[FORMULA], found.four[EXACT])),
        Check(
            "1f: RMSE of the spiking circuit to EXP, four categories",
            at_most(0.015),
            "Spikes carry out the m-ary formula.",
        ).score(rmse(found.four[CIRCUIT], found.four[FORMULA]), fault=found.fault),
    ]


def draw(found: Findings) -> plots.StyledFigure:
    figure, ((a, b), (c, d), (e, f)) = plots.new_figure(3, 2)
    main = found.by_alpha[ALPHA]
    draw_example(a, main, (EXACT, FORMULA, DELTA, CIRCUIT), SHOWN)

    b.plot(found.learning_rate[:SHOWN], color=COLOUR[EXACT], label="DBM, Gₜ")
    b.axhline(PRIOR_GAIN, color=COLOUR[FORMULA], label="EXP, G")
    changes = np.flatnonzero(main.trials.table["change"][:SHOWN])
    b.plot(changes, np.full(changes.size, 0.02), "|", color=plots.GREY)
    b.set_ylim(0, 0.5)
    plots.label(b, "Trial", "Learning rate", above=True)

    exact, formula = (main.predictions[name][:600] for name in (EXACT, FORMULA))
    changed = found.after_change[:600]
    for rows, name, colour in (~changed, "No change", 5), (changed, "After a change", 1):
        c.plot(exact[rows], formula[rows], ".", ms=3, color=plots.COLOURS[colour], label=name)
    plots.identity_line(c)
    plots.label(c, "DBM's probability of 1", "EXP's probability of 1")

    lags = np.arange(1, LAGS + 1)
    d.plot(lags, found.weights[EXACT], "o", color=COLOUR[EXACT], ms=4, label=EXACT)
    d.plot(lags, _exponential(), color=COLOUR[FITTED], label="Exponential of the optimal gains")
    for name in FORMULA, DELTA:
        d.plot(lags, found.weights[name], color=COLOUR[name], label=name)
    plots.label(d, "Trials back", "Weight")

    draw_accuracy(e, found.by_alpha)
    plots.label(e, "α", "Fraction correct")
    _draw_four(f, found.four)
    plots.letter_panels(figure)
    return figure


def _draw_four(axes: Axes, four: dict[str, np.ndarray]) -> None:
    for category, colour in enumerate(plots.COLOURS[: len(FOUR)]):
        for name, style in (EXACT, "-"), (FORMULA, "--"), (CIRCUIT, "."):
            axes.plot(four[name][: SHOWN // 2, category], style, color=colour, lw=1, ms=4)
    plots.label(axes, "Trial", "Probability")


def _exponential() -> np.ndarray:
    gains = optimal_gains(ALPHA, PRIOR_GAIN)
    return gains.input * gains.recurrent ** np.arange(LAGS)
