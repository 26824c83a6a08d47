"""Figures of the circuit that learns α."""

from collections.abc import Mapping

from leakybayes.circuits.sequences.base import LEAD_IN
from leakybayes.validation import plots
from leakybayes.validation.measures import Run
from leakybayes.validation.plots.recordings import draw_spikes, time_window
from leakybayes.validation.report import Figure
from leakybayes.validation.suites.bench import Bench
from leakybayes.validation.suites.circuits.sequences.runs import world

SHOWN_OUTCOMES = [1, 1, 1, 0, 0, 0, 1]
#: The error is drawn as its running mean over this long, in ms.
SMOOTHING = 40.0


def tracking_figure(cases: Mapping[str, Run]) -> Figure:
    """Draw α in each case, over its rule's and the truth."""
    figure, panels = plots.new_figure(1, len(cases), width=10, sharey=True, squeeze=False)
    for axes, (title, run) in zip(panels[0], cases.items(), strict=True):
        rule = run.beside(run.model.formula() or run.model)
        axes.plot(run["alpha_true"], "--", color=plots.GREY, lw=1, label="True")
        axes.plot(rule["alpha"], color=plots.COLOURS[1], lw=3, alpha=0.6, label="Rule")
        axes.plot(run["alpha"], color=plots.COLOURS[0], lw=0.7, label="Model")
        axes.set_ylim(0, 1)
        plots.label(axes, "Trial", "α", title)
    plots.letter_panels(figure)
    caption = "The learnt α and that of its rule, on trials whose true α changes without warning."
    return Figure("learning-alpha", figure, caption)


def mechanism_figure(bench: Bench) -> Figure:
    """Draw a few trials: the spikes, what they carry, and the plastic gain."""
    circuit, seed = bench.model, bench.options.seed
    trials = world(circuit).sample(len(SHOWN_OUTCOMES), seed=seed).assign(outcome=SHOWN_OUTCOMES)
    found = bench.run(trials, seed, record=("spikes", "eligible", "surprise", "synapse.alpha"))
    run, rule = found.dataset, found.beside(circuit.formula())
    figure, (spikes, carried, gain) = plots.new_figure(
        3, 1, width=10, height=2.1, sharex=True, height_ratios=[2.2, 1.2, 1]
    )
    seconds, onsets = run["time"] / 1000, run["trial_time"] / 1000
    error = run["surprise"].rolling(time=round(SMOOTHING / circuit.dt), center=True).mean()
    carried.plot(seconds, error, lw=0.8, color=plots.COLOURS[2], label="Error x − P")
    carried.plot(seconds, run["eligible"], lw=1.2, color=plots.COLOURS[0], label="Eligibility e")
    carried.plot(onsets, rule["eligibility"][:, 1], "o", color=plots.COLOURS[1], label="Rule's e")
    plots.label(carried, "", "Decoded", above=True)
    gain.plot(seconds, run["synapse.alpha"], lw=1, label="Circuit")
    gain.plot(onsets, rule["alpha"], "o", label="Rule")
    gain.margins(y=0.15)
    plots.label(gain, "Time (s)", "α", above=True)
    first, last = time_window(run, slice(None))
    draw_spikes(spikes, run, (first - LEAD_IN, last))
    spikes.set_xlabel("")
    plots.letter_panels(figure)
    caption = (
        f"The outcomes {', '.join(map(str, SHOWN_OUTCOMES))}, at the grey lines. (a) Eligibility "
        "cells hold their rates; the error pools part just after an outcome. (b) What their spikes "
        "carry. (c) The gain α rises when the two agree in sign, and falls when they differ."
    )
    return Figure("learning-mechanism", figure, caption)
