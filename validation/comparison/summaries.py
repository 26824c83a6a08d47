"""What a recovery found, summed up over simulated subjects."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from leakybayes.errors import TrialsError
from leakybayes.validation.comparison.baseline import winner
from leakybayes.validation.comparison.selection import random_effects, within_people
from leakybayes.validation.fitting.layout import Layout
from leakybayes.validation.fitting.store import storable


@storable
@dataclass(frozen=True)
class Recovered:
    """One group's simulations, over ``(repeat, generating model, parameter or fitted model)``."""

    parameters: Sequence[str]
    true: np.ndarray
    recovered: np.ndarray
    covered: np.ndarray
    log_evidence: np.ndarray

    @classmethod
    def empty(cls, repeats: int, models: int, fitted: int, parameters: list[str]) -> Self:
        true, recovered, covered = np.full((3, repeats, models, len(parameters)), np.nan)
        return cls(parameters, true, recovered, covered, np.full((repeats, models, fitted), np.nan))


def recovery_variables(
    layout: Layout, results: Sequence[Recovered | TrialsError], selected: list[str]
) -> tuple[dict[str, Any], list[str]]:
    """Return the variables of `recover`, and the names along its `parameter` dimension."""
    done = {index: result for index, result in enumerate(results) if isinstance(result, Recovered)}
    repeats, models, _ = next(iter(done.values())).true.shape
    names = list(dict.fromkeys(name for result in done.values() for name in result.parameters))
    shape = (len(results), repeats, models)
    cells = {f: np.full((*shape, len(names)), np.nan) for f in ("true", "recovered", "covered")}
    evidence = np.full((*shape, len(selected)), np.nan)
    for index, result in done.items():
        evidence[index] = result.log_evidence
        for field, table in cells.items():
            table[index][..., list(map(names.index, result.parameters))] = getattr(result, field)
    variables: dict[str, Any] = {
        field: layout.spread(values, inner=("repeat", "model", "parameter"))
        for field, values in cells.items()
    }
    variables["log_evidence"] = layout.spread(evidence, inner=("repeat", "model", "selected"))

    measures = np.full((4, models, len(names)), np.nan)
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

    subject_wins, group_wins = np.zeros((2, models, len(selected)))
    for repeat, model in np.ndindex(repeats, models):
        fitted = ~np.isnan(evidence[:, repeat, model]).any(axis=1)
        if fitted.any():
            study = within_people(evidence[fitted, repeat, model], layout.people()[fitted])[0]
            subject_wins[model] += _wins(study).sum(axis=0)
            frequency = random_effects(study).frequency
            if (named := winner(study, frequency, selected)) == frequency.argmax():
                group_wins[model] += _wins(frequency[None])[0]
            else:
                group_wins[model, named] += 1
    simulated = repeats * np.unique(layout.people()[list(done)]).size
    variables["confusion"] = (("model", "selected"), subject_wins / simulated)
    variables["group_confusion"] = (("model", "selected"), group_wins / repeats)
    return variables, names


def _wins(scores: np.ndarray) -> np.ndarray:
    """Give each row's win to its best column, sharing it where two fits cannot be told apart."""
    best = scores >= scores.max(axis=1, keepdims=True) - 1e-6
    return best / best.sum(axis=1, keepdims=True)
