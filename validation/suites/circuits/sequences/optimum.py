"""With the closed-form gains, how near does the circuit come to exact Bayes?"""

import warnings

import numpy as np
import pandas as pd

from leakybayes.circuits import ExpCircuit
from leakybayes.errors import LeakyBayesWarning
from leakybayes.observers import EXP
from leakybayes.observers.sequences.gains import LeakyIntegrator, optimal_gains, paper_gains
from leakybayes.validation import plots
from leakybayes.validation.measures import Run
from leakybayes.validation.measures.activity import differing_spikes
from leakybayes.validation.measures.sequences import rmse_to_exact
from leakybayes.validation.report import Figure, Section, Table, at_least, at_most
from leakybayes.validation.suites.bench import (
    SPIKING,
    Bench,
    Blocks,
    Need,
    Topic,
    experiment,
    probe,
)
from leakybayes.validation.suites.circuits.sequences.runs import (
    SEEDS,
    each,
    even_spacing,
    predictions_figure,
    repeats,
    world,
)
from leakybayes.validation.suites.contract import SuiteOptions
from leakybayes.validation.sweeps import sweep
from leakybayes.validation.sweeps.plots import draw_heat_map

TRIALS, SWEEP_TRIALS = 400, 100
#: The sweep's trials come this fast, in ms, to save time.
SWEEP_GAP = 250.0
#: Below this α the paper's formula is nearer to exact Bayes than spiking noise allows.
LEAST_ALPHA = 0.7
LIMITS = {0.7: 0.012, 0.9: 0.033}

_OPTIMAL = Need(
    lambda bench: (
        bench.model.alpha >= LEAST_ALPHA
        and bench.model.effective_gains == optimal_gains(bench.model.alpha, bench.model.prior_gain)
    ),
    f"It does not use the optimal gains at an α of {LEAST_ALPHA} or more, where they matter.",
)


def long_runs(bench: Bench) -> list[Run]:
    """Never shortened, as the error to the DBM varies much between sequences."""
    return repeats(bench, world(bench.model), TRIALS, "circuits")


@probe(
    "RMSE to DBM",
    at_most(LIMITS[0.7]),
    limit=lambda bench: at_most(LIMITS[bench.model.alpha]),
    headline=("How near is exact Bayes?", "RMSE of ExpCircuit, optimal gains"),
)
def near_exact(bench: Bench) -> np.ndarray:
    """The circuit is closer to exact Bayes than the paper's noise-free formula."""
    return each(rmse_to_exact, long_runs(bench))


@probe("RMSE to DBM, as a fraction of the paper's formula's", at_most(1), _OPTIMAL)
def beats_formula(bench: Bench) -> np.ndarray:
    """The circuit is closer to exact Bayes than the paper's noise-free formula."""
    errors = _errors_to_dbm(bench)
    return errors["Model"] / errors["Paper's formula"]


@probe("Best gains of a sweep: distance from the closed form", at_most(0), unit="steps")
def minimum(bench: Bench) -> float:
    """Over a grid of both gains, the error to exact Bayes is least at the predicted pair."""
    return gain_sweep(bench)[0]


@probe("Spikes moved by a change in either gain, whichever is fewer", at_least(1), SPIKING)
def gains_are_weights(bench: Bench) -> int:
    """Both gains act in the network, and not in its read-out."""
    model, seed = bench.model, bench.options.seed
    trials, (recurrent, gain) = world(model).sample(3, seed=seed), model.effective_gains
    first, *changed = (
        bench.on(model.replace(recurrent_gain=beta, input_gain=kappa)).run(
            trials, seed, record=("spikes",)
        )
        for beta, kappa in ((recurrent, gain), (0.9 * recurrent, gain), (recurrent, 0.9 * gain))
    )
    return min(differing_spikes(first, run) for run in changed)


