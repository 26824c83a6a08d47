"""How the error grows with fewer cells, and with each manipulation that the circuit declares."""

import contextlib
import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from leakybayes.circuits import ExpCircuit, SequenceCircuit
from leakybayes.claims import Claim, Manipulation
from leakybayes.errors import ParameterError
from leakybayes.validation import plots
from leakybayes.validation.measures import Run, rms
from leakybayes.validation.measures.sequences import errors_to, rmse_to_formula
from leakybayes.validation.report import Figure, Section, Table, at_most, between
from leakybayes.validation.suites.bench import Bench, Blocks, Need, Probe, Topic, claiming, probe
from leakybayes.validation.suites.circuits.sequences.accuracy import follows_formula
from leakybayes.validation.suites.circuits.sequences.runs import (
    ANY_SPACING,
    HAS_FORMULA,
    IRREGULAR,
    control,
    each,
    headlined,
    limited,
    repeats,
    runs,
    world,
)
from leakybayes.validation.suites.contract import SuiteOptions

TRIALS = 40
#: Damage strikes at this trial, and the circuit has as many again to recover.
STRETCH = 20
QUESTION = "Is it robust?"
CELLS = Manipulation("neurons", "Cells", (50, 200, 800, 3200))


class Curve(NamedTuple):
    values: np.ndarray
    #: RMSE to the formula in the second half of a run, over (seed, value).
    errors: np.ndarray
    faulty: np.ndarray


def _errors(run: Run) -> np.ndarray:
    return errors_to(run.model.formula(), run, "updated_prediction")


