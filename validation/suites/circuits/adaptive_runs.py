"""Runs of a model that learns α, each beside its learning rule on the same trials."""

import numpy as np
import xarray as xr

from leakybayes.observers import SequenceModel
from leakybayes.simulation import simulate
from leakybayes.tasks import ChangePoint, ChangingVolatility
from leakybayes.validation.references import formula_and_exact, rmse
from leakybayes.validation.suites.circuits.runs import (
    SEEDS,
    Runs,
    Spacing,
    regular_spacing,
    run_quietly,
)
from leakybayes.validation.suites.contract import SuiteOptions

#: The true α in each stretch of the changing world, and the trials in a stretch.
ALPHAS, STRETCH = (0.3, 0.9, 0.3), 2500
#: Brian2 takes about a second for each simulated second.
MAX_BRIAN_TRIALS = 30

_SHORTEST_GAP = 200.0


class Learning(Runs):
    """One run for each seed, and the rule's answer to each."""

    def __init__(
        self,
        model: SequenceModel,
        options: SuiteOptions,
        task: ChangePoint | ChangingVolatility,
        n_trials: int,
        spacing: Spacing | None = None,
    ) -> None:
        """By default outcomes come as fast as the model allows, which makes long runs cheap."""
        self.model, rule = model, formula_and_exact(dict(model))[0]
        spacing = spacing or regular_spacing(model, _SHORTEST_GAP)
        task = task.replace(prior=model.prior, spacing=spacing)
        if options.engine == "brian2":
            n_trials = min(n_trials, MAX_BRIAN_TRIALS)
        self.results, self.rules = [], []
        for seed in options.seeds("adaptive", SEEDS):
            trials = task.sample(n_trials, seed=seed)
            self.results.append(run_quietly(model, trials, seed, options))
            self.rules.append(simulate(rule, trials, seed=seed))

    def gap(self, output: str) -> np.ndarray:
        """Return the RMS difference from the rule in one output, for each seed."""
        pairs = zip(self.results, self.rules, strict=True)
        return np.array([rmse(run[output], rule[output]) for run, rule in pairs])

    def slope(self) -> np.ndarray:
        """Return the regression slope of the model's predictions on the rule's, for each seed."""
        return np.array(
            [
                np.polyfit(rule["prediction"][:, 1], run["prediction"][:, 1], 1)[0]
                for run, rule in zip(self.results, self.rules, strict=True)
            ]
        )


def in_changing_world(model: SequenceModel, options: SuiteOptions) -> Learning:
    """Run through the stretches of `ALPHAS`."""
    task = ChangingVolatility(alphas=ALPHAS, stretch=STRETCH)
    return Learning(model, options, task, len(ALPHAS) * STRETCH)


def swing(run: xr.Dataset) -> float:
    """Return the lesser of α's rise and fall between the second halves of the three stretches."""
    before, during, after = run["alpha"].values.reshape(len(ALPHAS), 2, -1)[:, 1].mean(axis=1)
    return float(np.minimum(during - before, during - after))
