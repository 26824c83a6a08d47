"""Running cells: the part of a sweep that goes to the workers."""

import contextlib
import threading
import time
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from leakybayes.errors import LeakyBayesError, ParameterError
from leakybayes.model import Engine, Model, Output, RunOptions
from leakybayes.tasks.task import Task
from leakybayes.trials import Trials
from leakybayes.validation.measures import Measure, Run
from leakybayes.validation.measures.activity import to_record
from leakybayes.validation.sweeps.curves import Curves, as_curves, stacked
from leakybayes.validation.sweeps.space import TASK, Space

OK, PENDING, FAILED = "ok", "pending", "failed: "
MAX_STATUS_LENGTH = 500
#: A stack has at least this many cells, and at most this many trials in all of them together.
FEWEST_STACKED, STACKED_TRIALS = 8, 256_000

# Once it has freed a block this large, glibc keeps smaller ones for reuse. Otherwise each stack's
# arrays come as new pages, which takes a third of the time.
_HEAP_BYTES = 30_000_000

#: Brian2 draws from one generator for the whole process, so threads must take turns.
_BRIAN2 = threading.Lock()


class Job(NamedTuple):
    """Cells to run in order, stopping after those that pass `seconds`."""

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


class _Found(NamedTuple):
    values: list[list[float]]
    status: list[str]
    curves: list[Curves]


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
        started, found = time.monotonic(), _Found([], [], [])
        while left := job.cells[len(found.status) :]:
            self._run_some(left, found)
            if time.monotonic() - started > job.seconds:
                break
        cells, seconds = job.cells[: len(found.status)], time.monotonic() - started
        values = np.array(found.values, float)
        return job, Batch(cells, values, found.status, seconds, (*stacked(found.curves),))

    def run(self, cell: int) -> Run:
        """Run one cell, exactly as `simulate` would with its repeat's seed."""
        run = self._prepared(cell)
        with self._turn():
            run.output = run.model.run(run.trials, run.options)
        return run

    def batch_size(self, cell: int) -> int:
        """Return how many cells, from this one on, are fastest when they run at once."""
        with contextlib.suppress(Exception):  # Such a cell fails when it runs.
            run, cells = self._prepared(cell), range(cell, self.space.n_cells)
            return len(self._to_stack(run, cells) or self._to_batch(run, cells))
        return 1

    def _run_some(self, cells: range, found: _Found) -> None:
        """Run the first of these cells, and with it any others that gain from that."""
        try:
            first = self._prepared(cells[0])
        except Exception as error:
            return self._add(cells[0], error, found)
        if not (stack := self._to_stack(first, cells)):
            return self._run_batch(first, self._to_batch(first, cells), found)
        try:
            return self._run_stack(first, stack, found)
        except Exception:  # Apart, only the cells at fault fail, each with its own reason.
            return self._run_batch(first, stack, found)

    def _to_stack(self, first: Run, cells: range) -> range:
        names = set(first.model.stackable())
        if names.isdisjoint(self.space.names) or self._needs_own_runs(first):
            return cells[:0]
        others = [axis.dim for axis in self.space.axes if not names.issuperset(axis.names)]
        alike = self._alike(cells, others)[: STACKED_TRIALS // len(first.trials)]
        return alike if len(alike) >= FEWEST_STACKED else cells[:0]

    def _to_batch(self, first: Run, cells: range) -> range:
        alike = self._alike(cells, [])
        if len(alike) > 1 and not self._needs_own_runs(first):
            with contextlib.suppress(Exception):  # Such a cell fails when it runs.
                return alike[: first.model.runs_at_once(first.options)]
        return cells[:1]

    def _alike(self, cells: range, dims: list[str]) -> range:
        """Return the first cells, which share their trials, seed and place along `dims`."""
        span = self.space.span([*self.space.trial_dims, *dims])
        return cells[: span - cells.start % span]

    def _needs_own_runs(self, run: Run) -> bool:
        spikes = any(measure.needs_spikes(run.model) for measure in self.metrics.values())
        return spikes or bool(self.record) or self.engine != "fast"

    def _run_batch(self, first: Run, cells: range, found: _Found) -> None:
        runs: list[Run | Exception] = [first]
        for cell in cells[1:]:
            try:
                runs.append(self._prepared(cell))
            except Exception as error:
                runs.append(error)
        models = [run.model for run in runs if isinstance(run, Run)]
        outputs = first.model.run_many(models, first.trials, first.options)
        for cell, run in zip(cells, runs, strict=True):
            if isinstance(run, Run):
                with self._turn():
                    output = next(outputs)
                run = output if isinstance(output, Exception) else replace(run, output=output)
            self._add(cell, run, found)

    def _run_stack(self, first: Run, cells: range, found: _Found) -> None:
        np.empty(_HEAP_BYTES, np.uint8)
        model = first.model.as_stack(self.space.columns(cells, first.model.stackable()))
        output = model.run(first.trials, first.options)
        if not all(measure.stacks for measure in self.metrics.values()):
            runs = [self._prepared(cell) for cell in cells]
            for index, (cell, run) in enumerate(zip(cells, runs, strict=True)):
                self._add(cell, replace(run, output=output.unstacked(index)), found)
            return
        run = replace(first, model=model, output=output)
        values = np.empty((len(cells), len(self.metrics)))
        for column, measure in enumerate(self.metrics.values()):
            values[:, column] = measure(run)
        status = [_status(output.faults)] * len(cells)
        for index, faults in output.stacked_faults.items():
            status[index] = _status(output.faults + faults)
        found.values.extend(values.tolist())
        found.status.extend(status)

    def _add(self, cell: int, run: Run | Exception, found: _Found) -> None:
        try:
            if isinstance(run, Exception):
                raise run
            measured = [self._measure(name, cell, run) for name in self.metrics]
        except Exception as error:
            found.values.append([np.nan] * len(self.metrics))
            found.status.append(_status([FAILED + _reason(error)]))
            return
        found.values.append([np.nan if isinstance(v, Curves) else v for v in measured])
        found.curves.extend(value for value in measured if isinstance(value, Curves))
        found.status.append(_status(run.output.faults))

    def _prepared(self, cell: int) -> Run:
        """Return a cell's run, with its output still empty."""
        changes = self.space.changes(cell)
        task_changes = {
            name.removeprefix(TASK): changes.pop(name)
            for name in self.space.names
            if name.startswith(TASK)
        }
        seed = self.space.seeds[self.space.index(cell, "repeat")]
        model = self.model.replace(**changes)
        _, task, trials, shared = self._draw(cell, task_changes, seed)
        record = to_record(self.record, self.metrics.values(), model, seed)
        options = RunOptions(seed, self.engine, record)
        return Run(model, trials, Output(), options, task, self.exact, shared)

    def _turn(self) -> contextlib.AbstractContextManager[Any]:
        return _BRIAN2 if self.engine == "brian2" else contextlib.nullcontext()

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


def _status(faults: list[str]) -> str:
    return "; ".join(faults)[:MAX_STATUS_LENGTH] or OK


def _reason(error: Exception) -> str:
    return str(error) if isinstance(error, LeakyBayesError) else f"{type(error).__name__}: {error}"
