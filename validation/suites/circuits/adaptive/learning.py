"""Does the circuit learn α as its rule does, and does that find the true α?"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from leakybayes.circuits import AdaptiveCircuit
from leakybayes.observers import SequenceModel
from leakybayes.tasks import ChangePoint, ChangingVolatility
from leakybayes.validation.measures import Run, rms
from leakybayes.validation.measures.activity import differing_spikes, mean_rate
from leakybayes.validation.measures.sequences import errors_to, rmse_to_formula
from leakybayes.validation.report import Check, Section, at_most, between, near
from leakybayes.validation.suites.bench import FAST_ENGINE, Bench, Blocks, Need, Probe, Topic, probe
from leakybayes.validation.suites.circuits.adaptive.figures import mechanism_figure, tracking_figure
from leakybayes.validation.suites.circuits.sequences import accuracy, cortex, memory
from leakybayes.validation.suites.circuits.sequences.runs import (
    ANY_SPACING,
    IRREGULAR,
    Spacing,
    each,
    even_spacing,
    headlined,
    learns_alpha,
    repeats,
    world,
)
from leakybayes.validation.suites.contract import SuiteOptions

RULES = {"paper": "the paper's rule", "optimal": "optimal gains"}
#: The true α in each stretch of the changing world, and the trials in a stretch.
ALPHAS, STRETCH = (0.3, 0.9, 0.3), 2500
SHORT_TRIALS, SHORTEST_GAP = 200, 200.0
LESION = 0.2
QUESTION = "Does it learn the volatility?"
#: Brian2 takes about a second for each simulated second.
MAX_BRIAN_TRIALS = 30


class Settling(NamedTuple):
    """A run in which α has settled by half way. A steadier world needs a smaller step."""

    truth: float
    start: float
    learning_rate: float
    trials: int


SETTLING = [
    Settling(0.3, 0.5, 0.03, 2400),
    Settling(0.7, 0.5, 0.02, 3000),
    Settling(0.9, 0.7, 0.01, 3000),
]
#: The rule, which is cheap, is run for this many trials to find where it settles.
RULE_TRIALS = 200_000


def learning(
    bench: Bench,
    task: ChangePoint | ChangingVolatility,
    n_trials: int,
    spacing: Spacing | None = None,
) -> list[Run]:
    """By default outcomes come as fast as the model allows, which makes long runs cheap."""
    spacing = spacing or even_spacing(bench.model, SHORTEST_GAP)
    n_trials = min(n_trials, MAX_BRIAN_TRIALS) if bench.options.engine == "brian2" else n_trials
    return repeats(
        bench, task.replace(prior=bench.model.prior, spacing=spacing), n_trials, "adaptive"
    )


def in_changing_world(bench: Bench) -> list[Run]:
    return learning(
        bench, ChangingVolatility(alphas=ALPHAS, stretch=STRETCH), len(ALPHAS) * STRETCH
    )


def at_uneven_onsets(bench: Bench) -> list[Run]:
    return learning(bench, ChangePoint(alpha=0.9), SHORT_TRIALS, IRREGULAR)


def _swing(run: Run) -> float:
    """Return the lesser of α's rise and fall between the second halves of the three stretches."""
    before, during, after = run["alpha"].reshape(len(ALPHAS), 2, -1)[:, 1].mean(axis=1)
    return float(np.minimum(during - before, during - after))


def _rule_keeps_up(bench: Bench) -> bool:
    swings = each(_swing, in_changing_world(bench.on(bench.model.formula())))
    return tracks.check.threshold.admits(swings.mean())


REPORTS_ALPHA = Need(lambda bench: "alpha" in in_changing_world(bench)[0], "It returns no α.")
_KEEPS_UP = Need(_rule_keeps_up, "With these parameters the rule itself does not keep up.")
_IN_FULL = Need(
    lambda bench: not bench.options.quick, "It takes too long for --quick.", of_options=True
)


@probe(
    "RMS gap in α",
    at_most(0.05),
    REPORTS_ALPHA,
    limit=lambda bench: at_most(0.05 if bench.spiking else 0.01),
)
def follows(bench: Bench, runs: Callable[[Bench], list[Run]] = in_changing_world) -> np.ndarray:
    """α follows the learning rule, trial by trial."""
    return each(lambda run: rms(errors_to(run.model.formula(), run, "alpha")), runs(bench))


@probe("RMSE to adaptive EXP", at_most(0.015))
def predicts(bench: Bench, runs: Callable[[Bench], list[Run]] = in_changing_world) -> np.ndarray:
    """The predictions follow the rule's."""
    return each(rmse_to_formula, runs(bench))


@probe(
    "α's rise or fall, whichever is less", between(0.3, 0.75), FAST_ENGINE, REPORTS_ALPHA, _KEEPS_UP
)
def tracks(bench: Bench) -> np.ndarray:
    """α makes from half to about all of the true change from 0.3 to 0.9, and back."""
    return each(_swing, in_changing_world(bench))


