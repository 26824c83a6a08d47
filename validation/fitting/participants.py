"""Simulated participants: a model's responses to given trials, response noise included."""

import numbers
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from leakybayes.errors import ParameterError
from leakybayes.model import Model
from leakybayes.search import choose
from leakybayes.seeds import random_stream, resolve_seed
from leakybayes.trials import Trials, TrialsLike
from leakybayes.validation.fitting.candidates import candidate
from leakybayes.validation.fitting.likelihood import Likelihood, stem
from leakybayes.validation.fitting.subsets import as_table, grouping, split


def simulate_responses(
    model: Model,
    trials: TrialsLike,
    *,
    response: str,
    coding: str = "outcome",
    covariates: str | Sequence[str] = (),
    seed: int | None = None,
    **values: float,
) -> pd.DataFrame:
    """Return the trials with a simulated participant's responses in the column `response`.

    `values` are those of the response model: `exponent` for choices, `report_sd` for reports,
    `rt_base`, `rt_slope` and `rt_sd` (ms) for reaction times, and ``<column>_weight`` for each of
    the `covariates`. `lapse`, `rt_skew` and `intercept` are 0 unless given. Noise can take a
    report past 0 or 1: clip it to save a lab's kind of file.
    ``attrs["seed"]`` holds the seed, drawn if none is given.

    >>> import leakybayes as lb
    >>> trials = lb.tasks.ChangePoint().sample(100, seed=1)
    >>> person = simulate_responses(lb.observers.DBM(), trials, response="choice", exponent=3)
    >>> sorted(person.choice.unique().tolist())
    [0.0, 1.0]
    """
    seed = resolve_seed(seed)
    chosen = candidate(
        model, free=(), response=response, coding=coding, covariates=covariates, seed=seed
    )
    table = as_table(trials)
    blank = Trials(table.assign(**{response: np.nan}))
    drawn = np.empty(len(blank))
    for index, group in enumerate(split(blank, grouping(blank, None), learns=True)):
        likelihood = chosen.kind(model, group.trials, chosen.options)
        choose(likelihood.parameters, list(values), "simulate_responses")
        rng = random_stream(seed, "responses", index)
        drawn[group.positions] = likelihood.simulate(stated(likelihood, model, values, rng), rng)
    table = table.assign(**{response: drawn})
    table.attrs["seed"] = seed
    return table


def stated(
    likelihood: Likelihood, model: Model, values: Mapping[str, Any], rng: np.random.Generator
) -> np.ndarray:
    """Return each parameter from `values`, or else the model. ``(low, high)`` is drawn from."""
    found = []
    for free in likelihood.parameters:
        own: Any = model
        for name in stem(free.name).split("."):
            own = getattr(own, name, None)
        value = values.get(free.name, values.get(stem(free.name), own))
        if value is own and not isinstance(value, numbers.Real):
            if stem(free.name) in map(stem, likelihood.optional):
                found.append(0.0)
                continue
            raise ParameterError(f"give a value for {free.name}, to simulate {likelihood.column!r}")
        ends = tuple(value) if isinstance(value, tuple | list) else (value, value)
        sound = len(ends) == 2 and all(isinstance(end, numbers.Real) for end in ends)
        if not (sound and free.low <= ends[0] <= ends[1] <= free.high):
            raise ParameterError(
                f"{free.name} should be a number, or (low, high), "
                f"from {free.low:g} to {free.high:g} (got {value!r})"
            )
        found.append(rng.uniform(*ends))
    return np.array(found)
