"""A sweep's metrics: the measures that suit its model, or those that the user asks for."""

import dataclasses
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import xarray as xr

from leakybayes.errors import ParameterError
from leakybayes.model import Model
from leakybayes.parameters import unknown_name
from leakybayes.validation.measures import Measure, Run, measures_for

Choice: TypeAlias = str | Callable[[Run], Any]
Metrics: TypeAlias = Choice | Sequence[Choice] | Mapping[str, Choice]


def choose_metrics(asked: Metrics | None, run: Run) -> dict[str, Choice]:
    """Name each metric. Built-in ones stay as text, so that the choice can be stored."""
    if asked is None:
        asked = [name for name, measure in measures_for(run).items() if measure.applies(run)]
    elif isinstance(asked, str) or callable(asked):
        asked = [asked]
    pairs = list(asked.items()) if isinstance(asked, Mapping) else [(_name(m), m) for m in asked]
    if not pairs:
        raise ParameterError("metrics: name an output of the model, or give a function of a run")
    if len(dict(pairs)) < len(pairs):
        raise ParameterError("metrics: two share a name; give them as {'name': function}")
    for name, choice in pairs:
        if not (isinstance(name, str) and name.isidentifier()):
            raise ParameterError(f"metrics: {name!r} is not a name of letters, digits and _")
        if not (callable(choice) or isinstance(choice, str)):
            raise ParameterError(f"metrics: {name} should be a name or a function (got {choice!r})")
    return dict(pairs)


def resolve_metrics(
    chosen: Mapping[str, Choice], run: Run, first_run: Callable[[], Run]
) -> dict[str, Measure]:
    """Return the measures that were named. Only an output's name needs the `first_run`."""
    known, output = measures_for(run), functools.cache(lambda: first_run().output)

    def resolve(name: str, choice: Choice) -> Measure:
        if not isinstance(choice, str):
            return choice if isinstance(choice, Measure) else Measure(choice, name)
        if choice in known:
            return known[choice]
        if choice not in output().arrays:
            raise ParameterError(unknown_name("metric", choice, [*known, *output().arrays]))
        mean = functools.partial(_mean_over_trials, choice)
        return Measure(mean, f"Mean {choice}", output().units[choice])

    return {name: resolve(name, choice) for name, choice in chosen.items()}


def optimum(
    measure: Measure, run: Run, cells: Sequence[Model], swept: list[str]
) -> dict[str, float]:
    """Return the swept values at which theory puts a measure's best, if all `cells` agree on it."""
    truths = [measure.truth(dataclasses.replace(run, model=cell)) for cell in (run.model, *cells)]
    found = [run.model.optimum(truth, swept) if truth else {} for truth in truths]
    return found[0] if found.count(found[0]) == len(found) else {}


def _mean_over_trials(output: str, run: Run) -> float | xr.DataArray:
    """Average an output's finite values over trials, and keep its other dimensions."""
    values, dims = np.ma.masked_invalid(run[output].astype(float)), run.output.dims[output]
    if "trial" in dims:
        values = values.mean(axis=dims.index("trial"))
    values, dims = np.ma.filled(values, np.nan), tuple(dim for dim in dims if dim != "trial")
    labels = {dim: run.output[dim] for dim in dims if dim in run.output.arrays}
    return xr.DataArray(values, labels, dims) if dims else float(values)


def _name(choice: Choice) -> str:
    named = choice.function if isinstance(choice, Measure) else choice
    name = named if isinstance(named, str) else getattr(named, "__name__", "")
    return name if name.isidentifier() else "metric"
