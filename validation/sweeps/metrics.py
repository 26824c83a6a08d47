"""Which metrics a sweep reports: the built-in ones that fit its model, or those asked for."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from leakybayes.errors import ParameterError
from leakybayes.observers.sequences import SequenceModel
from leakybayes.parameters import unknown_name
from leakybayes.validation.sweeps import sequence_metrics, timing_metrics
from leakybayes.validation.sweeps.runs import Metric, Run

Choice: TypeAlias = str | Callable[[Run], Any]
Metrics: TypeAlias = Choice | Sequence[Choice] | Mapping[str, Choice]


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


def _built_in(run: Run) -> dict[str, Metric]:
    if isinstance(run.model, SequenceModel):
        return sequence_metrics.METRICS
    return timing_metrics.METRICS if "stimulus" in run.trials else {}


def _name(choice: Choice) -> str:
    name = choice if isinstance(choice, str) else getattr(choice, "__name__", "")
    return name if name.isidentifier() else "metric"