def settles(case: Settling) -> Probe:
    def mean_alpha(bench: Bench) -> np.ndarray:
        # Most of α's wander is due to the outcomes, and so is shared with the rule's. Taking the
        # rule's out, and putting back its long-run mean, does the work of a far longer run.
        bench = bench.on(bench.model.replace(alpha=case.start, learning_rate=case.learning_rate))
        rule, task, late = bench.model.formula(), ChangePoint(alpha=case.truth), case.trials // 2
        gaps, long_run = (
            learning(bench, task, case.trials),
            learning(bench.on(rule), task, RULE_TRIALS),
        )
        gap = each(lambda run: errors_to(rule, run, "alpha")[late:].mean(), gaps)
        return gap + each(lambda run: run["alpha"][late:].mean(), long_run)

    name, meaning = f"mean α when the true α is {case.truth:g}", "The learnt α is the true one."
    check = Check(name, near(case.truth, 0.05), meaning)
    return Probe(check, mean_alpha, [FAST_ENGINE, _IN_FULL])


@probe("Spikes that differ between the engines, without noise", at_most(0))
def same_spikes(bench: Bench) -> int:
    """Both engines give every spike the same step, while α is changing."""
    quiet, seed = bench.on(bench.model.noise_free(), faults_count=False), bench.options.seed
    trials = world(quiet.model, even_spacing(quiet.model, 0)).sample(3, seed=seed)
    return differing_spikes(
        *(quiet.run(trials, seed, engine=e, record=("spikes",)) for e in ("fast", "brian2"))
    )


UNEVEN = predicts.variant("onsets 0.5 to 3 s apart", ANY_SPACING, runs=at_uneven_onsets)
FIRING = replace(accuracy.firing, measure=lambda bench: each(mean_rate, in_changing_world(bench)))


def _at_uneven_onsets(probe: Probe, case: str) -> Probe:
    return replace(probe, needs=()).variant(case, runs=at_uneven_onsets)


def built_in(options: SuiteOptions, circuit: AdaptiveCircuit | None = None) -> Section:
    """Check a circuit under both rules, at both levels."""
    circuit = circuit or AdaptiveCircuit(alpha=0.5, learning_rate=0.05)
    checks, changing, spiking = [], {}, []
    for gains, rule in RULES.items():
        rate = Bench(circuit.replace(gains=gains, level="rate"), options, f"Rate circuit, {rule}")
        bench = Bench(circuit.replace(gains=gains), options, f"Spiking circuit, {rule}")
        shown = [
            headlined(follows, QUESTION, "gap in α"),
            headlined(tracks, QUESTION, "swing of α"),
        ]
        checks += [rate.score(follows), *map(bench.score, (*shown, UNEVEN))]
        damaged = bench.on(bench.model.replace(lesion=LESION, damage_at=SHORT_TRIALS // 10))
        case = f"after losing {LESION:.0%} of the cells"
        checks += [damaged.score(_at_uneven_onsets(one, case)) for one in (follows, predicts)]
        changing[rule.capitalize()] = in_changing_world(bench)[0]
        spiking += [in_changing_world(bench), at_uneven_onsets(bench)]
    many, optimal = bench.on(bench.model.replace(prior=(2, 1, 1))), bench.model
    checks += [many.score(_at_uneven_onsets(one, "prior (2, 1, 1)")) for one in (follows, predicts)]
    checks += [bench.score(one) for one in cortex.PROBES]
    checks += [bench.score(settles(case)) for case in SETTLING]
    fixed = bench.on(optimal.replace(alpha=0.7, learning_rate=0))
    checks += [
        bench.score(
            accuracy.firing.variant(
                "highest of these cases", cases=[*spiking, at_uneven_onsets(many)]
            )
        ),
        fixed.score(memory.erased.variant("at a fixed α")),
        bench.score(same_spikes),
    ]
    text = (
        f"α is a synaptic gain in a network of {circuit.neurons} spiking cells. It starts at "
        f"{circuit.alpha:g}, with a learning rate of {circuit.learning_rate:g}, and the true α "
        f"changes every {STRETCH:,} trials. The paper's rule "
        "(Eq 15, corrected) stops short of a high α; the full gradient on the optimal gains does "
        "not. Where it settles is measured at learning rates of "
        f"{', '.join(f'{case.learning_rate:g}' for case in SETTLING)}, from a start 0.2 away: "
        f"its gap to the rule on the same trials, plus the rule's mean over {RULE_TRIALS:,}."
    )
    figures = [mechanism_figure(Bench(circuit, options)), tracking_figure(changing)]
    return Section(TOPIC.title, [text, *figures], checks, models=[circuit, optimal])


def _illustrate(bench: Bench) -> Blocks:
    text = "The thresholds are those of the built-in circuit at its default size."
    return (
        [text, tracking_figure({"": in_changing_world(bench)[0]})]
        if REPORTS_ALPHA.met(bench)
        else [text]
    )


TOPIC = Topic(
    "The circuit learns the volatility",
    SequenceModel,
    [follows, tracks, predicts, UNEVEN, FIRING],
    _illustrate,
    [Need(learns_alpha, "The model does not learn α.")],
    built_in,
)
