"""Does the circuit learn α as its rule does, and does that find the true α?"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from leakybayes.circuits import AdaptiveCircuit
from leakybayes.observers import SequenceModel
from leakybayes.tasks import ChangePoint
from leakybayes.validation.report import Check, Figure, Section, at_least, at_most, near
from leakybayes.validation.suites.circuits import accuracy, engines, memory
from leakybayes.validation.suites.circuits.adaptive_figures import mechanism_figure, tracking_figure
from leakybayes.validation.suites.circuits.adaptive_runs import (
    STRETCH,
    Learning,
    in_changing_world,
    swing,
)
from leakybayes.validation.suites.circuits.runs import (
    IRREGULAR,
    draw_trials,
    regular_spacing,
    run_quietly,
)
from leakybayes.validation.suites.contract import SuiteOptions

TITLE = "The circuit learns the volatility"
RULES = {"paper": "the paper's rule", "optimal": "optimal gains"}
SHORT_TRIALS = 200

FOLLOWS = "α follows the learning rule, trial by trial."
RATE_ALPHA = Check("RMS gap in α", at_most(0.01), FOLLOWS)
SPIKING_ALPHA = Check("RMS gap in α", at_most(0.05), FOLLOWS)
PREDICTS = Check("RMSE to adaptive EXP", at_most(0.015), "The predictions follow the rule's.")
TRACKS = Check(
    "α's rise or fall, whichever is less",
    at_least(0.3),
    "α makes at least half of the true change from 0.3 to 0.9, and of the change back.",
)
SETTLES = "With optimal gains, the learnt α is the true one."
TOO_LONG = "It takes thousands of trials, so it needs the fast engine and no --quick."


class Settling(NamedTuple):
    """A run long enough to average α well. A steadier world needs a smaller step."""

    truth: float
    start: float
    learning_rate: float
    transient: int
    trials: int


SETTLING = [
    Settling(0.3, 0.5, 0.03, 2000, 12_000),
    Settling(0.7, 0.5, 0.02, 2000, 7000),
    Settling(0.9, 0.7, 0.01, 2500, 5000),
]


def part(options: SuiteOptions) -> list[Section]:
    model = options.model
    if model is None:
        return [built_in(AdaptiveCircuit(alpha=0.5, learning_rate=0.05), options)]
    if isinstance(model, SequenceModel) and {"alpha", "learning_rate"} <= dict(model).keys():
        return [own(model, options)]
    reason = "The model does not learn α."
    return [Section(TITLE, checks=[c.skip(reason) for c in (SPIKING_ALPHA, PREDICTS, TRACKS)])]


def built_in(circuit: AdaptiveCircuit, options: SuiteOptions) -> Section:
    """Check a circuit under both rules, at both levels."""
    checks, changing, spiking = [], {}, []
    for gains, rule in RULES.items():
        model = circuit.replace(gains=gains)
        rate = in_changing_world(model.replace(level="rate"), options)
        long = changing[rule.capitalize()] = in_changing_world(model, options)
        uneven = _short(model, options)
        spiking += [long, uneven]
        checks += _named(f"Rate circuit, {rule}", [follows(rate)])
        checks += _named(f"Spiking circuit, {rule}", [follows(long), _tracks(long, options)])
        checks += _named(f"Spiking circuit, {rule}, uneven onsets", [predicts(uneven)])
    optimal = circuit.replace(gains="optimal")
    many = _short(optimal.replace(prior=(2, 1, 1)), options)
    checks += _named(
        "Spiking circuit, optimal gains, prior (2, 1, 1)", [follows(many), predicts(many)]
    )
    checks += [settles(optimal, case, options) for case in SETTLING]
    common = [firing(*spiking, many), erased(optimal, options), same_spikes(optimal, options)]
    checks += _named("Learning α", common)
    text = (
        f"α is a synaptic gain in a network of {circuit.neurons} spiking cells. It starts at "
        f"{circuit.alpha:g}, with a learning rate of {circuit.learning_rate:g}, and the true α "
        f"changes every {STRETCH:,} trials. Uneven onsets are 0.5 to 3 s apart. The paper's rule "
        "(Eq 15, corrected) stops short of a high α; the full gradient on the optimal gains does "
        "not. Where it settles is measured at learning rates of "
        f"{', '.join(f'{case.learning_rate:g}' for case in SETTLING)}, from a start 0.2 away."
    )
    figures = [mechanism_figure(circuit, options), tracking_figure(changing)]
    return Section(TITLE, [text, *figures], checks, models=[circuit, optimal])


def own(model: SequenceModel, options: SuiteOptions) -> Section:
    """Check one model, at its own parameters, against the built-in circuit's thresholds."""
    long = in_changing_world(model, options)
    blocks: list[str | Figure] = [
        "The rule is AdaptiveEXP with the model's own parameters. The thresholds are those of the "
        "built-in circuit, which has 800 cells and noise of 0.1 thresholds."
    ]
    if "alpha" not in long.results[0]:
        checks = [check.skip("The model returns no α.") for check in (SPIKING_ALPHA, TRACKS)]
    else:
        tracks = _tracks(long, options)
        if not tracks.skipped and TRACKS.score([*map(swing, long.rules)]).status == "fail":
            tracks = TRACKS.skip("With these parameters the rule itself does not keep up.")
        checks = [follows(long), tracks]
        blocks.append(tracking_figure({"": long}))
    checks.append(predicts(long))
    uneven = replace(PREDICTS, name=f"{PREDICTS.name}, onsets 0.5 to 3 s apart")
    if regular_spacing(model, IRREGULAR[0])[0] > IRREGULAR[0]:
        checks.append(uneven.skip("The model needs more than 0.5 s between outcomes."))
    else:
        checks.append(replace(predicts(_short(model, options)), name=uneven.name))
    if "mean_rate" in long.results[0].attrs:
        checks += _named("Learning α", [firing(long)])
    if isinstance(model, AdaptiveCircuit):
        checks += _named("Learning α", [erased(model, options)])
    return Section(TITLE, blocks, checks, models=[model])


