"""`compare`: several models on the same people."""

import concurrent.futures
import dataclasses
import functools
from collections.abc import Mapping, Sequence
from typing import Any, Literal, get_args

import numpy as np
import xarray as xr

from leakybayes.errors import ParameterError, TrialsError
from leakybayes.files import PathLike
from leakybayes.model import Engine
from leakybayes.parameters import unknown_name
from leakybayes.trials import TrialsLike
from leakybayes.validation.comparison.baseline import winner, with_baseline
from leakybayes.validation.comparison.folds import assign_folds, check_folds, hold_out
from leakybayes.validation.comparison.rivals import (
    Models,
    check_shared,
    from_stored,
    likelihoods,
    rivals,
    to_stored,
)
from leakybayes.validation.comparison.selection import random_effects, within_people
from leakybayes.validation.fitting.candidates import Candidate, as_dict
from leakybayes.validation.fitting.estimate import Estimate, estimate
from leakybayes.validation.fitting.hierarchy import check_group, fit_together
from leakybayes.validation.fitting.layout import Layout, Variable, estimate_variables, parameters_of
from leakybayes.validation.fitting.store import seed_for, storable
from leakybayes.validation.fitting.study import Study, rerun_arguments
from leakybayes.validation.fitting.subsets import Subset

Criterion = Literal["bic", "aic", "cross_validation"]


@storable
@dataclasses.dataclass(frozen=True)
class Scores:
    """One group's results, one for each model."""

    estimates: Sequence[Estimate]
    held_out: Sequence[float]

    def log_evidence(self, criterion: Criterion) -> Sequence[float]:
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
    fixed: Mapping[str, float] | None = None,
    vary: Mapping[str, str] | None = None,
    covariates: str | Sequence[str] = (),
    skip: str | None = None,
    hierarchical: bool = False,
    folds: int | None = 6,
    criterion: Criterion = "bic",
    seed: int | None = None,
    engine: Engine = "fast",
    store: PathLike | None = None,
    workers: int = 1,
    executor: concurrent.futures.Executor | None = None,
    progress: bool = True,
) -> xr.Dataset:
    """Fit several models to each subject, and say which explains the group.

    Parameters
    ----------
    models
        A list of models, or a dict that names them. ``(model, {"free": ...})`` gives one its own
        `free`, `coding`, `bounds`, `fixed`, `vary`, `covariates`, `simulations` or `likelihood`.
        A baseline, "No learning", joins them.
    fixed, vary
        As in `fit`, for each model that has the parameter.
    hierarchical
        As in `fit`. It changes the estimates; the evidence is still that of each person alone.
    folds
        Folds of cross-validation by block (see `cross_validate`), or 0 for none.
    criterion
        Each subject's log evidence for the group selection: −BIC/2, −AIC/2 or the held-out
        log-likelihood. The other arguments are those of `fit`.

    Returns
    -------
    Over ``(subject, model)``: all that `fit` returns, `held_out_log_likelihood`, `log_evidence`
    and `posterior`. Over `model`: `n_parameters`, `frequency`, `exceedance` and
    `protected_exceedance` (see `random_effects`). ``attrs["best"]`` is the most common model if it
    beats the baseline, and else "No learning". Where `by` splits a subject's trials, their evidence
    is summed. A subject whom any model cannot fit is left out of all.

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
    shared = {"fixed": as_dict("fixed", fixed), "vary": as_dict("vary", vary)}
    named = rivals(
        models,
        response=response,
        coding=coding,
        covariates=covariates,
        seed=seed_for(store, seed),
        engine=engine,
        **shared,
    )
    running: dict[str, Any] = {"workers": workers, "executor": executor, "progress": progress}
    study = Study(trials, by, list(named.values()), skip=skip, store=store, **running)
    if hierarchical:
        check_group(study)
    groups = [group.trials for group in study.groups]
    check_shared(named, groups)
    candidates = with_baseline(named, groups)
    work = functools.partial(score, candidates, folds, only=-1 if hierarchical else None)
    results = study.each_group(work, "Comparing", ("compare", folds, hierarchical))

    fits = [
        [result.estimates[index] if isinstance(result, Scores) else result for result in results]
        for index in range(len(candidates))
    ]
    populations: list[dict[str, Variable]] = [{} for _ in fits]
    for index, chosen in enumerate(named.values() if hierarchical else ()):
        fits[index], populations[index] = fit_together(study, chosen, fits[index])
    each = zip(*fits, strict=True)
    study.warn_if_stalled([all(getattr(fit, "converged", True) for fit in own) for own in each])

    layout, names = study.layout, list(candidates)
    variables: dict[str, Any] = _side_by_side(
        [
            estimate_variables(layout, own) | more
            for own, more in zip(fits, populations, strict=True)
        ]
    )
    verdict, about = _select(layout, results, names, criterion)
    parameters = [parameters_of(own) for own in fits]
    variables |= verdict | {
        "n_parameters": ("model", list(map(len, parameters))),
        "parameters": ("model", list(map(" ".join, parameters))),
    }
    column = next(fit.column for fit in fits[0] if isinstance(fit, Estimate))
    settings = {"response": column, "folds": folds, "criterion": criterion}
    attrs = study.provenance(
        "compare", to_stored(named), hierarchical=hierarchical, **settings, **shared
    )
    return layout.dataset(variables, attrs | about, model=names)


def rerun_comparison(result: xr.Dataset, trials: TrialsLike | None = None) -> xr.Dataset:
    """Repeat a comparison, given the same trials again."""
    return compare(from_stored(result), **rerun_arguments(result, trials))


def check_criterion(criterion: str, folds: int | None) -> None:
    if criterion not in get_args(Criterion):
        raise ParameterError(unknown_name("criterion", criterion, get_args(Criterion)))
    if folds or criterion == "cross_validation":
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
    held = [] if not folds else [hold_out(one, assign_folds(group, folds)) for one in found]
    for index, part in enumerate(held):
        if not part.converged:
            estimates[index] = dataclasses.replace(estimates[index], converged=False)
    return Scores(estimates, [float(np.nansum(part.log_likelihood)) for part in held])


def _select(
    layout: Layout, results: Sequence[Scores | TrialsError], names: list[str], criterion: Criterion
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the variables and the attributes of the group selection, which counts people."""
    fitted = np.array([isinstance(result, Scores) for result in results])
    scored = [result for result in results if isinstance(result, Scores)]
    log_evidence = np.array([result.log_evidence(criterion) for result in scored])
    summed, person = within_people(log_evidence, layout.people()[fitted])
    selection = random_effects(summed)

    def by_model(rows: Any) -> Variable:
        cells = np.full((len(results), len(names)), np.nan)
        cells[fitted] = rows
        return layout.spread(cells, inner=("model",))

    held_out = [result.held_out for result in scored]
    variables = {"held_out_log_likelihood": by_model(held_out)} if held_out[0] else {}
    best = names[winner(summed, selection.frequency, names)]
    return variables | {
        "log_evidence": by_model(log_evidence),
        "posterior": by_model(selection.posterior[person]),
        "frequency": ("model", selection.frequency),
        "exceedance": ("model", selection.exceedance),
        "protected_exceedance": ("model", selection.protected_exceedance),
    }, {"best": best, "omnibus_risk": selection.omnibus_risk, "person": layout.person}


def _side_by_side(fits: Sequence[Mapping[str, Variable]]) -> dict[str, Variable]:
    """Stack what `fit` gives for each model; a parameter that a model lacks is NaN."""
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
