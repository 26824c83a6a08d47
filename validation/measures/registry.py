"""Which measures suit a model, by its class."""

import functools
from dataclasses import replace

from leakybayes.circuits import Circuit
from leakybayes.model import Model
from leakybayes.observers import SequenceModel
from leakybayes.validation.measures import activity, sequences
from leakybayes.validation.measures.measure import RESPONSE_UNIT, Measure
from leakybayes.validation.measures.run import Run


def measures_for(run: Run) -> dict[str, Measure]:
    """Return, by name, the measures that can be taken of runs like this one."""
    firing = activity.MEASURES if isinstance(run.model, Circuit) else {}
    return task_measures(run.model, run) | firing


@functools.singledispatch
def task_measures(model: Model, run: Run) -> dict[str, Measure]:
    """Return the measures of a model's answers. ``task_measures.register`` adds a class's own."""
    if "stimulus" not in run.trials:
        return {}
    from leakybayes.validation.measures import timing  # Its observers take time to load.

    unit = timing.response_unit(run)
    return {
        name: replace(measure, unit=unit) if measure.unit == RESPONSE_UNIT else measure
        for name, measure in timing.MEASURES.items()
    }


task_measures.register(SequenceModel, lambda model, run: sequences.MEASURES)