@experiment
def gain_sweep(bench: Bench) -> tuple[float, Figure]:
    """Sweep 7 × 7 gains around the closed form, in steps that scale with the gains."""
    model, options = bench.model, bench.options
    best = optimal_gains(model.alpha, model.prior_gain)
    steps = np.arange(-2, 3) if options.quick else np.arange(-3, 4)
    recurrent = best.recurrent + 0.1 * min(1 - best.recurrent, 2 * best.recurrent) * steps
    gains = {"recurrent_gain": recurrent, "input_gain": best.input * (1 + 0.12 * steps)}
    task = world(model, even_spacing(model, SWEEP_GAP))
    with warnings.catch_warnings(action="ignore", category=LeakyBayesWarning):
        grid = sweep(
            model, task, gains, n_trials=SWEEP_TRIALS, repeats=SEEDS, metrics="rmse_to_exact",
            seed=options.seed, engine=options.engine,
        )  # fmt: skip
    errors = grid["rmse_to_exact"].mean("repeat", skipna=False).values
    least = np.unravel_index(errors.argmin(), errors.shape)
    distance = np.abs(steps[list(least)]).max() if np.isfinite(errors).all() else np.nan

    figure, axes = plots.new_figure(height=3.8, width=5.6)
    paper = paper_gains(model.alpha, model.prior_gain)
    axes.plot(*paper, "o", mfc="white", mec=plots.BLACK, label="paper's gains", zorder=3)
    draw_heat_map(axes, grid, "rmse_to_exact", "recurrent_gain", "input_gain")
    axes.set(xlabel="Recurrent gain β", ylabel="Input gain κ")
    caption = (
        f"Error to exact Bayes over both gains at α = {model.alpha:g}: the mean of {SEEDS} seeds, "
        f"each with {SWEEP_TRIALS} trials {task.spacing[0]:g} ms apart."
    )
    return distance, Figure("gain-heat-map", figure, caption)


def _errors_to_dbm(bench: Bench) -> dict[str, np.ndarray]:
    """Return each seed's RMSE to the DBM, for the model and for both noise-free formulas."""
    paper = EXP(alpha=bench.model.alpha, prior=bench.model.prior)
    models = {"Model": bench.model, "Paper's formula": paper}
    models["Formula with optimal gains"] = paper.replace(gains="optimal")
    return {name: each(rmse_to_exact, long_runs(bench.on(m))) for name, m in models.items()}


def _illustrate(*benches: Bench) -> Blocks:
    text = (
        "The paper sets the gains to β = α(1 − G) and κ = αG. The best linear predictor has "
        "other gains, also in closed form, which gains='optimal' selects."
    )
    rows = [{"α": b.model.alpha, **pd.DataFrame(_errors_to_dbm(b)).mean()} for b in benches]
    run, model = long_runs(benches[0])[0], benches[0].model
    subject = f"Predictions with gains={model.gains!r} at α = {model.alpha:g}, and exact Bayes"
    return [
        text,
        Table(pd.DataFrame(rows), "RMSE to exact Bayes, on the same trials.", "error-to-dbm"),
        predictions_figure("prediction-and-exact", subject, run, run.ideal),
        gain_sweep(benches[0])[1],
    ]


def _built_in(options: SuiteOptions) -> Section:
    benches = [
        Bench(ExpCircuit(gains="optimal", alpha=a), options, "Spiking circuit") for a in LIMITS
    ]
    checks = [bench.score(near_exact.variant(f"α = {bench.model.alpha}")) for bench in benches]
    checks += map(benches[0].score, (minimum, gains_are_weights))
    return Section(TOPIC.title, _illustrate(*benches), checks)


TOPIC = Topic(
    "Optimal gains bring it closer to exact Bayes",
    LeakyIntegrator,
    [beats_formula, minimum, gains_are_weights],
    _illustrate,
    [Need(lambda bench: 0 < bench.model.alpha < 1, "Its α is not between 0 and 1.")],
    _built_in,
)
