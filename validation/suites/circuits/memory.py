"""Is the memory in the cells' activity, and nowhere else?"""

import json

import numpy as np
import xarray as xr

from leakybayes.circuits import ExpCircuit
from leakybayes.validation import plots
from leakybayes.validation.plots.recordings import draw_spikes, time_window
from leakybayes.validation.references import formula_and_exact, predictions
from leakybayes.validation.report import Check, Figure, Section, at_most
from leakybayes.validation.suites.circuits.runs import Runs, draw_trials, run_quietly
from leakybayes.validation.suites.contract import SuiteOptions

TITLE = "Activity holds the memory"
TRIALS = 40
SHOWN_OUTCOMES, SHOWN_SILENCE_AFTER = [1, 1, 0, 0, 0, 0, 1, 1], 5
#: The silence lasts this many time constants of the recurrent synapses.
SILENT_SYNAPSES = 5

ERASED = Check(
    "Share of the memory that survives silencing",
    at_most(0.1),
    "Silencing the cells between trials erases the prediction, so no hidden variable holds it.",
)


def part(options: SuiteOptions) -> list[Section]:
    model = ExpCircuit() if options.model is None else options.model
    if not isinstance(model, ExpCircuit):
        return [Section(TITLE, checks=[ERASED.skip("Only an ExpCircuit can be silenced.")])]
    if model.effective_gains.input == 0:
        return [Section(TITLE, checks=[ERASED.skip("With no input gain there is no memory.")])]
    silenced = model.replace(silence=SILENT_SYNAPSES * model.synapse, silence_every=1)
    intact = Runs(model, options, TRIALS).each(_memory)
    left = Runs(silenced, options, TRIALS).each(_memory)
    fault = "" if (intact > 0.5).all() else "Fault: even the intact circuit holds little."
    with np.errstate(all="ignore"):
        check = ERASED.score(np.abs(left / intact), fault=fault)
    text = (
        "The memory is measured as the regression slope of the circuit's predictions on EXP's, "
        f"with and without {silenced.silence:g} ms of silence after each outcome."
    )
    once = silenced.replace(silence_every=SHOWN_SILENCE_AFTER)
    figures = [_raster(once, options)] if model.level == "spiking" else []
    return [Section(TITLE, [text, *figures], [check])]


def _memory(run: xr.Dataset) -> float:
    formula, _ = formula_and_exact(json.loads(run.attrs["model"]))
    wanted, found = (
        p - p.mean(axis=0) for p in (predictions(formula, run), run["prediction"].values)
    )
    return float(np.sum(wanted * found) / np.sum(wanted**2))


def _raster(model: ExpCircuit, options: SuiteOptions) -> Figure:
    trials = draw_trials(model, len(SHOWN_OUTCOMES), options.seed).assign(outcome=SHOWN_OUTCOMES)
    run = run_quietly(model, trials, options.seed, options, ["spikes", "traces"])
    window = time_window(run, slice(None))
    figure, (spikes, readout) = plots.new_figure(
        2, 1, width=10, height=2.5, sharex=True, height_ratios=[2.4, 1]
    )
    draw_spikes(spikes, run, window)
    spikes.set_xlabel("")
    formula, _ = formula_and_exact(dict(model))
    seconds = run["trial_time"].values / 1000
    traces = {name: run[name].values for name in model.readouts}
    decoded = model.decode(traces, traces)["prediction"][:, 1]
    readout.plot(run["time"] / 1000, decoded, lw=1, label="Decoded from the spikes")
    readout.plot(seconds[1:], predictions(formula, run)[1:, 1], "o", ms=5, label="EXP")
    for second, outcome in zip(seconds, run["outcome"].values, strict=True):
        readout.annotate(
            f" x = {outcome}",
            (second, 1),
            xycoords=("data", "axes fraction"),
            va="top",
            fontsize="small",
        )
    readout.margins(y=0.35)
    plots.label(readout, "Time (s)", "P(x = 1)", above=True)
    plots.letter_panels(figure)
    caption = (
        "(a) Spikes; grey lines mark the outcomes x. Memory cells hold their rates between "
        f"outcomes. After outcome {SHOWN_SILENCE_AFTER}, all cells are silenced. (b) The "
        "prediction that the spikes carry follows EXP until the silence wipes it."
    )
    return Figure("raster", figure, caption)
