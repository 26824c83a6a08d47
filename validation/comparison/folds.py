"""Cross-validation: fit to some blocks, and score the others."""

import concurrent.futures
import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from leakybayes.errors import ParameterError, TrialsError
from leakybayes.model import Model
from leakybayes.parameters import is_whole
from leakybayes.seeds import resolve_seed
from leakybayes.trials import RESTART_COLUMNS, TrialsLike
from leakybayes.validation.fitting.candidates import Candidate, candidate
from leakybayes.validation.fitting.estimate import estimate
from leakybayes.validation.fitting.likelihood import Likelihood
from leakybayes.validation.fitting.study import Study
from leakybayes.validation.fitting.subsets import Subset, label_codes

MAX_FOLDS = 1000


class HeldOut(NamedTuple):
    """For each row of a group, from the fit that left it out."""

    fold: np.ndarray
    log_likelihood: np.ndarray
    choice_probability: np.ndarray | None
    converged: bool


def cross_validate(
    model: Model,
    trials: TrialsLike,
    *,
    folds: int = 6,
    by: str | Sequence[str] | None = None,
    skip: str | None = None,
    seed: int | None = None,
    workers: int = 1,
    executor: concurrent.futures.Executor | None = None,
    progress: bool = True,
    **options: Any,
) -> xr.Dataset:
    """Predict each trial from a fit to the same subject's other folds.

    A subject's blocks are dealt to the folds in turn. With fewer blocks than folds, each fold is
    one stretch of consecutive trials. A learner still sees the outcomes of held-out trials.
    `options` are those of `fit` that shape the model, such as `free`, `fixed` and `covariates`.

    Returns
    -------
    `held_out_log_likelihood` over `subject`. Over `trial`, in the table's order: `fold`,
    `trial_log_likelihood` and, for choices, ``choice_probability(trial, category)``.
    """
    check_folds(folds)
    chosen = candidate(model, seed=resolve_seed(seed), **options)
    running: dict[str, Any] = {"workers": workers, "executor": executor, "progress": progress}
    study = Study(trials, by, [chosen], skip=skip, **running)
    results = study.each_group(functools.partial(_one_group, chosen, folds), "Cross-validating")
    study.warn_if_stalled([getattr(result, "converged", True) for result in results])

    size = len(study.trials)
    fold, terms, totals = np.full(size, -1), np.full(size, np.nan), np.full(len(results), np.nan)
    chances = []
    for index, (group, result) in enumerate(zip(study.groups, results, strict=True)):
        if isinstance(result, HeldOut):
            rows = group.positions[group.own]
            fold[rows], terms[rows] = result.fold[group.own], result.log_likelihood[group.own]
            totals[index] = np.nansum(terms[rows])
            if result.choice_probability is not None:
                chances.append(pd.DataFrame(result.choice_probability[group.own], rows))
    variables: dict[str, Any] = {
        "held_out_log_likelihood": study.layout.spread(totals),
        "fold": ("trial", fold),
        "trial_log_likelihood": ("trial", terms),
    }
    coords = {"trial": np.arange(size)}
    if chances:
        table = pd.concat(chances).reindex(coords["trial"])
        variables["choice_probability"] = (("trial", "category"), table.to_numpy())
        coords["category"] = table.columns.to_numpy()
    settings = chosen.settings() | {"folds": folds, "response": chosen.options.response}
    return study.layout.dataset(
        variables, study.provenance("cross_validate", model, **settings), **coords
    )


def check_folds(folds: int) -> None:
    if not is_whole(folds) or not 2 <= folds <= MAX_FOLDS:
        raise ParameterError(f"folds should be a whole number, 2 to {MAX_FOLDS:,} (got {folds!r})")


def assign_folds(group: Subset, folds: int) -> np.ndarray:
    """Return each row's fold: -1 for rows that are not the group's own."""
    present = [column for column in RESTART_COLUMNS if column in group.trials]
    blocks = pd.factorize(label_codes(group.trials, present)[group.own])[0]
    stretches = np.arange(blocks.size) * folds // blocks.size
    fold = np.full(len(group.trials), -1)
    fold[group.own] = blocks % folds if blocks.max() + 1 >= folds else stretches
    return fold


def hold_out(likelihood: Likelihood, fold: np.ndarray) -> HeldOut:
    """Refit from scratch without each fold, and score the fold."""
    terms, chances, converged = np.full(fold.size, np.nan), None, True
    for left_out in np.unique(fold[fold >= 0]):
        test = fold == left_out
        try:
            fitted = estimate(likelihood, (fold >= 0) & ~test, intervals="none")
        except TrialsError as error:
            raise TrialsError(f"without fold {left_out} of the cross-validation, {error}") from None
        converged &= fitted.converged
        # Folds with no lapse do not prove that there is none, and one could cost thousands of nats.
        rates = [
            min(0.5 / fitted.n_trials, f.high) if f.low_is_usual else f.low
            for f in fitted.parameters
        ]
        values = np.maximum(fitted.values, rates)
        with np.errstate(divide="ignore", invalid="ignore"):
            terms[test] = likelihood.log_likelihoods(values)[test]
        if (predicted := likelihood.choice_probabilities(values)) is not None:
            chances = predicted if chances is None else np.where(test[:, None], predicted, chances)
    terms[np.isnan(likelihood.responses)] = np.nan
    return HeldOut(fold, terms, chances, converged)


def _one_group(chosen: Candidate, folds: int, group: Subset) -> HeldOut:
    return hold_out(chosen.likelihood(group.trials), assign_folds(group, folds))
