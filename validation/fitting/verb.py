"""`fit`: any model to anyone's trials."""

import concurrent.futures
import functools
from collections.abc import Mapping, Sequence
from typing import get_args

import xarray as xr

from leakybayes.errors import ParameterError
from leakybayes.model import Engine, Model
from leakybayes.parameters import unknown_name
from leakybayes.provenance import stored
from leakybayes.seeds import resolve_seed
from leakybayes.trials import TrialsLike
from leakybayes.validation.fitting.candidates import Candidate, candidate
from leakybayes.validation.fitting.estimate import Estimate, estimate
from leakybayes.validation.fitting.intervals import Method
from leakybayes.validation.fitting.layout import estimate_variables
from leakybayes.validation.fitting.likelihood import Likelihood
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
    study = Study(trials, by, [chosen], workers=workers, executor=executor, progress=progress)
    results = study.each_group(functools.partial(_fit_group, chosen, intervals), "Fitting")
    study.warn_if_stalled([getattr(result, "converged", True) for result in results])
    example = next(result for result in results if isinstance(result, Estimate))
    attrs = study.provenance(
        "fit", model, response=example.column, intervals=intervals, **chosen.settings()
    )
    attrs["parameters"] = " ".join(example.named())
    return study.layout.dataset(estimate_variables(study.layout, results), attrs)


def rerun_fit(result: xr.Dataset, trials: TrialsLike | None = None) -> xr.Dataset:
    """Repeat a fit. It does not carry people's trials, so give the same ones again."""
    return fit(stored(result, "model"), **rerun_arguments(result, trials))


def _fit_group(chosen: Candidate, intervals: Method, group: Subset) -> Estimate:
    return estimate(chosen.likelihood(group.trials), group.own, intervals=intervals)
