"""`fit`: any model to anyone's trials."""

import concurrent.futures
import functools
from collections.abc import Mapping, Sequence
from typing import Any, get_args

import xarray as xr

from leakybayes.errors import ParameterError
from leakybayes.files import PathLike
from leakybayes.model import Engine, Model
from leakybayes.parameters import unknown_name
from leakybayes.provenance import stored
from leakybayes.trials import TrialsLike
from leakybayes.validation.fitting.candidates import Candidate, candidate
from leakybayes.validation.fitting.estimate import Estimate, estimate
from leakybayes.validation.fitting.hierarchy import check_group, fit_together
from leakybayes.validation.fitting.intervals import Method
from leakybayes.validation.fitting.layout import estimate_variables, parameters_of
from leakybayes.validation.fitting.likelihood import Likelihood
from leakybayes.validation.fitting.store import seed_for
from leakybayes.validation.fitting.study import Study, rerun_arguments
from leakybayes.validation.fitting.subsets import Subset


def fit(
    model: Model,
    trials: TrialsLike,
    *,
    free: str | Sequence[str] | None = None,
    by: str | Sequence[str] | None = None,
    response: str | None = None,
    coding: str = "outcome",
    bounds: Mapping[str, tuple[float, float]] | None = None,
    fixed: Mapping[str, float] | None = None,
    vary: Mapping[str, str] | None = None,
    covariates: str | Sequence[str] = (),
    skip: str | None = None,
    hierarchical: bool = False,
    intervals: Method = "curvature",
    likelihood: type[Likelihood] | None = None,
    simulations: int | None = None,
    seed: int | None = None,
    engine: Engine = "fast",
    store: PathLike | None = None,
    workers: int = 1,
    executor: concurrent.futures.Executor | None = None,
    progress: bool = True,
) -> xr.Dataset:
    """Fit a model to each subject's responses by maximum likelihood.

    Parameters
    ----------
    model
        An observer or circuit. Parameters that are not free stay as it has them.
    trials
        One row a trial, times in ms. A row with no response is seen by the model, but not scored.
    free
        The parameters to fit; by default, the model's usual ones. Those of a response model
        (softmax exponent, report SD, lapse rate) are fitted too, unless they are `fixed`.
    by
        The columns whose labels are fitted apart: `subject` by default, ``()`` to pool everything.
    response
        For sequence models, the column to explain, if the trials hold more than one of `choice`,
        `updated_choice`, `report`, `updated_report` and `reaction_time`.
    coding
        ``"repetition"`` makes a sequence model learn repetitions and alternations, not outcomes.
    bounds
        Narrower ranges for some parameters, such as ``{"alpha": (0.5, 1)}``.
    fixed
        Values for parameters that would be free, such as ``{"lapse": 0}``.
    vary
        ``{"wm": "condition"}`` fits ``wm[label]`` for each label in that column, sharing the rest.
    covariates
        Columns that add to a choice's log odds, a report or a reaction time. Each gets
        ``<column>_weight``, and choices and reports get an `intercept`.
    skip
        Trials that the model sees but is not scored on: ``"valid == 0 or choice != outcome"``.
    hierarchical
        Estimate a group distribution together with the subjects, who are drawn towards its mean.
        It adds ``<name>_group_mean`` and ``<name>_group_sd``, with intervals.
    intervals
        How the 95% intervals are found: ``"curvature"``, ``"profile"`` (slower) or ``"none"``.
    likelihood
        A `Likelihood` subclass of your own, in place of the model's.
    simulations, seed, engine
        For circuits: how many runs stand behind each likelihood, their seed, and their engine.
    store
        A folder that keeps each finished subject. The same call goes on where it stopped.
    workers, executor
        Local processes, or any `concurrent.futures.Executor`. Neither changes the result.

    Returns
    -------
    A Dataset over `subject` (or `by`) with each parameter, ``<name>_low`` and ``<name>_high``,
    `log_likelihood` (nats), `aic`, `bic`, `n_trials`, the expected `n_lapses` among them, the flags
    `converged` and `at_bound`, and `status`. A subject who cannot be fitted gets NaN, a `status`
    that says why, and a warning.

    Examples
    --------
    >>> import leakybayes as lb, numpy as np
    >>> trials = lb.tasks.ChangePoint(alpha=0.8).sample(2000, seed=1)
    >>> belief = lb.simulate(lb.observers.EXP(alpha=0.8), trials).prediction[:, 1].values
    >>> trials["report"] = belief + np.random.default_rng(1).normal(0, 0.02, 2000)
    >>> round(lb.fit(lb.observers.EXP(), trials).alpha.item(), 2)
    0.8
    """
    if intervals not in get_args(Method):
        raise ParameterError(unknown_name("kind of intervals", intervals, get_args(Method)))
    chosen = candidate(
        model,
        free=free,
        response=response,
        coding=coding,
        bounds=bounds,
        fixed=fixed,
        vary=vary,
        covariates=covariates,
        likelihood=likelihood,
        simulations=simulations,
        seed=seed_for(store, seed),
        engine=engine,
    )
    running: dict[str, Any] = {"workers": workers, "executor": executor, "progress": progress}
    study = Study(trials, by, [chosen], skip=skip, store=store, **running)
    if hierarchical:
        check_group(study)
    apart: Method = "none" if hierarchical else intervals
    results = study.each_group(functools.partial(_fit_group, chosen, apart), "Fitting", apart)
    group: dict[str, Any] = {}
    if hierarchical:
        results, group = fit_together(study, chosen, results)
    study.warn_if_stalled([getattr(result, "converged", True) for result in results])
    column = next(result.column for result in results if isinstance(result, Estimate))
    settings = {"response": column, "intervals": intervals, "hierarchical": hierarchical}
    attrs = study.provenance("fit", model, **settings, **chosen.settings())
    attrs["parameters"] = " ".join(parameters_of(results))
    return study.layout.dataset(estimate_variables(study.layout, results) | group, attrs)


def rerun_fit(result: xr.Dataset, trials: TrialsLike | None = None) -> xr.Dataset:
    """Repeat a fit. It does not carry people's trials, so give the same ones again."""
    return fit(stored(result, "model"), **rerun_arguments(result, trials))


def _fit_group(chosen: Candidate, intervals: Method, group: Subset) -> Estimate:
    return estimate(chosen.likelihood(group.trials), group.own, intervals=intervals)
