"""A sweep, checked and ready to run."""

import contextlib
import dataclasses
import functools
import json
import warnings
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from typing import Any

import numpy as np
import xarray as xr

from leakybayes.errors import LeakyBayesWarning, ParameterError
from leakybayes.files import PathLike
from leakybayes.model import Engine, Model, Output, RunOptions
from leakybayes.parallel import check_workers, run_jobs, width
from leakybayes.parameters import Declared, Parameters, unknown_name
from leakybayes.progress import progress_bar
from leakybayes.provenance import provenance, uses_own_code
from leakybayes.seeds import resolve_seed
from leakybayes.simulation import check_model, names_to_record
from leakybayes.tasks.task import Task
from leakybayes.trials import Trials, TrialsLike
from leakybayes.validation.measures import Measure, Run
from leakybayes.validation.sweeps.batching import Batcher
from leakybayes.validation.sweeps.digests import digest, trials_digest
from leakybayes.validation.sweeps.forecast import Forecast, estimate
from leakybayes.validation.sweeps.metrics import Metrics, choose_metrics, optimum, resolve_metrics
from leakybayes.validation.sweeps.recheck import recheck
from leakybayes.validation.sweeps.results import Results
from leakybayes.validation.sweeps.runner import OK, Batch, Runner
from leakybayes.validation.sweeps.space import TASK, Space, names_of
from leakybayes.validation.sweeps.store import Store, identity

DEFAULT_TRIALS = 500


