"""Running cells: the part of a sweep that goes to the workers."""

import contextlib
import threading
import time
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from leakybayes.errors import LeakyBayesError, ParameterError
from leakybayes.model import Engine, Model, RunOptions
from leakybayes.tasks.task import Task
from leakybayes.trials import Trials
from leakybayes.validation.measures import Measure, Run
from leakybayes.validation.measures.activity import to_record
from leakybayes.validation.sweeps.curves import Curves, as_curves, stacked
from leakybayes.validation.sweeps.space import TASK, Space

OK, PENDING, FAILED = "ok", "pending", "failed: "
MAX_STATUS_LENGTH = 500

#: Brian2 draws from one generator for the whole process, so threads must take turns.
_BRIAN2 = threading.Lock()


class Job(NamedTuple):
    """Cells to run in order, stopping after the one that passes `seconds`."""

    cells: range
    seconds: float


class Batch(NamedTuple):
    """Finished cells: ``values[cell, metric]`` and each cell's status."""

    cells: range
    values: np.ndarray
    status: list[str]
    seconds: float = 0.0
    #: What stands for a metric's value where it gave a labelled array.
    curves: tuple[Curves, ...] = ()


class _Drawn(NamedTuple):
    key: tuple[int, ...]
    task: Task | None
    trials: Trials
    shared: dict[Any, Any]


@dataclass
class Runner:
    """All that is needed to run any cell, and the trials that the last one used."""

    model: Model
    source: Task | Trials
    n_trials: int
    space: Space
    metrics: dict[str, Measure]
    engine: Engine
    record: tuple[str, ...]
    exact: Model | None
    _drawn: _Drawn | None = None

    def __call__(self, job: Job) -> tuple[Job, Batch]:
        started = time.monotonic()
        values, status, curves = [], [], []
        for cell in job.cells:
            try:
                run = self.run(cell)
                found = [self._measure(name, cell, run) for name in self.metrics]
                values.append([np.nan if isinstance(v, Curves) else v for v in found])
                curves += [value for value in found if isinstance(value, Curves)]
                said = "; ".join(run.output.faults) or OK
            except Exception as error:
                values.append([np.nan] * len(self.metrics))
                said = FAILED + _reason(error)
            status.append(said[:MAX_STATUS_LENGTH])
            if time.monotonic() - started > job.seconds:
                break
        cells, seconds = job.cells[: len(status)], time.monotonic() - started
        return job, Batch(cells, np.array(values, float), status, seconds, (*stacked(curves),))

    def run(self, cell: int) -> Run:
        """Run one cell, exactly as `simulate` would with its repeat's seed."""
        changes = self.space.changes(cell)
        task_changes = {
            name.removeprefix(TASK): changes.pop(name)
            for name in self.space.names
            if name.startswith(TASK)
        }
        seed = self.space.seeds[self.space.index(cell, "repeat")]
        model = self.model.replace(**changes)
        _, task, trials, shared = self._draw(cell, task_changes, seed)
        with _BRIAN2 if self.engine == "brian2" else contextlib.nullcontext():
            record = to_record(self.record, self.metrics.values(), model, seed)
            options = RunOptions(seed, self.engine, record)
            return Run.simulate(model, trials, options, task=task, exact=self.exact, shared=shared)

    def _draw(self, cell: int, changes: dict[str, Any], seed: int) -> _Drawn:
        drawn = self._drawn  # Read once: threads may share this runner.
        if isinstance(self.source, Trials):
            drawn = drawn or _Drawn((), None, self.source, {})
        else:
            key = tuple(self.space.index(cell, dim) for dim in self.space.trial_dims)
            if drawn is None or drawn.key != key:
                task = self.source.replace(**changes)
                drawn = _Drawn(key, task, Trials(task.sample(self.n_trials, seed=seed)), {})
        self._drawn = drawn
        return drawn

    def _measure(self, name: str, cell: int, run: Run) -> float | Curves:
        try:
            value = self.metrics[name].function(run)
            if isinstance(value, float) or (value is not None and np.ndim(value) == 0):
                return float(value)
            return as_curves(name, cell, value, {*self.space.reserved, *self.metrics})
        except Exception as error:
            raise ParameterError(f"metric {name!r}: {_reason(error)}") from error


def _reason(error: Exception) -> str:
    return str(error) if isinstance(error, LeakyBayesError) else f"{type(error).__name__}: {error}"
