"""What a recovery found, summed up over simulated subjects."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from leakybayes.errors import TrialsError
from leakybayes.validation.comparison.selection import random_effects
from leakybayes.validation.fitting.layout import Layout


class Recovered(NamedTuple):
    """One group's simulations, over ``(repeat, generating model, parameter or fitted model)``."""

    parameters: list[str]
    true: np.ndarray
    recovered: np.ndarray
    covered: np.ndarray
    log_evidence: np.ndarray

    @classmethod
    def empty(cls, repeats: int, models: int, parameters: list[str]) -> Self:
        true, recovered, covered = np.full((3, repeats, models, len(parameters)), np.nan)
        return cls(parameters, true, recovered, covered, np.full((repeats, models, models), np.nan))


def recovery_variables(
    layout: Layout, results: Sequence[Recovered | TrialsError]
) -> tuple[dict[str, Any], list[str]]:
    """Return the variables of `recover`, and the names along its `parameter` dimension."""
    example = next(result for result in results if isinstance(result, Recovered))
    repeats, models, _ = example.true.shape
    blank = Recovered.empty(repeats, models, example.parameters)
    cells = {
        field: np.array([getattr(result, field, getattr(blank, field)) for result in results])
        for field in Recovered._fields[1:]
    }
    evidence = cells.pop("log_evidence")
    variables: dict[str, Any] = {
        field: layout.spread(values, inner=("repeat", "model", "parameter"))
        for field, values in cells.items()
    }
    variables["log_evidence"] = layout.spread(evidence, inner=("repeat", "model", "selected"))

    measures = np.full((4, models, len(example.parameters)), np.nan)
    for model, parameter in np.ndindex(measures.shape[1:]):
        simulations = np.array([values[..., model, parameter].ravel() for values in cells.values()])
        true, recovered, covered = simulations[:, ~np.isnan(simulations[1])]
        if true.size > 1:
            varies = np.ptp(true) > 0 and np.ptp(recovered) > 0
            correlation = np.corrcoef(true, recovered)[0, 1] if varies else np.nan
            errors = recovered - true
            measures[:, model, parameter] = (
                errors.mean(),
                errors.std(ddof=1),
                correlation,
                covered.mean(),
            )
    for name, values in zip(("bias", "sd", "correlation", "coverage"), measures, strict=True):
        variables[name] = (("model", "parameter"), values)

    subject_wins, group_wins = np.zeros((2, models, models))
    for repeat, model in np.ndindex(repeats, models):
        study = evidence[:, repeat, model]
        study = study[~np.isnan(study).any(axis=1)]
        if study.size:
            subject_wins[model] += _wins(study).sum(axis=0)
            group_wins[model] += _wins(random_effects(study).frequency[None])[0]
    simulated = repeats * sum(isinstance(result, Recovered) for result in results)
    variables["confusion"] = (("model", "selected"), subject_wins / simulated)
    variables["group_confusion"] = (("model", "selected"), group_wins / repeats)
    return variables, example.parameters


def _wins(scores: np.ndarray) -> np.ndarray:
    """Give each row's win to its best column, sharing it where two fits cannot be told apart."""
    best = scores >= scores.max(axis=1, keepdims=True) - 1e-6
    return best / best.sum(axis=1, keepdims=True)
