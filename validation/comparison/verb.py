"""`compare`: several models on the same people."""

import concurrent.futures
import dataclasses
import functools
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
import xarray as xr

from leakybayes.errors import ParameterError, TrialsError
from leakybayes.model import Engine
from leakybayes.parameters import unknown_name
from leakybayes.seeds import resolve_seed
from leakybayes.trials import TrialsLike
from leakybayes.validation.comparison.folds import assign_folds, check_folds, hold_out
from leakybayes.validation.comparison.rivals import (
    Models,
    from_stored,
    likelihoods,
    rivals,
    to_stored,
)
from leakybayes.validation.comparison.selection import random_effects
from leakybayes.validation.fitting.candidates import Candidate
from leakybayes.validation.fitting.estimate import Estimate, estimate
from leakybayes.validation.fitting.layout import Layout, Variable, estimate_variables
from leakybayes.validation.fitting.study import Study, rerun_arguments
from leakybayes.validation.fitting.subsets import Subset

Criterion = Literal["bic", "aic", "cross_validation"]


class Scores(NamedTuple):
    """One group's results, one for each model."""

    estimates: list[Estimate]
    held_out: list[float]
    converged: bool

    def log_evidence(self, criterion: Criterion) -> list[float]:
        if criterion == "cross_validation":
            return self.held_out
        return [-getattr(fitted, criterion) / 2 for fitted in self.estimates]


def compare(
    models: Models,
    trials: TrialsLike,
    *,
    by: str | Sequence[str] | None = None,
    response: str | None = None,
    coding: str = "outcome",
    folds: int | None = 6,
    criterion: Criterion = "bic",
    seed: int | None = None,
    engine: Engine = "fast",
    workers: int = 1,
    executor: concurrent.futures.Executor | None = None,
    progress: bool = True,
) -> xr.Dataset:
    """Fit several models to each subject, and say which explains the group.

    Parameters
    ----------
    models
        A list of models, or a dict that names them. ``(model, {"free": ...})`` gives one its own
        `free`, `coding`, `bounds`, `simulations` or `likelihood`.
    folds
        Folds of cross-validation by block (see `cross_validate`), or None for none.
    criterion
        Each subject's log evidence for the group selection: −BIC/2, −AIC/2 or the held-out
        log-likelihood. The other arguments are those of `fit`.

    Returns
    -------
    Over ``(subject, model)``: all that `fit` returns, `held_out_log_likelihood`, `log_evidence`
    and `posterior`. Over `model`: `n_parameters`, `frequency`, `exceedance` and
    `protected_exceedance` (see `random_effects`). ``attrs["best"]`` is the most probable model.
    A subject whom any model cannot fit is left out of all.

    Examples
    --------
    >>> import leakybayes as lb
    >>> from leakybayes.validation.fitting import simulate_responses
    >>> trials = lb.tasks.VisualSearch(subjects=3).sample(540, seed=1)
    >>> models = [lb.observers.EXP(prior=(1, 1, 1)), lb.observers.FBM(prior=(1, 1, 1))]
    >>> people = simulate_responses(models[0], trials, response="choice", exponent=3, seed=1)
    >>> lb.compare(models, people).attrs["best"]
    'EXP'
    """
    check_criterion(criterion, folds)
    seed = resolve_seed(seed)
    candidates = rivals(models, response=response, coding=coding, seed=seed, engine=engine)
    names, chosen = list(candidates), list(candidates.values())
    study = Study(trials, by, chosen, workers=workers, executor=executor, progress=progress)
    results = study.each_group(functools.partial(score, candidates, folds), "Comparing")
    study.warn_if_stalled([getattr(result, "converged", True) for result in results])

    layout, scored = study.layout, [r for r in results if isinstance(r, Scores)]
    log_evidence = np.array([result.log_evidence(criterion) for result in scored])
    selection = random_effects(log_evidence)

    def by_model(rows: Any) -> Variable:
        cells = np.full((len(results), len(names)), np.nan)
        cells[[isinstance(result, Scores) for result in results]] = rows
        return layout.spread(cells, inner=("model",))

    variables: dict[str, Any] = _side_by_side(layout, results, len(names))
    if folds is not None:
        variables["held_out_log_likelihood"] = by_model([result.held_out for result in scored])
    examples = scored[0].estimates
    variables |= {
        "log_evidence": by_model(log_evidence),
        "posterior": by_model(selection.posterior),
        "n_parameters": ("model", [len(fitted.parameters) for fitted in examples]),
        "parameters": ("model", [" ".join(fitted.named()) for fitted in examples]),
        "frequency": ("model", selection.frequency),
        "exceedance": ("model", selection.exceedance),
        "protected_exceedance": ("model", selection.protected_exceedance),
    }
    settings = {"response": examples[0].column, "folds": folds, "criterion": criterion}
    attrs = study.provenance("compare", to_stored(candidates), **settings)
    attrs |= {"best": names[selection.frequency.argmax()], "omnibus_risk": selection.omnibus_risk}
    return layout.dataset(variables, attrs, model=names)


def rerun_comparison(result: xr.Dataset, trials: TrialsLike | None = None) -> xr.Dataset:
    """Repeat a comparison, given the same trials again."""
    return compare(from_stored(result), **rerun_arguments(result, trials))


def check_criterion(criterion: str, folds: int | None) -> None:
    if criterion not in get_args(Criterion):
        raise ParameterError(unknown_name("criterion", criterion, get_args(Criterion)))
    if folds is not None or criterion == "cross_validation":
        check_folds(folds)  # type: ignore[arg-type]


def score(
    candidates: Mapping[str, Candidate], folds: int | None, group: Subset, only: int | None = None
) -> Scores:
    """Fit every model to one group and, given `folds`, cross-validate it.

    If `only` is a model's position, the others go without intervals.
    """
    found = likelihoods(candidates, group.trials)
    estimates = [
        estimate(likelihood, group.own, intervals="curvature" if only in (None, i) else "none")
        for i, likelihood in enumerate(found)
    ]
    held = [] if folds is None else [hold_out(one, assign_folds(group, folds)) for one in found]
    for index, part in enumerate(held):
        if not part.converged:
            estimates[index] = dataclasses.replace(estimates[index], converged=False)
    converged = all(fitted.converged for fitted in estimates)
    return Scores(estimates, [float(np.nansum(part.log_likelihood)) for part in held], converged)


def _side_by_side(
    layout: Layout, results: Sequence[Scores | TrialsError], count: int
) -> dict[str, Variable]:
    """Stack what `fit` gives for each model; a parameter that a model lacks is NaN."""
    fits = [
        estimate_variables(
            layout, [r.estimates[i] if isinstance(r, Scores) else r for r in results]
        )
        for i in range(count)
    ]
    shared = [name for name in fits[0] if all(name in fitted for fitted in fits)]
    every: dict[str, Variable] = {}
    for name, variable in (item for fitted in fits for item in fitted.items()):
        every.setdefault(name, variable)
    stacked = {}
    for name in sorted(every, key=lambda name: name in shared):
        dims, example, attrs = every[name]
        parts = [f[name][1] if name in f else np.full(example.shape, np.nan) for f in fits]
        stacked[name] = ((*dims, "model"), np.stack(parts, axis=-1), attrs)
    return stacked
