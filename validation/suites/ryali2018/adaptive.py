"""Section 2.3: where a learnt α settles, and how it follows a change of volatility."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from leakybayes.observers.sequences.gains import paper_fixed_point
from leakybayes.tasks import ChangePoint, ChangingVolatility
from leakybayes.trials import Trials
from leakybayes.validation import plots
from leakybayes.validation.measures import rmse
from leakybayes.validation.report import Check, Figure, Section, Table, at_least, at_most
from leakybayes.validation.suites.contract import SuiteOptions
from leakybayes.validation.suites.ryali2018.models import (
    CIRCUIT,
    COLOUR,
    EXACT,
    FITTED,
    FORMULA,
    PRIOR_GAIN,
    Replication,
    observe,
    repeated,
)

ALPHAS = np.array([0.3, 0.5, 0.7, 0.9, 0.95])
RULES = {"paper": "Equation 15", "optimal": "Optimal gains"}
RULE_COLOUR = {"paper": COLOUR[FORMULA], "optimal": COLOUR[FITTED]}
SLOW_RATE, FAST_RATE = 0.003, 0.05
CHANGING = ChangingVolatility(alphas=(0.3, 0.9), stretch=2000, spacing=(400, 400))


@dataclass(frozen=True)
class Findings:
    #: For each rule, the mean of α over the last four fifths of a long run at each true α.
    settled: dict[str, np.ndarray]
    #: The exact posterior's mean and SD of α, at each true α.
    posterior: np.ndarray
    #: For each rule, α over (seed, trial) under changing volatility.
    tracks: dict[str, np.ndarray]
    #: For each rule, the spiking circuit's α on the first seed's trials.
    spiking: dict[str, np.ndarray]
    fault: str


def part(options: SuiteOptions) -> list[Section]:
    found, scored = repeated(options, measure, checks)
    table = {"True α": ALPHAS, "Equation 15, in theory": _fixed_points(ALPHAS)}
    table |= {RULES[rule]: alphas for rule, alphas in found.settled.items()}
    table |= {"Exact posterior mean": found.posterior[0], "Its SD": found.posterior[1]}
    caption = (
        f"(a) Where α settles at a learning rate of {SLOW_RATE}; lines are theory. (b) α at a "
        f"learning rate of {FAST_RATE} while the true α changes: mean ± SE over seeds. "
        "(c, d) One of those runs under each rule, with the spiking circuit on the same trials."
    )
    blocks: list[str | Figure | Table] = [
        "Equation 15 is used with the previous outcome in its derivative; as printed, it drives α "
        "to 1. Corrected, it settles below the truth. The full gradient on the optimal gains has "
        "no such bias at small learning rates. The exact observer infers α as well as the "
        "probabilities, from the first 3% of the same trials.",
        Figure("adaptive", draw(found), caption),
        Table(pd.DataFrame(table), "Where α settles.", name="settled-alpha"),
    ]
    return [Section("Learning the volatility", blocks, scored)]


def measure(replication: Replication) -> Findings:
    paper, length = replication.paper, replication.length(1_000_000, 300_000)
    settled: dict[str, list[float]] = {rule: [] for rule in RULES}
    posterior = []
    for alpha in ALPHAS:
        trials = replication.trials(ChangePoint(alpha=alpha), length)
        for rule, means in settled.items():
            learner = paper.adaptive(alpha=0.5, gains=rule, learning_rate=SLOW_RATE)
            means.append(observe(learner, trials)["alpha"][length // 5 :].mean())
        first = Trials(trials.table.head(replication.length(30_000, 10_000)))
        exact = observe(paper.adaptive_exact(), first)
        posterior.append((exact["alpha"][-1], exact["alpha_sd"][-1]))

    repeats = [replication.trials(CHANGING, 3 * CHANGING.stretch, str(seed)) for seed in range(20)]
    first = Trials(repeats[0].table.head(replication.length(len(repeats[0]), 1500)))
    tracks, spiking = {}, {}
    for rule in RULES:
        shared = {"alpha": 0.5, "gains": rule, "learning_rate": FAST_RATE}
        learner = paper.adaptive(**shared)
        tracks[rule] = np.array([observe(learner, trials)["alpha"] for trials in repeats])
        spiking[rule] = replication.run_circuit(paper.adaptive_circuit(**shared), first)["alpha"]
    by_rule = {rule: np.array(means) for rule, means in settled.items()}
    return Findings(by_rule, np.array(posterior).T, tracks, spiking, replication.fault)


def checks(found: Findings) -> list[Check]:
    claims = [
        Check(
            "Equation 15: largest gap of α to its fixed point",
            at_most(0.02),
            "The paper's rule settles where its mean step vanishes, below the true α.",
        ).score(np.abs(found.settled["paper"] - _fixed_points(ALPHAS)).max()),
        Check(
            "Optimal gains: largest gap of α to the truth",
            at_most(0.02),
            "The full gradient removes the bias.",
        ).score(np.abs(found.settled["optimal"] - ALPHAS).max()),
        Check(
            "Exact observer: mean gap of α to the truth",
            at_most(0.03),
            "The posterior finds the true α from far fewer trials.",
        ).score(np.abs(found.posterior[0] - ALPHAS).mean()),
    ]
    for rule, tracks in found.tracks.items():
        late = tracks.reshape(len(tracks), 3, -1)[:, :, CHANGING.stretch // 2 :].mean(axis=2)
        spiking = found.spiking[rule]
        claims += [
            Check(
                f"{RULES[rule]}: swing of α with the volatility",
                at_least(0.3),
                "α rises and falls again as the true α goes from 0.3 to 0.9 and back.",
            ).score(late[:, 1] - late[:, [0, 2]].max(axis=1)),
            Check(
                f"{RULES[rule]}: RMS gap of the spiking circuit's α to the rule's",
                at_most(0.05),
                "A synapse with a local rule learns α as the formula does.",
            ).score(rmse(spiking, tracks[0, : spiking.size]), fault=found.fault),
        ]
    return claims


def draw(found: Findings) -> plots.StyledFigure:
    figure, ((a, b), single_runs) = plots.new_figure(2, 2)
    truths = np.linspace(0.2, 1, 50)
    a.plot(truths, _fixed_points(truths), color=RULE_COLOUR["paper"], lw=1)
    a.errorbar(ALPHAS, *found.posterior, fmt="_", ms=10, color=COLOUR[EXACT], label="Exact, ± SD")
    steps = np.arange(0, 3 * CHANGING.stretch, 20)
    truth = np.array(CHANGING.alphas)[steps // CHANGING.stretch % 2]
    b.step(steps, truth, where="post", color=plots.GREY, label="True")
    for rule, name in RULES.items():
        a.plot(ALPHAS, found.settled[rule], "o", ms=4, color=RULE_COLOUR[rule], label=name)
        plots.mean_band(b, steps, found.tracks[rule][:, steps], color=RULE_COLOUR[rule], label=name)
    for panel, (rule, name) in zip(single_runs, RULES.items(), strict=True):
        spiking = found.spiking[rule]
        formula = found.tracks[rule][0, : spiking.size]
        panel.plot(formula, color=RULE_COLOUR[rule], lw=3, alpha=0.5, label=name)
        panel.plot(spiking, color=COLOUR[CIRCUIT], lw=0.7, label=CIRCUIT)
        plots.label(panel, "Trial", "α", above=True)
    plots.identity_line(a)
    plots.label(a, "True α", "Learnt α")
    plots.label(b, "Trial", "α", above=True)
    plots.letter_panels(figure)
    return figure


def _fixed_points(alphas: np.ndarray) -> np.ndarray:
    return np.array([paper_fixed_point(alpha, PRIOR_GAIN) for alpha in alphas])