def follows(runs: Learning) -> Check:
    spiking = "mean_rate" in runs.results[0].attrs
    return (SPIKING_ALPHA if spiking else RATE_ALPHA).score(runs.gap("alpha"), fault=runs.fault)


def predicts(runs: Learning) -> Check:
    return PREDICTS.score(runs.gap("prediction"), fault=runs.fault)


def firing(*cases: Learning) -> Check:
    rates = [runs.each(lambda run: run.attrs["mean_rate"]) for runs in cases]
    return accuracy.FIRING.score(np.max(rates, axis=0))


def settles(model: SequenceModel, case: Settling, options: SuiteOptions) -> Check:
    name = f"Spiking circuit, optimal gains: mean α when the true α is {case.truth:g}"
    check = Check(name, near(case.truth, 0.05), SETTLES)
    if options.quick or options.engine == "brian2":
        return check.skip(TOO_LONG)
    model = model.replace(alpha=case.start, learning_rate=case.learning_rate)
    runs = Learning(model, options, ChangePoint(alpha=case.truth), case.trials)
    means = runs.each(lambda run: run["alpha"].values[case.transient :].mean())
    return check.score(means, fault=runs.fault)


def erased(circuit: AdaptiveCircuit, options: SuiteOptions) -> Check:
    """Compare the memory with and without silencing, at a fixed α."""
    circuit = circuit.replace(alpha=0.7, learning_rate=0)
    intact, left = (
        Learning(circuit.replace(silence=silence), options, ChangePoint(), memory.TRIALS).slope()
        for silence in (0, memory.SILENT_SYNAPSES * circuit.synapse)
    )
    fault = "" if (intact > 0.5).all() else "Fault: even the intact circuit holds little."
    with np.errstate(all="ignore"):
        return memory.ERASED.score(np.abs(left / intact), fault=fault)


def same_spikes(circuit: AdaptiveCircuit, options: SuiteOptions) -> Check:
    """Count the spikes on which the engines differ without noise, while α is changing."""
    quiet = circuit.replace(noise=0)
    trials = draw_trials(quiet, 3, options.seed, regular_spacing(quiet, 0))
    fast, reference = (
        run_quietly(quiet, trials, options.seed, replace(options, engine=engine), ["spikes"])
        for engine in ("fast", "brian2")
    )
    check = replace(engines.SPIKES, name="Spikes that differ between the engines, without noise")
    return check.score(engines.differing(fast, reference))


def _tracks(runs: Learning, options: SuiteOptions) -> Check:
    if options.engine == "brian2":
        return TRACKS.skip("It takes thousands of trials, so it needs the fast engine.")
    return TRACKS.score(runs.each(swing), fault=runs.fault)


def _short(model: SequenceModel, options: SuiteOptions) -> Learning:
    return Learning(model, options, ChangePoint(alpha=0.9), SHORT_TRIALS, IRREGULAR)


def _named(case: str, checks: list[Check]) -> list[Check]:
    return [replace(check, name=f"{case}: {check.name}") for check in checks]
