"""Is the memory in the cells' activity, and nowhere else?"""

import numpy as np

from leakybayes.circuits import ExpCircuit, SequenceCircuit
from leakybayes.validation import plots
from leakybayes.validation.measures import Run
from leakybayes.validation.measures.sequences import memory, predictions
from leakybayes.validation.plots.recordings import draw_spikes, time_window
from leakybayes.validation.report import Figure, at_most
from leakybayes.validation.suites.bench import Bench, Blocks, Need, Topic, probe
from leakybayes.validation.suites.circuits.sequences.runs import (
    HAS_FORMULA,
    each,
    even_spacing,
    runs,
    world,
)

TRIALS = 40
#: From the end of a silence to the reading, in ms: time for a hidden memory to come back.
RECOVERY = 700.0
SHOWN_OUTCOMES, SHOWN_SILENCE_AFTER = [1, 1, 0, 0, 0, 0, 1, 1], 5


def _unhurried(bench: Bench) -> list[Run]:
    return runs(bench, TRIALS, even_spacing(bench.model, bench.model.least_gap + RECOVERY))


@probe("Share of the memory that survives silencing", at_most(0.1))
def erased(bench: Bench) -> np.ndarray:
    """Silencing the cells between trials erases the prediction, so no hidden variable holds it."""
    intact, left = (
        each(memory, _unhurried(bench.on(model, faults_count=False)))
        for model in (bench.model, bench.model.silenced())
    )
    if not (intact > 0.5).all():
        bench.faults.append("Fault: even the intact circuit holds little.")
    with np.errstate(all="ignore"):
        return np.abs(left / intact)


def _illustrate(bench: Bench) -> Blocks:
    text = (
        "The memory is measured as the regression slope of the circuit's predictions on its "
        "formula's, with and without a silence after each outcome. The cells have time to "
        "recover before they are read."
    )
    once = bench.model.silenced(every=SHOWN_SILENCE_AFTER)
    return [text, _raster(bench.on(once))] if once and bench.spiking else [text]


def _raster(bench: Bench) -> Figure:
    model, seed = bench.model, bench.options.seed
    task = world(model, even_spacing(model, model.least_gap + RECOVERY / 2))
    trials = task.sample(len(SHOWN_OUTCOMES), seed=seed).assign(outcome=SHOWN_OUTCOMES)
    run = bench.run(trials, seed, record=("spikes", *model.readouts)).dataset
    window = time_window(run, slice(None))
    figure, (spikes, readout) = plots.new_figure(
        2, 1, width=10, height=2.5, sharex=True, height_ratios=[2.4, 1]
    )
    draw_spikes(spikes, run, window)
    spikes.set_xlabel("")
    seconds = run["trial_time"].values / 1000
    traces = {name: run[name].values for name in model.readouts}
    decoded = model.decode(traces, traces)["prediction"][:, 1]
    readout.plot(run["time"] / 1000, decoded, lw=1, label="Decoded from the spikes")
    readout.plot(seconds[1:], predictions(model.formula(), run)[1:, 1], "o", ms=5, label="Formula")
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
        "prediction that the spikes carry follows the formula until the silence wipes it."
    )
    return Figure("raster", figure, caption)


TOPIC = Topic(
    "Activity holds the memory",
    SequenceCircuit,
    [erased],
    _illustrate,
    [
        HAS_FORMULA,
        Need(lambda bench: bench.model.silenced(), "It has no memory that can be silenced."),
    ],
    lambda options: [Bench(ExpCircuit(), options)],
)
