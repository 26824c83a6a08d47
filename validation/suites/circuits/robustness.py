"""How the error grows with fewer cells, more noise, mistuned weights and lesions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from leakybayes.circuits import ExpCircuit
from leakybayes.errors import ParameterError
from leakybayes.validation import plots
from leakybayes.validation.report import Check, Figure, Section, Table, at_most
from leakybayes.validation.suites.circuits.runs import IRREGULAR, Runs
from leakybayes.validation.suites.contract import SuiteOptions

TITLE = "What degrades it"
TRIALS = 40

#: Each parameter's axis label and values.
VARIED: dict[str, tuple[str, Sequence[float]]] = {
    "neurons": ("Cells", (50, 100, 200, 400, 800, 1600, 3200)),
    "noise": ("Membrane noise (thresholds)", (0.02, 0.1, 0.2, 0.4)),
    "mistuning": (
        "Relative error of the recurrent weights",
        (-0.03, -0.01, -0.003, 0, 0.003, 0.01, 0.03),
    ),
    "lesion": ("Fraction of cells lost", (0, 0.01, 0.05, 0.2, 0.5)),
}

AVERAGING = Check(
    "Slope of log RMSE on log number of cells",
    at_most(-0.25),
    "The error comes from the cells: it shrinks as they are added (−0.5 for independent noise).",
)


class Curve(NamedTuple):
    parameter: str
    name: str
    values: np.ndarray
    #: RMSE to EXP over (seed, value).
    errors: np.ndarray
    faulty: np.ndarray


def part(options: SuiteOptions) -> list[Section]:
    model = ExpCircuit() if options.model is None else options.model
    if not isinstance(model, ExpCircuit) or model.level != "spiking":
        return [Section(TITLE, checks=[AVERAGING.skip("The model is not a spiking ExpCircuit.")])]
    if model.effective_gains.input == 0:
        return [Section(TITLE, checks=[AVERAGING.skip("With no input gain there is no error.")])]
    curves = [curve(model, options, parameter) for parameter in VARIED if parameter != "lesion"]
    for name, retune in (("Weights kept", False), ("Weights solved again", True)):
        curves.append(curve(model.replace(retune=retune), options, "lesion", name))

    figure, grid = plots.new_figure(2, 2, height=2.6, sharey=True)
    for axes, parameter in zip(grid.flat, VARIED, strict=True):
        _draw(axes, [found for found in curves if found.parameter == parameter])
    grid[0, 0].set(xscale="log", yscale="log")
    plots.letter_panels(figure)
    caption = (
        "Error against (a) the number of cells, (b) noise, (c) mistuning and (d) lesion size, one "
        "at a time: the mean and standard error over seeds. A cross marks runs that report a "
        "fault, such as saturation."
    )
    blocks: list[Figure | Table] = [Figure("robustness", figure, caption)]
    if options.model is None:
        blocks.append(_leaks(model, options))
    return [Section(TITLE, blocks, [averaging(curves[0])])]


def curve(model: ExpCircuit, options: SuiteOptions, parameter: str, name: str = "") -> Curve:
    """Measure the error at each value of one parameter that the model can take."""
    measured = {}
    for value in VARIED[parameter][1]:
        try:
            varied = model.replace(**{parameter: value})
        except ParameterError:  # Too few cells for its categories.
            continue
        measured[value] = Runs(varied, options, TRIALS)
    errors = np.array([runs.rmse_to_exp() for runs in measured.values()]).T
    faulty = np.array([bool(runs.fault) for runs in measured.values()])
    return Curve(parameter, name, np.array(list(measured)), errors, faulty)


def averaging(cells: Curve) -> Check:
    """Score how the error falls with the number of cells."""
    x = np.log(cells.values) - np.log(cells.values).mean()
    with np.errstate(all="ignore"):
        return AVERAGING.score(np.log(cells.errors) @ x / (x @ x))


def _leaks(model: ExpCircuit, options: SuiteOptions) -> Table:
    spacings = {"Outcomes 1 s apart": None, "0.5 to 3 s apart": IRREGULAR}
    rows = [
        {"Leak": name}
        | {
            column: Runs(model.replace(leak=leak), options, TRIALS, spacing).rmse_to_exp().mean()
            for column, spacing in spacings.items()
        }
        for leak, name in (("gated", "At each outcome"), ("clock", "By the clock"))
    ]
    caption = "RMSE to EXP when the leak is gated, and when it runs all the time as in the paper."
    return Table(pd.DataFrame(rows), caption, "gated-and-clock-leak")


def _draw(axes: Axes, curves: Sequence[Curve]) -> None:
    for found in curves:
        plots.mean_band(
            axes, found.values, found.errors, marker="o", ms=4, label=found.name or None
        )
        faults = found.values[found.faulty], found.errors.mean(axis=0)[found.faulty]
        axes.plot(*faults, "x", color=plots.BLACK, ms=8)
    plots.label(axes, VARIED[curves[0].parameter][0], "RMSE to EXP")
