"""How the error grows with fewer cells, and with each manipulation that the circuit declares."""

import contextlib
import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from leakybayes.circuits import ExpCircuit, SequenceCircuit
from leakybayes.claims import Claim, Manipulation
from leakybayes.errors import ParameterError
from leakybayes.validation import plots
from leakybayes.validation.measures.sequences import rmse_to_formula
from leakybayes.validation.report import Figure, Table, between
from leakybayes.validation.suites.bench import Bench, Blocks, Need, Topic, claiming, probe
from leakybayes.validation.suites.circuits.sequences.runs import HAS_FORMULA, IRREGULAR, each, runs

TRIALS = 40
CELLS = Manipulation("neurons", "Cells", (50, 100, 200, 400, 800, 1600, 3200))


class Curve(NamedTuple):
    values: np.ndarray
    #: RMSE to the formula, over (seed, value).
    errors: np.ndarray
    faulty: np.ndarray


def curve(bench: Bench, varied: Manipulation) -> Curve:
    """Measure the error at each value of one parameter that the model can take."""
    measured = {}
    for value in varied.values:
        with contextlib.suppress(ParameterError):  # Such as too few cells for its categories.
            model = bench.model.replace(**varied.changes, **{varied.parameter: value})
            measured[value] = runs(bench.on(model, faults_count=False), TRIALS)
    errors = np.array([each(rmse_to_formula, found) for found in measured.values()]).T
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


def _illustrate(bench: Bench) -> Blocks:
    varied = [CELLS] * bench.spiking + bench.model.manipulations()
    labels = list(dict.fromkeys(one.label for one in varied))
    figure, grid = plots.new_figure(math.ceil(len(labels) / 2), 2, height=2.6, sharey=True)
    for one in varied:
        axes, found = grid.flat[labels.index(one.label)], curve(bench, one)
        plots.mean_band(axes, found.values, found.errors, marker="o", ms=4, label=one.case or None)
        faults = found.values[found.faulty], found.errors.mean(axis=0)[found.faulty]
        axes.plot(*faults, "x", color=plots.BLACK, ms=8)
        axes.set(xscale="log" if one is CELLS else "linear", yscale="log")
        plots.label(axes, one.label, "RMSE to the formula")
    for unused in grid.flat[len(labels) :]:
        unused.remove()
    plots.letter_panels(figure)
    caption = (
        "Error against one manipulation at a time: the mean and standard error over seeds. A cross "
        "marks runs that report a fault, such as saturation."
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


TOPIC = Topic(
    "What degrades it",
    SequenceCircuit,
    [averaging],
    _illustrate,
    [HAS_FORMULA, Need(lambda bench: bench.model.manipulations(), "It declares no manipulations.")],
    lambda options: [Bench(ExpCircuit(), options)],
)
