"""`recover`: could these trials have revealed the parameters, and told the models apart?"""

import concurrent.futures
import dataclasses
import functools
import numbers
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from leakybayes.errors import ParameterError, TrialsError
from leakybayes.model import Engine
from leakybayes.parameters import unknown_name
from leakybayes.seeds import random_stream, resolve_seed
from leakybayes.trials import Trials, TrialsLike
from leakybayes.validation.comparison.rivals import (
    Models,
    from_stored,
    likelihoods,
    rivals,
    to_stored,
)
from leakybayes.validation.comparison.summaries import Recovered, recovery_variables
from leakybayes.validation.comparison.verb import Criterion, check_criterion, score
from leakybayes.validation.fitting.candidates import Candidate
from leakybayes.validation.fitting.estimate import estimate
from leakybayes.validation.fitting.participants import stated
from leakybayes.validation.fitting.study import Study, rerun_arguments
from leakybayes.validation.fitting.subsets import Subset

MAX_REPEATS = 10_000


class Plan(NamedTuple):
    candidates: Mapping[str, Candidate]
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
    criterion: Criterion = "bic",
    folds: int = 6,
    seed: int | None = None,
    engine: Engine = "fast",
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
    if not isinstance(repeats, numbers.Integral) or not 1 <= repeats <= MAX_REPEATS:
        raise ParameterError(
            f"repeats should be a whole number from 1 to {MAX_REPEATS:,} (got {repeats!r})"
        )
    seed, trials = resolve_seed(seed), Trials.of(trials)
    candidates = rivals(models, response=response, coding=coding, seed=seed, engine=engine)
    chosen = list(candidates.values())
    study = Study(trials, by, chosen, workers=workers, executor=executor, progress=progress)
    used_folds = folds if criterion == "cross_validation" else None
    plan = Plan(candidates, values, repeats, criterion, used_folds)
    results = study.each_group(functools.partial(_recover_group, plan), "Recovering")

    variables, parameters = recovery_variables(study.layout, results)
    attrs = study.provenance(
        "recover",
        to_stored(candidates),
        values=values if values is None else dict(values),
        repeats=repeats,
        response=response,
        criterion=criterion,
        folds=folds,
    )
    names = list(candidates)
    coords = {"repeat": np.arange(repeats), "model": names, "selected": names}
    return study.layout.dataset(variables, attrs, parameter=parameters, **coords)


def rerun_recovery(result: xr.Dataset, trials: TrialsLike | None = None) -> xr.Dataset:
    """Repeat a recovery, given the same trials again."""
    return recover(from_stored(result), **rerun_arguments(result, trials))


def _recover_group(plan: Plan, group: Subset) -> Recovered:
    chosen = list(plan.candidates.values())
    table, options = group.trials.table, chosen[0].options
    if plan.values is not None and (column := options.response or "response") not in table:
        table = table.assign(**{column: np.nan})
    generators = likelihoods(plan.candidates, Trials(table))
    names = list(dict.fromkeys(free.name for one in generators for free in one.parameters))
    for name in (plan.values or {}).keys() - names:
        raise ParameterError(f"values: {unknown_name('free parameter', name, names)}")
    missed = np.isnan(generators[0].responses) & (plan.values is None)

    found = Recovered.empty(plan.repeats, len(chosen), names)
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
            found.recovered[repeat, model, columns] = own.values
            found.covered[repeat, model, columns] = (own.low <= truth) & (truth <= own.high)
            found.log_evidence[repeat, model] = scores.log_evidence(plan.criterion)
    if np.isnan(found.log_evidence).all():
        raise failure
    return found
