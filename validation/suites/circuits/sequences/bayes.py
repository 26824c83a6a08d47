"""Does the model come nearer to exact Bayes than any linear filter can, and at what cost?"""

import contextlib
from dataclasses import replace

import numpy as np
import pandas as pd

from leakybayes.circuits import BayesCircuit, ExpCircuit, SequenceCircuit
from leakybayes.claims import Claim
from leakybayes.errors import ParameterError
from leakybayes.observers import DBM, EXP, SequenceModel
from leakybayes.validation import plots
from leakybayes.validation.measures import Run, rms
from leakybayes.validation.measures.sequences import errors_to, rmse_to_exact
from leakybayes.validation.report import Figure, Section, at_least, at_most
from leakybayes.validation.suites.bench import Bench, Blocks, Need, Topic, claiming, probe
from leakybayes.validation.suites.circuits.sequences.runs import (
    SEEDS,
    control,
    each,
    even_spacing,
    repeats,
    world,
)
from leakybayes.validation.suites.contract import SuiteOptions

TRIALS, PATTERN_TRIALS, COST_TRIALS = 200, 100, 60
#: Trials come this fast, in ms, to save time. Spikes are counted with outcomes 1 s apart.
GAP = 500.0
#: How many times nearer than the best linear filter the built-in circuit should be, by α.
FACTORS = {0.9: 2.5, 0.7: 2.0}
#: The sizes in the figure, as multiples of the model's own.
SIZES = (1 / 8, 1 / 3, 1)
#: A learning rate is measured where the outcome is at least this far from the prediction.
LEAST_SURPRISE = 0.2


def _linear(bench: Bench) -> EXP:
    exact = bench.model.exact()
    return EXP(alpha=exact.alpha, prior=exact.prior, gains="optimal")


def _linear_error(bench: Bench, run: Run) -> float:
    linear, exact = (run.beside(each) for each in (_linear(bench), bench.model.exact()))
    return rms(linear["prediction"] - exact["prediction"])


def _runs(bench: Bench) -> list[Run]:
    """Never shortened, as the error to the DBM varies much between sequences."""
    return repeats(bench, world(bench.model, even_spacing(bench.model, GAP)), TRIALS, "bayes")


def learning_rates(run: Run, exact: DBM) -> tuple[np.ndarray, np.ndarray]:
    """Return G_t as the predictions show it, and the exact observer's, on the same trials.

    It is solved from P ← (1 − α)·P₀ + α·(P + G_t·(1 − P)), for the category just seen.
    """
    seen = np.arange(len(run.trials)), exact.outcomes(run.trials)
    before, after = run["prediction"][seen], run["updated_prediction"][seen]
    unmixed = (after - (1 - exact.alpha) * exact.prior_mean[seen[1]]) / exact.alpha
    telling = 1 - before >= LEAST_SURPRISE
    shown = (unmixed - before)[telling] / (1 - before[telling])
    return shown, run.beside(exact)["learning_rate"][telling]


@probe("Times nearer to the DBM than the best linear filter", at_least(1.5))
def beats_linear(bench: Bench) -> np.ndarray:
    """On the same trials, no single leaky integrator comes as near, even without noise."""
    return each(lambda run: _linear_error(bench, run) / rmse_to_exact(run), _runs(bench))


@probe("Correlation of its learning rate with the DBM's", at_least(0.8))
def adapts_its_rate(bench: Bench) -> np.ndarray:
    """As its predictions show, it learns faster after a surprise and slower in a steady run."""
    exact = bench.model.exact()
    return each(lambda run: np.corrcoef(learning_rates(run, exact))[0, 1], _runs(bench))


@probe("Largest error to the DBM", at_most(0.05))
def stays_near(bench: Bench, pattern: tuple[int, ...]) -> list[float]:
    """It does not drift or run away on sequences that the task seldom gives."""
    count = PATTERN_TRIALS // 2 if bench.options.quick else PATTERN_TRIALS
    gap, errors = even_spacing(bench.model, GAP)[0], []
    for repeat, seed in enumerate(bench.options.seeds("patterns", SEEDS - 1)):
        outcomes = (np.resize(pattern, count) + repeat) % len(bench.model.prior)
        run = bench.run(pd.DataFrame({"outcome": outcomes, "onset": gap * np.arange(count)}), seed)
        errors.append(np.abs(errors_to(run.ideal, run, "updated_prediction")).max())
    return errors


