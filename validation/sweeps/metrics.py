"""Which metrics a sweep reports: the built-in ones that fit its model, or those asked for."""

import importlib
import math
from collections.abc import Callable, Mapping, Sequence
from types import ModuleType
from typing import Any, TypeAlias

from leakybayes.circuits.circuit import Circuit
from leakybayes.errors import ParameterError
from leakybayes.observers.sequences import SequenceModel
from leakybayes.parameters import unknown_name
from leakybayes.validation.sweeps.runs import Metric, Run

Choice: TypeAlias = str | Callable[[Run], Any]
Metrics: TypeAlias = Choice | Sequence[Choice] | Mapping[str, Choice]

_MEAN_RATE = Metric(
    lambda run: run.output.attrs.get("mean_rate", math.nan),
    "Mean firing rate",
    "Hz",
    applies=lambda run: isinstance(run.model, Circuit) and hasattr(run.model, "neurons"),
)


def choose_metrics(asked: Metrics | None, run: Run) -> dict[str, Choice]:
    """Name each metric. Built-in ones stay as text, so that the choice can be stored."""
    known = _built_in(run)
    if asked is None:
        asked = [name for name, metric in known.items() if metric.applies(run)]
    elif isinstance(asked, str) or callable(asked):
        asked = [asked]
    pairs = list(asked.items()) if isinstance(asked, Mapping) else [(_name(m), m) for m in asked]
    if not pairs:
        raise ParameterError("metrics: name at least one, as in {'name': function_of_a_run}")
    if len(dict(pairs)) < len(pairs):
        raise ParameterError("metrics: two share a name; give them as {'name': function}")
    for name, choice in pairs:
        if not (isinstance(name, str) and name.isidentifier()):
            raise ParameterError(f"metrics: {name!r} is not a name of letters, digits and _")
        if not callable(choice) and not (isinstance(choice, str) and choice in known):
            raise ParameterError(unknown_name("metric", choice, known))
    return dict(pairs)


def resolve_metrics(chosen: Mapping[str, Choice], run: Run) -> dict[str, Metric]:
    """Return the metrics that `choose_metrics` named."""
    known = _built_in(run)
    return {
        name: known[choice] if isinstance(choice, str) else Metric(choice, name)
        for name, choice in chosen.items()
    }


def optima(chosen: Mapping[str, Choice], run: Run, swept: list[str]) -> dict[str, dict[str, float]]:
    """Return, for each metric whose best theory can place, the swept values there."""
    family = _family(run)
    found = family.optimum(run, swept) if family else {}
    return {name: found[c] for name, c in chosen.items() if isinstance(c, str) and c in found}


def _family(run: Run) -> ModuleType | None:
    """Import only the metrics of this kind of model: the others' observers take time to load."""
    if isinstance(run.model, SequenceModel):
        return importlib.import_module(f"{__package__}.sequence_metrics")
    if "stimulus" in run.trials:
        return importlib.import_module(f"{__package__}.timing_metrics")
    return None


def _built_in(run: Run) -> dict[str, Metric]:
    family = _family(run)
    return (family.metrics(run) if family else {}) | {"mean_rate": _MEAN_RATE}


def _name(choice: Choice) -> str:
    name = choice if isinstance(choice, str) else getattr(choice, "__name__", "")
    return name if name.isidentifier() else "metric"
