"""`sweep`: any model over any of its parameters, or its task's."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from typing import Any

import xarray as xr

from leakybayes.errors import ParameterError, UnsupportedError
from leakybayes.files import PathLike
from leakybayes.model import Engine, Model
from leakybayes.provenance import stored
from leakybayes.tasks.task import Task
from leakybayes.trials import Trials, TrialsLike
from leakybayes.validation.sweeps.digests import trials_digest
from leakybayes.validation.sweeps.metrics import Metrics
from leakybayes.validation.sweeps.plan import Sweep


def sweep(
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
    workers: int = 1,
    executor: Executor | None = None,
    progress: bool = True,
) -> xr.Dataset:
    """Run a model for every combination of parameter values, and measure each run.

    Parameters
    ----------
    model
        An observer, agent or circuit. It supplies the parameters that are not swept.
    trials
        A table, which all cells share, or a task, which draws `n_trials` (500) for each repeat.
    parameters
        Maps each name to a list of values or to a `Range`. ``"prior.mean"`` reaches inside the
        model and ``"task.alpha"`` inside the task. Names in a tuple take their values together.
    samples
        How many Sobol points cover the ranges. They share the dimension `sample`.
    repeats
        How many seeds each cell runs with. All cells of one repeat share its seed.
    metrics
        Names of built-in metrics and functions of a `Run`, in a list or by name in a dict.
        The default is every built-in metric that fits the model. A function returns a number, or a
        pandas Series or xarray DataArray, whose dimensions the result gains.
    exact
        The observer that ``rmse_to_exact`` compares with. The default has the cell's parameters.
    seed
        Fixes the result, and is the seed of repeat 0. Left out, it is drawn, or read from `store`.
    engine, record
        As in `simulate`. What is recorded serves the metrics and is not kept.
    store
        A folder that keeps each finished batch. The same call resumes; `open_sweep` reads it.
    workers, executor
        How many local processes to use, or any ``concurrent.futures.Executor`` or Dask client.
    progress
        Draw a bar on long sweeps.

    Returns
    -------
    One variable for each metric, over the swept names and `repeat`. `status` is ``"ok"``, a
    cell's faults, or ``"failed: "`` and the reason. Each cell equals `simulate` with its `seed`.

    Examples
    --------
    >>> import leakybayes as lb
    >>> trials = lb.tasks.ChangePoint(alpha=0.7).sample(2000, seed=1)
    >>> gains = {"recurrent_gain": [0.3, 0.5, 0.7], "input_gain": [0.1, 0.2]}
    >>> grid = lb.sweep(lb.observers.EXP(alpha=0.7), trials, gains)
    >>> grid.rmse_to_exact.mean("repeat").to_series().idxmin()
    (np.float64(0.5), np.float64(0.2))
    """
    plan = Sweep(
        model,
        trials,
        parameters,
        n_trials=n_trials,
        samples=samples,
        repeats=repeats,
        metrics=metrics,
        exact=exact,
        seed=seed,
        engine=engine,
        record=record,
        store=store,
    )
    return plan.run(workers=workers, executor=executor, progress=progress)


def rerun_sweep(result: xr.Dataset, trials: TrialsLike | None = None) -> xr.Dataset:
    """Repeat a sweep from what it carries. One over a table needs those same `trials` again."""
    if result.attrs.get("kind") != "sweep":
        raise UnsupportedError("this result is not a sweep")
    settings = stored(result, "settings")
    source = settings["trials"]
    if not isinstance(source, Task):
        if trials is None or trials_digest(Trials.of(trials).table) != source:
            raise ParameterError("to rerun this sweep, give the very trials that it ran on")
        source, settings["n_trials"] = trials, None
    elif trials is not None:
        raise ParameterError("this sweep draws its own trials from a task; give none")
    return sweep(
        stored(result, "model"),
        source,
        dict(settings["parameters"]),
        metrics=dict(settings["metrics"]),
        seed=int(result.attrs["seed"]),
        engine=result.attrs["engine"],
        **{name: settings[name] for name in ("n_trials", "samples", "repeats", "exact", "record")},
    )
