"""Runs of a sequence model on change-point trials, which the parts of this suite measure."""

import warnings
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
import xarray as xr

from leakybayes.errors import LeakyBayesWarning
from leakybayes.model import Model
from leakybayes.observers import SequenceModel
from leakybayes.simulation import simulate
from leakybayes.tasks import ChangePoint
from leakybayes.validation import plots
from leakybayes.validation.plots.simulations import draw_predictions
from leakybayes.validation.references import formula_and_exact, predictions, rmse
from leakybayes.validation.report import Check, Figure
from leakybayes.validation.suites.contract import SuiteOptions

SEEDS = 3
SHOWN_TRIALS = 80
IRREGULAR = (500.0, 3000.0)

Spacing = tuple[float, float]


def regular_spacing(model: SequenceModel, wanted: float = 1000.0) -> Spacing:
    """Return an even spacing of onsets (ms) that suits the model."""
    gap = dict(model).get("period", wanted) if has_clock(model) else wanted
    gap = max(gap, getattr(model, "least_gap", 0.0))
    return gap, gap


def has_clock(model: SequenceModel) -> bool:
    """Whether the model leaks with time, and so is right at one spacing only."""
    return getattr(model, "leak", None) == "clock"


def draw_trials(
    model: SequenceModel, n_trials: int, seed: int, spacing: Spacing | None = None
) -> pd.DataFrame:
    """Draw trials from the world that the model assumes."""
    alpha, spacing = getattr(model, "alpha", 0.7), spacing or regular_spacing(model)
    return ChangePoint(alpha=alpha, prior=model.prior, spacing=spacing).sample(n_trials, seed=seed)


def run_quietly(
    model: Model,
    trials: pd.DataFrame,
    seed: int,
    options: SuiteOptions,
    record: Sequence[str] = (),
) -> xr.Dataset:
    """Simulate with no warning about faults: checks read them from the result."""
    with warnings.catch_warnings(action="ignore", category=LeakyBayesWarning):
        return simulate(model, trials, seed=seed, engine=options.engine, record=record)


class Runs:
    """One run for each seed, each with its own cells, noise and trials."""

    def __init__(
        self,
        model: SequenceModel,
        options: SuiteOptions,
        n_trials: int,
        spacing: Spacing | None = None,
    ) -> None:
        self.model = model
        n_trials = max(n_trials // 3, min(n_trials, 20)) if options.quick else n_trials
        self.results = [
            run_quietly(model, draw_trials(model, n_trials, seed, spacing), seed, options)
            for seed in options.seeds("circuits", SEEDS)
        ]

    @property
    def fault(self) -> str:
        """The first fault of any run, as a sentence."""
        faults = [run.attrs["status"] for run in self.results if run.attrs["status"] != "ok"]
        return f"Fault: {faults[0]}." if faults else ""

    def each(self, measure: Callable[[xr.Dataset], float]) -> np.ndarray:
        return np.array([measure(run) for run in self.results])

    def rmse_to(self, observer: SequenceModel) -> np.ndarray:
        return self.each(lambda run: rmse(run["prediction"], predictions(observer, run)))

    def rmse_to_exp(self) -> np.ndarray:
        return self.rmse_to(formula_and_exact(dict(self.model))[0])

    def follows_exp(self, check: Check) -> Check:
        """Score a check with the RMSE to EXP."""
        return check.score(self.rmse_to_exp(), fault=self.fault)

    def figure(self, name: str, subject: str, *, exact: bool) -> Figure:
        """Draw the first run beside exact Bayes, or else beside EXP."""
        figure, (course, scatter) = plots.new_figure(1, 2, width_ratios=[2.4, 1])
        draw_predictions(course, scatter, self.results[0], slice(SHOWN_TRIALS), exact=exact)
        plots.letter_panels(figure)
        return Figure(name, figure, f"{subject}: (a) trial by trial, (b) one against the other.")
