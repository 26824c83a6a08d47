"""What a metric is, and what it is given."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from leakybayes.errors import ParameterError
from leakybayes.model import Model, Output
from leakybayes.parameters import unknown_name
from leakybayes.tasks.task import Task
from leakybayes.trials import Trials

SHARED_RESULTS = 8


@dataclass
class Run:
    """One cell of a sweep. ``run[name]`` is a model's output or a trials' column, as an array."""

    model: Model
    trials: Trials
    output: Output
    seed: int
    #: What drew the trials, if a task did.
    task: Task | None = None
    #: What to compare with, if not the exact observer with the model's own parameters.
    exact: Model | None = None
    #: Results that neighbouring cells with the same trials can use too.
    shared: dict[Any, Any] = field(default_factory=dict)

    def __getitem__(self, name: str) -> np.ndarray:
        if name in self.output.arrays:
            return self.output[name]
        if name in self.trials:
            return self.trials.table[name].to_numpy()
        known = [*self.output.arrays, *map(str, self.trials.table.columns)]
        raise ParameterError(unknown_name("output or column", name, known))

    def share(self, key: Any, compute: Callable[[], Any]) -> Any:
        """Return ``compute()``, or what it gave a recent cell with this `key` and these trials."""
        found = self.shared.pop(key, None)
        if found is None:
            found = compute()
            for oldest in list(self.shared)[:-SHARED_RESULTS]:
                self.shared.pop(oldest, None)
        self.shared[key] = found
        return found


@dataclass(frozen=True)
class Metric:
    """One number for each run."""

    function: Callable[[Run], Any]
    label: str
    unit: str = ""
    best: Literal["least", "greatest", ""] = ""
    #: Whether a sweep reports it unasked, judged on a run whose output is still empty.
    applies: Callable[[Run], bool] = lambda run: True


def rms(errors: np.ndarray) -> float:
    """Return the root of the mean square."""
    flat = errors.ravel()
    return float(np.sqrt(flat @ flat / flat.size))