def _costs(bench: Bench) -> dict[int, list[Run]]:
    """Return runs of a spiking circuit at each of the `SIZES` that it can take."""
    found, count = {}, COST_TRIALS // 2 if bench.options.quick else COST_TRIALS
    for cells in (round(size * bench.model.neurons) for size in SIZES):
        with contextlib.suppress(ParameterError):
            sized = bench.on(bench.model.replace(neurons=cells), faults_count=False)
            found[cells] = repeats(sized, world(bench.model), count, "bayes")
    return found


def _cost_figure(bench: Bench) -> Figure:
    linear = _linear(bench)
    rival = ExpCircuit(**dict(linear), neurons=bench.model.neurons)
    figure, axes = plots.new_figure(width=6.5, height=3.8)
    for model, name in ((rival, "ExpCircuit, optimal gains"), (bench.model, None)):
        found = _costs(bench.on(model))
        seconds = even_spacing(model)[0] / 1000
        spikes = [n * seconds * np.mean([r["firing_rate"] for r in found[n]]) for n in found]
        errors = np.array([each(rmse_to_exact, runs) for runs in found.values()]).T
        plots.mean_band(axes, spikes, errors, marker="o", ms=4, label=name or type(model).__name__)
        for cells, place in zip(found, zip(spikes, errors.mean(axis=0), strict=True), strict=True):
            above = {"xytext": (0, 7), "textcoords": "offset points", "ha": "center"}
            axes.annotate(f"{cells:,}", place, fontsize="small", **above)
    limit = each(lambda run: _linear_error(bench, run), found[bench.model.neurons]).mean()
    plots.reference_line(axes, limit, "Best linear filter")
    axes.margins(0.12)
    axes.set(xscale="log", ylim=(0, None))
    plots.label(axes, "Spikes for each trial", "RMSE to exact Bayes", above=True)
    caption = (
        f"What nearness to exact Bayes costs at α = {linear.alpha:g}, with outcomes {seconds:g} s "
        "apart: the mean and standard error over seeds. Each point gives the number of cells."
    )
    return Figure("cost-of-bayes", figure, caption)


def _illustrate(bench: Bench) -> Blocks:
    text = (
        "The best linear filter is EXP with optimal gains and no noise. The learning rate G is "
        "solved from each change in the predictions, P ← (1 − α)·P₀ + α·(P + G·(x − P)), on "
        f"trials with |x − P| of {LEAST_SURPRISE} or more."
    )
    sized = bench.spiking and isinstance(bench.model, SequenceCircuit)
    return [text, _cost_figure(bench)] if sized else [text]


_PATTERNS = [
    stays_near.variant("on equal outcomes", pattern=(1,)),
    stays_near.variant("on strict alternation", pattern=(0, 1)),
]


def _built_in(options: SuiteOptions) -> Section:
    bench, checks = Bench(BayesCircuit(alpha=0.9), options, "Spiking circuit"), []
    for alpha, factor in list(FACTORS.items())[: 1 if options.quick else None]:
        headline = ("How near is exact Bayes?", "BayesCircuit, times nearer than any linear filter")
        check = replace(beats_linear.check, threshold=at_least(factor), headline=headline)
        at_alpha = replace(beats_linear, check=check).variant(f"α = {alpha}")
        checks.append(bench.on(bench.model.replace(alpha=alpha)).score(at_alpha))
    checks += map(bench.score, (adapts_its_rate, *_PATTERNS))
    rival = bench.on(ExpCircuit(**dict(_linear(bench))))
    checks += [rival.score(control(p, "ExpCircuit")) for p in (beats_linear, adapts_its_rate)]
    text = (
        "BayesCircuit holds three numbers in memories like ExpCircuit's, and two pools of cells "
        f"update them nonlinearly. It has {bench.model.neurons:,} cells, and outcomes come "
        f"{GAP:g} ms apart; unless stated, α = {bench.model.alpha}."
    )
    return Section(TOPIC.title, [text, *_illustrate(bench)], checks, [bench.model])


TOPIC = Topic(
    "Nonlinear cells beat every linear filter",
    SequenceModel,
    [beats_linear, adapts_its_rate, *_PATTERNS],
    _illustrate,
    [
        claiming(Claim.BEATS_LINEAR),
        Need(
            lambda bench: isinstance(exact := bench.model.exact(), DBM) and 0 < exact.alpha < 1,
            "Its ideal observer is not a DBM with an α between 0 and 1.",
        ),
    ],
    _built_in,
)