def _late_error(run: Run) -> float:
    return rms(_errors(run)[len(run.trials) // 2 :])


def _guess_error(run: Run) -> float:
    """Return the RMSE of never leaving the formula's first prediction."""
    wanted = run["prediction"] - errors_to(run.model.formula(), run)
    return rms(wanted - wanted[0])


def curve(bench: Bench, varied: Manipulation) -> Curve:
    """Measure the error at each value of one parameter that the model can take."""
    measured = {}
    for value in varied.values:
        with contextlib.suppress(ParameterError):  # Such as too few cells for its categories.
            model = bench.model.replace(**varied.changes, **{varied.parameter: value})
            measured[value] = runs(bench.on(model, faults_count=False), TRIALS)
    errors = np.array([each(_late_error, found) for found in measured.values()]).T
    faulty = [any(run.output.faults for run in found) for found in measured.values()]
    return Curve(np.array(list(measured)), errors, np.array(faulty))


@probe(
    "Slope of log RMSE on log number of cells",
    between(-1.25, -0.25),
    claiming(Claim.AVERAGES_NOISE),
)
def averaging(bench: Bench) -> np.ndarray:
    """The error comes from the cells: it shrinks as they are added (−0.5 for independent noise)."""
    cells = curve(bench, CELLS)
    x = np.log(cells.values) - np.log(cells.values).mean()
    with np.errstate(all="ignore"):
        return np.log(cells.errors) @ x / (x @ x)


@probe("RMSE", at_most(0.008), claiming(Claim.ROBUST), ANY_SPACING)
def withstands(bench: Bench, after: int, **harm: float) -> np.ndarray:
    """The predictions still follow the formula, with no weight solved again."""
    damaged = bench.on(bench.model.replace(**harm, damage_at=STRETCH))
    found = repeats(damaged, world(bench.model, IRREGULAR), 3 * STRETCH, "circuits")
    return each(lambda run: rms(_errors(run)[STRETCH + after :][:STRETCH]), found)


def _lesions(lesion: float) -> list[Probe]:
    loss = f"trials after a sudden loss of {lesion:.0%} of the cells"
    first = withstands.variant(f"in the {STRETCH} {loss}", after=0, lesion=lesion)
    later = withstands.variant(f"from {STRETCH} {loss}", after=STRETCH, lesion=lesion)
    name = "RMSE after losing up to half the cells"
    return [headlined(each, QUESTION, name) for each in (first, limited(later, 0.006))]


def _wrong_weights(case: str, **harm: float) -> Probe:
    wrong = withstands.variant(f"from {STRETCH} trials after {case}", after=STRETCH, **harm)
    return headlined(wrong, QUESTION, "with weights 5% off")


LESIONS = [*_lesions(0.2), *_lesions(0.5)]
WRONG_WEIGHTS = [
    _wrong_weights("a mistuning of +5%", mistuning=0.05),
    _wrong_weights("a mistuning of −5%", mistuning=-0.05),
    _wrong_weights("a jitter of 5%", jitter=0.05),
]


def _illustrate(bench: Bench) -> Blocks:
    varied = [CELLS] * bench.spiking + bench.model.manipulations()
    labels = list(dict.fromkeys(one.label for one in varied))
    figure, grid = plots.new_figure(
        math.ceil(len(labels) / 3), 3, width=10, height=2.6, sharey=True
    )
    for one in varied:
        axes, found = grid.flat[labels.index(one.label)], curve(bench, one)
        plots.mean_band(
            axes, found.values, found.errors, marker="o", ms=4, label=one.case or "As it is"
        )
        faults = found.values[found.faulty], found.errors.mean(axis=0)[found.faulty]
        axes.plot(*faults, "x", color=plots.BLACK, ms=8)
        axes.set(xscale="log" if one is CELLS else "linear", yscale="log")
    guess = each(_guess_error, runs(bench, TRIALS)).mean()
    for axes, label in zip(grid.flat, labels, strict=False):
        plots.reference_line(axes, guess, "A constant guess")
        axes.set(xlabel=label, ylabel="RMSE to the formula" * axes.get_subplotspec().is_first_col())
    entries = {
        n: line
        for axes in grid.flat
        for line, n in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    figure.legend(entries.values(), entries, loc="outside upper center", ncols=3, frameon=False)
    for unused in grid.flat[len(labels) :]:
        unused.remove()
    plots.letter_panels(figure)
    caption = (
        "Error against one manipulation at a time, in the second half of each run: the mean and "
        "standard error over seeds. A cross marks runs that report a fault, such as oscillation."
    )
    blocks: Blocks = [Figure("robustness", figure, caption)]
    return blocks if bench.options.model else [*blocks, _leaks(bench)]


def _leaks(bench: Bench) -> Table:
    spacings = {"Outcomes 1 s apart": None, "0.5 to 3 s apart": IRREGULAR}
    rows = []
    for leak, name in (("gated", "At each outcome"), ("clock", "By the clock")):
        on = bench.on(bench.model.replace(leak=leak))
        errors = {k: each(rmse_to_formula, runs(on, TRIALS, v)).mean() for k, v in spacings.items()}
        rows.append({"Leak": name, **errors})
    caption = "RMSE to EXP when the leak is gated, and when it runs all the time as in the paper."
    return Table(pd.DataFrame(rows), caption, "gated-and-clock-leak")


def _built_in(options: SuiteOptions) -> Section:
    bench = Bench(ExpCircuit(), options)
    checks = [bench.score(each) for each in TOPIC.probes]
    for delay in (1, 2):
        late = headlined(follows_formula.variant(f"{delay} ms delay"), QUESTION, "delayed 1–2 ms")
        checks.append(bench.on(bench.model.replace(delay=delay)).score(late))
    plain = bench.on(bench.model.replace(feedback=0), faults_count=False)
    checks.append(plain.score(replace(control(LESIONS[1], "with feedback=0"), needs=())))
    return Section(TOPIC.title, _illustrate(bench), checks, [bench.model])


TOPIC = Topic(
    "What it withstands",
    SequenceCircuit,
    [averaging, *LESIONS, *WRONG_WEIGHTS],
    _illustrate,
    [HAS_FORMULA, Need(lambda bench: bench.model.manipulations(), "It declares no manipulations.")],
    _built_in,
)
