"""A measure: a function of one run, with its label and unit."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import numpy.typing as npt

from leakybayes.model import Model
from leakybayes.validation.measures.run import Run

#: The unit of a measure that has that of the model's responses.
RESPONSE_UNIT = "response"


@dataclass(frozen=True)
class Measure:
    """What is computed from each run. Call it on a `Run`."""

    function: Callable[[Run], Any]
    label: str
    unit: str = ""
    best: Literal["least", "greatest", ""] = ""
    #: Whether a sweep reports it unasked, judged on a run whose output is still empty.
    applies: Callable[[Run], bool] = lambda run: True
    #: The observer that would score best, from which a model can tell where its optimum lies.
    truth: Callable[[Run], Model | None] = lambda run: None
    #: Whether a sweep of this model must record spikes for it.
    needs_spikes: Callable[[Model], bool] = lambda model: False
    #: Whether it also takes the run of a stack of models, and then gives a value for each.
    stacks: bool = False

    def __call__(self, run: Run) -> Any:
        return self.function(run)


def measure(label: str, **description: Any) -> Callable[[Callable[[Run], Any]], Measure]:
    """Make a function of a run a `Measure`."""
    return lambda function: Measure(function, label, **description)


def has_exact(run: Run) -> bool:
    return run.ideal is not None


def rms(errors: np.ndarray) -> float:
    """Return the root of the mean square; NaN if any value is."""
    flat = errors.ravel()
    return float(np.sqrt(flat @ flat / flat.size))


def rmse(values: npt.ArrayLike, reference: npt.ArrayLike) -> float:
    """Return the root mean square difference."""
    return rms(np.asarray(values) - np.asarray(reference))
