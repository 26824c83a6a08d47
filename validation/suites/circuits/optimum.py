"""With the closed-form gains, how near does the circuit come to exact Bayes?"""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd

from leakybayes.circuits import ExpCircuit
from leakybayes.errors import LeakyBayesWarning
from leakybayes.observers import DBM, EXP
from leakybayes.observers.sequences.gains import LeakyIntegrator, optimal_gains, paper_gains
from leakybayes.tasks import ChangePoint
from leakybayes.validation import plots
from leakybayes.validation.references import predictions, rmse
from leakybayes.validation.report import Check, Figure, Section, Table, at_most
from leakybayes.validation.suites.circuits.runs import SEEDS, Runs, regular_spacing
from leakybayes.validation.suites.contract import SuiteOptions
from leakybayes.validation.sweeps import sweep
from leakybayes.validation.sweeps.plots import draw_heat_map

TITLE = "Optimal gains bring it closer to exact Bayes"
TRIALS, SWEEP_TRIALS = 400, 100
#: The sweep's trials come this fast, in ms, to save time.
SWEEP_GAP = 250.0
#: Below this α the paper's formula is nearer to exact Bayes than spiking noise allows.
LEAST_ALPHA = 0.7
LIMITS = {0.7: 0.013, 0.9: 0.033}

BEATS_FORMULA = Check(
    "RMSE to DBM, as a fraction of the paper's formula's",
    at_most(1),
    "The circuit is closer to exact Bayes than the paper's noise-free formula.",
)
MINIMUM = Check(
    "Best gains of a sweep: distance from the closed form",
    at_most(0),
    "Over a grid of both gains, the error to exact Bayes is least at the predicted pair.",
    unit="steps",
)


def part(options: SuiteOptions) -> list[Section]:
    model = ExpCircuit(gains="optimal") if options.model is None else options.model
    if not isinstance(model, LeakyIntegrator) or not 0 < model.alpha < 1:
        reason = "The model has no recurrent and input gain for an α between 0 and 1."
        return [Section(TITLE, checks=[BEATS_FORMULA.skip(reason), MINIMUM.skip(reason)])]
    in_full = replace(options, quick=False)  # The error to the DBM varies much between sequences.
    if options.model is None:
        runs = [Runs(model.replace(alpha=alpha), in_full, TRIALS) for alpha in LIMITS]
        checks = list(map(at_stated_limit, runs))
    else:
        runs = [Runs(model, in_full, TRIALS)]
        checks = [against_formula(model, runs[0])]
    minimum, figure = gain_sweep(model, options)
    text = (
        "The paper sets the gains to β = α(1 − G) and κ = αG. The best linear predictor has "
        "other gains, also in closed form, which gains='optimal' selects."
    )
    return [Section(TITLE, [text, _table(runs), _predictions(runs[0]), figure], [*checks, minimum])]


def at_stated_limit(runs: Runs) -> Check:
    alpha = dict(runs.model)["alpha"]
    name = f"Spiking circuit: RMSE to DBM, α = {alpha}"
    claim = Check(name, at_most(LIMITS[alpha]), BEATS_FORMULA.meaning)
    return claim.score(_errors_to_dbm(runs)["Model"], fault=runs.fault)


def against_formula(model: LeakyIntegrator, runs: Runs) -> Check:
    if model.effective_gains != optimal_gains(model.alpha, model.prior_gain):
        return BEATS_FORMULA.skip("The model does not use the optimal gains.")
    if model.alpha < LEAST_ALPHA:
        return BEATS_FORMULA.skip(f"Below α = {LEAST_ALPHA} the paper's formula is nearly exact.")
    errors = _errors_to_dbm(runs)
    return BEATS_FORMULA.score(errors["Model"] / errors["Paper's formula"], fault=runs.fault)


def gain_sweep(model: LeakyIntegrator, options: SuiteOptions) -> tuple[Check, Figure]:
    """Sweep 7 × 7 gains around the closed form, in steps that scale with the gains."""
    best = optimal_gains(model.alpha, model.prior_gain)
    steps = np.arange(-2, 3) if options.quick else np.arange(-3, 4)
    recurrent = best.recurrent + 0.1 * min(1 - best.recurrent, 2 * best.recurrent) * steps
    gains = {"recurrent_gain": recurrent, "input_gain": best.input * (1 + 0.12 * steps)}
    task = ChangePoint(
        alpha=model.alpha, prior=model.prior, spacing=regular_spacing(model, SWEEP_GAP)
    )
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
    return MINIMUM.score(distance), Figure("gain-heat-map", figure, caption)


def _errors_to_dbm(runs: Runs) -> dict[str, np.ndarray]:
    """Return each seed's RMSE to the DBM, for the model and for both noise-free formulas."""
    world = {"alpha": dict(runs.model)["alpha"], "prior": runs.model.prior}
    exact = DBM(**world)

    def error_of(formula: EXP) -> np.ndarray:
        return runs.each(lambda run: rmse(predictions(formula, run), predictions(exact, run)))

    return {
        "α": np.array(world["alpha"]),
        "Model": runs.rmse_to(exact),
        "Paper's formula": error_of(EXP(**world)),
        "Formula with optimal gains": error_of(EXP(**world, gains="optimal")),
    }


def _table(cases: list[Runs]) -> Table:
    means = [{name: v.mean() for name, v in _errors_to_dbm(runs).items()} for runs in cases]
    return Table(pd.DataFrame(means), "RMSE to exact Bayes, on the same trials.", "error-to-dbm")


def _predictions(runs: Runs) -> Figure:
    model = dict(runs.model)
    caption = (
        f"Predictions with gains={model['gains']!r} at α = {model['alpha']:g}, and exact Bayes"
    )
    return runs.figure("prediction-and-exact", caption, exact=True)
