"""`fit`: any model to anyone's trials."""

import concurrent.futures
import functools
import numbers
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, get_args

import xarray as xr

from leakybayes.errors import LeakyBayesWarning, ParameterError
from leakybayes.model import Engine, Model
from leakybayes.parameters import unknown_name
from leakybayes.provenance import provenance
from leakybayes.seeds import resolve_seed
from leakybayes.simulation import check_model
from leakybayes.trials import Trials, TrialsLike
from leakybayes.validation.fitting import problem
from leakybayes.validation.fitting.estimate import Estimate, estimate
from leakybayes.validation.fitting.intervals import Method
from leakybayes.validation.fitting.layout import Layout, estimate_variables
from leakybayes.validation.fitting.likelihood import FitOptions, Likelihood
from leakybayes.validation.fitting.problem import Candidate, Group


def fit(
    model: Model,
    trials: TrialsLike,
    *,
    free: str | Sequence[str] | None = None,
    by: str | Sequence[str] | None = None,
    response: str | None = None,
    coding: str = "outcome",
    bounds: Mapping[str, tuple[float, float]] | None = None,
    intervals: Method = "curvature",
    likelihood: type[Likelihood] | None = None,
    simulations: int | None = None,
    seed: int | None = None,
    engine: Engine = "fast",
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
        (softmax exponent, report SD) are always fitted.
    by
        The columns whose labels are fitted apart: `subject` by default, ``()`` to pool everything.
    response
        For sequence models, the column to explain, if the trials hold more than one of `choice`,
        `report`, `updated_report` and `reaction_time`.
    coding
        ``"repetition"`` makes a sequence model learn repetitions and alternations, not outcomes.
    bounds
        Narrower ranges for some parameters, such as ``{"alpha": (0.5, 1)}``.
    intervals
        How the 95% intervals are found: ``"curvature"``, ``"profile"`` (slower) or ``"none"``.
    likelihood
        A `Likelihood` subclass of your own, in place of the model's.
    simulations, seed, engine
        For circuits: how many runs stand behind each likelihood, their seed, and their engine.
    workers, executor
        Local processes, or any `concurrent.futures.Executor`. Neither changes the result.

    Returns
    -------
    A Dataset over `subject` (or `by`) with each parameter, ``<name>_low`` and ``<name>_high``,
    `log_likelihood` (nats), `aic`, `bic`, `n_trials`, the flags `converged` and `at_bound`, and
    `status`. A subject who cannot be fitted gets NaN, a `status` that says why, and a warning.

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
        likelihood=likelihood,
        simulations=simulations,
        seed=resolve_seed(seed),
        engine=engine,
    )
    trials = Trials.of(trials)
    by = problem.grouping(trials, by)
    groups = problem.split(trials, by, learns=chosen.kind.learns)
    layout = Layout(by, groups)
    results = problem.each_group(
        functools.partial(_fit_group, chosen, intervals),
        groups,
        by,
        label=f"Fitting {type(model).__name__}",
        workers=workers,
        executor=executor,
        progress=progress,
    )
    fitted = {i: result for i, result in enumerate(results) if isinstance(result, Estimate)}
    stalled = [problem.describe(by, groups[i]) for i in fitted if not fitted[i].converged]
    if stalled:
        message = problem.listing([(name, "the fit did not converge") for name in stalled])
        warnings.warn(message, LeakyBayesWarning, stacklevel=2)

    variables, first = estimate_variables(layout, results), next(iter(fitted.values()))
    for column in set(by) & variables.keys():
        raise ParameterError(f"by: the result has its own {column!r}; rename that column")
    attrs = provenance(
        "fit",
        model=model,
        seed=chosen.options.seed,
        engine=engine,
        free=[free.name for free in first.parameters],
        by=by,
        response=first.column,
        coding=coding,
        bounds=dict(chosen.options.bounds),
        intervals=intervals,
        simulations=simulations,
    )
    return xr.Dataset(variables, layout.coords, attrs)


def candidate(
    model: Model,
    *,
    free: str | Sequence[str] | None = None,
    bounds: Mapping[str, tuple[float, float]] | None = None,
    likelihood: type[Likelihood] | None = None,
    **options: Any,
) -> Candidate:
    """Check the arguments of `fit` that say what is fitted, and bundle them."""
    names = (free,) if isinstance(free, str) else None if free is None else tuple(free)
    checked = FitOptions(free=names, bounds=dict(bounds or {}), **options)
    check_model(model, checked.engine)
    runs = checked.simulations
    if runs is not None and (not isinstance(runs, numbers.Integral) or runs < 2):
        raise ParameterError(f"simulations should be a whole number, 2 or more (got {runs!r})")
    return Candidate(model, checked, likelihood or problem.likelihood_class(model))


def _fit_group(chosen: Candidate, intervals: Method, group: Group) -> Estimate:
    return estimate(chosen.likelihood(group.trials), group.own, intervals=intervals)
