"""`recover`: could these trials have revealed the parameters, and told the models apart?"""

import concurrent.futures
import dataclasses
import functools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from leakybayes.errors import ParameterError, TrialsError
from leakybayes.files import PathLike
from leakybayes.model import Engine
from leakybayes.parameters import is_whole, unknown_name
from leakybayes.seeds import random_stream
from leakybayes.trials import Trials, TrialsLike
from leakybayes.validation.comparison.baseline import with_baseline
from leakybayes.validation.comparison.rivals import (
    Models,
    check_shared,
    from_stored,
    likelihoods,
    rivals,
    to_stored,
)
from leakybayes.validation.comparison.summaries import Recovered, recovery_variables
from leakybayes.validation.comparison.verb import Criterion, check_criterion, score
from leakybayes.validation.fitting.candidates import Candidate, as_dict
from leakybayes.validation.fitting.estimate import estimate
from leakybayes.validation.fitting.likelihood import stem
from leakybayes.validation.fitting.participants import stated
from leakybayes.validation.fitting.responses import MAGNITUDE
from leakybayes.validation.fitting.store import seed_for
from leakybayes.validation.fitting.study import Study, rerun_arguments
from leakybayes.validation.fitting.subsets import Subset

MAX_REPEATS = 10_000


class Plan(NamedTuple):
    #: The models to be fitted. The first `simulated` of them are simulated too.
    candidates: Mapping[str, Candidate]
    simulated: int
    values: Mapping[str, Any] | None
    repeats: int
    criterion: Criterion
    folds: int | None


def recover(
    models: Models,
    trials: TrialsLike,
    *,
    values: Mapping[str, float | tuple[float, float]] | None = None,
    repeats: int = 10,
    by: str | Sequence[str] | None = None,
    response: str | None = None,
    coding: str = "outcome",
    fixed: Mapping[str, float] | None = None,
    vary: Mapping[str, str] | None = None,
    covariates: str | Sequence[str] = (),
    skip: str | None = None,
    criterion: Criterion = "bic",
    folds: int = 6,
    seed: int | None = None,
    engine: Engine = "fast",
    store: PathLike | None = None,
    workers: int = 1,
    executor: concurrent.futures.Executor | None = None,
    progress: bool = True,
) -> xr.Dataset:
    """Simulate each model on each subject's own trials, and fit every model to the result.

    Parameters
    ----------
    values
        Left out, each model is simulated at its fit to that subject, missing the same responses.
        Otherwise no responses are needed: each model is simulated as it stands, but for these
        values, such as ``{"alpha": (0.5, 0.9), "exponent": 3}``. A pair is a uniform range.
    repeats
        How many times the whole study is simulated. The other arguments are those of `compare`.

    Returns
    -------
    `true`, `recovered` and `covered` (by the 95% interval) over ``(subject, repeat, model,
    parameter)``, and their `bias`, `sd`, `correlation` and `coverage` over ``(model, parameter)``.
    ``confusion(model, selected)`` is the share of a model's simulated subjects for whom each model
    won; `group_confusion` is the share of simulated studies whose group selection it won.
    "No learning" may be selected too.

    Examples
    --------
    >>> import leakybayes as lb
    >>> trials = lb.tasks.ChangePoint().sample(500, seed=1)
    >>> models = [lb.observers.EXP(alpha=0.7), lb.observers.FBM()]
    >>> found = lb.recover(models, trials, response="choice", values={"exponent": 5}, seed=1)
    >>> found.confusion.sel(model="EXP", selected="EXP").item()
    1.0
    """
    check_criterion(criterion, folds)
    if not is_whole(repeats) or not 1 <= repeats <= MAX_REPEATS:
        raise ParameterError(
            f"repeats should be a whole number from 1 to {MAX_REPEATS:,} (got {repeats!r})"
        )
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
    groups = [_to_simulate(group, values, response) for group in study.groups]
    check_shared(named, groups)
    candidates = with_baseline(named, groups)
    settings = {
        "values": values if values is None else dict(values),
        "repeats": repeats,
        "response": response,
        "criterion": criterion,
        "folds": folds,
    }
    used_folds = folds if criterion == "cross_validation" else None
    plan = Plan(candidates, len(named), values, repeats, criterion, used_folds)
    results = study.each_group(functools.partial(_recover_group, plan), "Recovering", settings)

    variables, parameters = recovery_variables(study.layout, results, list(candidates))
    attrs = study.provenance("recover", to_stored(named), **settings, **shared)
    coords = {"repeat": np.arange(repeats), "model": list(named), "selected": list(candidates)}
    return study.layout.dataset(variables, attrs, parameter=parameters, **coords)


def rerun_recovery(result: xr.Dataset, trials: TrialsLike | None = None) -> xr.Dataset:
    """Repeat a recovery, given the same trials again."""
    return recover(from_stored(result), **rerun_arguments(result, trials))


def _to_simulate(group: Subset, values: Mapping[str, Any] | None, response: str | None) -> Trials:
    """Return a group's trials. Those of a planned study gain an empty column of responses."""
    if values is None or (column := response or MAGNITUDE) in group.trials:
        return group.trials
    return Trials(group.trials.table.assign(**{column: np.nan}))


def _recover_group(plan: Plan, group: Subset) -> Recovered:
    chosen = list(plan.candidates.values())
    options = chosen[0].options
    trials = _to_simulate(group, plan.values, options.response)
    table, generators = trials.table, likelihoods(plan.candidates, trials)[: plan.simulated]
    names = list(dict.fromkeys(free.name for one in generators for free in one.parameters))
    for name in (plan.values or {}).keys() - {*names, *map(stem, names)}:
        raise ParameterError(f"values: {unknown_name('free parameter', name, names)}")
    missed = np.isnan(generators[0].responses) & (plan.values is None)

    found = Recovered.empty(plan.repeats, plan.simulated, len(chosen), names)
    for model, generator in enumerate(generators):
        if plan.values is None:
            truth = estimate(generator, group.own, intervals="none").values
        columns = [names.index(free.name) for free in generator.parameters]
        for repeat in range(plan.repeats):
            rng = random_stream(
                options.seed, "recover", group.positions[group.own][0], model, repeat
            )
            if plan.values is not None:
                truth = stated(generator, chosen[model].model, plan.values, rng)
            drawn = np.where(missed, np.nan, generator.simulate(truth, rng))
            simulated = Trials(table.assign(**{generator.column: drawn}))
            found.true[repeat, model, columns] = truth
            try:
                scores = score(
                    plan.candidates,
                    plan.folds,
                    dataclasses.replace(group, trials=simulated),
                    only=model,
                )
            except TrialsError as error:  # Such as constant choices: it counts as not recovered.
                failure = error
                continue
            own = scores.estimates[model]
            kept = [names.index(free.name) for free in own.parameters]
            true = found.true[repeat, model, kept]
            found.recovered[repeat, model, kept] = own.values
            found.covered[repeat, model, kept] = (own.low <= true) & (true <= own.high)
            found.log_evidence[repeat, model] = scores.log_evidence(plan.criterion)
    if np.isnan(found.log_evidence).all():
        raise failure
    return found