class Sweep:
    """What `leakybayes.sweep` runs, for those who first want its `estimate`.

    >>> import leakybayes as lb
    >>> plan = Sweep(lb.observers.EXP(), lb.tasks.ChangePoint(), {"alpha": [0.5, 0.7]}, repeats=3)
    >>> plan.estimate().cells
    6
    >>> plan.run().rmse_to_exact.dims
    ('alpha', 'repeat')
    """

    def __init__(
        self,
        model: Model,
        trials: TrialsLike | Task,
        parameters: Mapping[Any, Any],
        *,
        n_trials: int | None = None,
        samples: int | None = None,
        repeats: int = 1,
        metrics: Metrics | None = None,
        exact: Model | None = None,
        seed: int | None = None,
        engine: Engine = "fast",
        record: str | Sequence[str] = (),
        store: PathLike | None = None,
    ) -> None:
        check_model(model, engine)
        if exact is not None:
            check_model(exact, engine)
        record = names_to_record(model, record)
        self.store = None if store is None else Store(store)
        if seed is None and self.store and (found := self.store.layout()) is not None:
            seed = int(found.attrs["seed"])
        seed = resolve_seed(seed)
        task = trials if isinstance(trials, Task) else None
        declared = functools.partial(_declared, model=model, task=task)
        space = Space(parameters, samples, repeats, seed, declared)

        if isinstance(trials, Task):
            n_trials = DEFAULT_TRIALS if n_trials is None else n_trials
            table = Trials(trials.sample(n_trials, seed=seed))
        elif n_trials is not None:
            raise ParameterError("n_trials applies to a task; these trials are already drawn")
        else:
            table = Trials.of(trials)
        units = {name: unit for name in space.names if (unit := declared(name).unit)}
        landmarks = _landmark_models(model, space)
        example = Run(model, table, Output(), RunOptions(seed, engine, record), task, exact)
        chosen = choose_metrics(metrics, example)
        if taken := chosen.keys() & space.reserved:
            raise ParameterError(f"metrics: the result already has a {min(taken)!r}; rename it")
        self.runner = Runner(
            model=model,
            source=task or table,
            n_trials=n_trials or len(table),
            space=space,
            metrics={},
            engine=engine,
            record=record,
            exact=exact,
        )
        self.runner.metrics = resolve_metrics(chosen, example, lambda: self.runner.run(0))

        self.layout = space.coordinates()
        for name in units.keys() & self.layout.coords.keys():
            self.layout[name].attrs = {"units": units[name]}
        self.layout.attrs = provenance(
            "sweep",
            model=model,
            seed=seed,
            engine=engine,
            trials=task or trials_digest(table.table),
            parameters=[(names_of(key), values) for key, values in space.parameters.items()],
            n_trials=self.runner.n_trials,
            samples=samples,
            repeats=repeats,
            metrics=list(chosen.items()),
            exact=exact,
            record=record,
        )
        fixed_task = not any(axis.of_task for axis in space.axes)
        self._describe(lambda m: optimum(m, example, landmarks, space.names) if fixed_task else {})

    def estimate(self, *, workers: int = 1) -> Forecast:
        """Time a few cells, and say what the rest will take. Nothing is written."""
        check_workers(workers, None)
        return estimate(self.runner, self._so_far(), workers)

    def run(
        self, *, workers: int = 1, executor: Executor | None = None, progress: bool = True
    ) -> xr.Dataset:
        """Run every cell that the store does not hold, and return the whole sweep."""
        check_workers(workers, executor)
        results = self._so_far()
        if self.store:
            if uses_own_code(self.layout):
                recheck(self.runner, results, self.store.folder, workers, executor)
            self.store.create(self.layout)
        if left := int((~results.done).sum()):
            together = dataclasses.replace(self.runner).batch_size(0)
            batcher = Batcher(
                results.done, len(self.runner.metrics), width(workers, executor), together
            )
            finished = run_jobs(
                dataclasses.replace(self.runner),  # A copy, so that this one stays small to send.
                batcher,
                workers=min(workers, max(left, 2)),  # One alone would mean this process.
                executor=executor,
                on_crash=batcher.crashed,
            )
            with contextlib.closing(finished), progress_bar("Sweep", left, show=progress) as bar:
                for _, (job, batch) in finished:
                    batcher.report(job, batch)
                    if batch.cells:
                        self._keep(batch, results)
                        bar(len(batch.cells))
        if not results.done.any():
            raise ParameterError(f"the sweep has no result: {results.summary()}")
        result = results.to_dataset()
        if result.attrs["status"] != OK:
            message = f"{result.attrs['status']}. The variable 'status' has each cell's reason"
            warnings.warn(message, LeakyBayesWarning, stacklevel=3)
        return result

    def _so_far(self) -> Results:
        return self.store.resume(self.layout) if self.store else Results(self.layout)

    def _keep(self, batch: Batch, results: Results) -> None:
        kept = results.n_done
        results.add(batch)  # First, since a batch that it refuses would spoil the store.
        if self.store:
            try:
                self.store.write(self.layout, batch)
            except KeyboardInterrupt:
                self.store.write(self.layout, batch)
                raise
            except OSError as error:
                raise OSError(
                    error.errno,
                    f"cannot write to the store {self.store.folder}: {error.strerror}. It keeps "
                    f"{kept:,} finished cells, and the same call will resume",
                ) from error

    def _describe(self, best_at: Callable[[Measure], Mapping[str, float]]) -> None:
        """Add what a store needs to rebuild and plot the result without the model."""
        space, attrs = self.runner.space, self.layout.attrs
        metrics = {}
        for name, metric in self.runner.metrics.items():
            described = {"long_name": metric.label, "units": metric.unit, "best": metric.best}
            if best := best_at(metric):
                described["optimum"] = json.dumps(best)
            metrics[name] = {key: text for key, text in described.items() if text}
        shape = {"dims": list(space.sizes), "order": space.order, "metrics": metrics}
        sampled = [np.array(axis.values).tobytes() for axis in space.axes if axis.dim == "sample"]
        attrs["sweep_id"] = digest(json.dumps(identity(attrs)), *sampled)
        attrs["layout"] = json.dumps(shape)


def _declared(path: str, model: Model, task: Task | None) -> Declared:
    """Return what a swept parameter declares, refusing a name that is none."""
    if path.startswith(TASK) and task is None:
        raise ParameterError(f"to sweep {path!r}, give a task in place of its trials")
    if task and path in type(task).model_fields.keys() - type(model).model_fields.keys():
        raise ParameterError(f"{path!r} is a parameter of the task: sweep {TASK + path!r}")
    part: Any = task if path.startswith(TASK) else model
    for name in path.removeprefix(TASK).split("."):
        fields = type(part).model_fields if isinstance(part, Parameters) else {}
        if name not in fields:
            raise ParameterError(
                f"{type(part).__name__}: {unknown_name('parameter', name, fields)}"
            )
        declared, part = part.declared(name), getattr(part, name)
    return declared


def _landmark_models(model: Model, space: Space) -> list[Model]:
    """Build a few of the cells' models, and refuse a parameter that changes none of them."""
    models = []
    for changes in space.landmarks():
        with contextlib.suppress(ParameterError):  # Such a cell fails alone, when it runs.
            models.append(model.replace(**changes))
    reasons = [each.without_effect() for each in models]
    for name in space.names:
        if reasons and all(name in found for found in reasons):
            raise ParameterError(f"sweeping {name!r} would change nothing: {reasons[0][name]}")
    return models
