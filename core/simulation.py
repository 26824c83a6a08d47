"""`simulate`: any model on any trials."""

import functools
import json
import warnings
from collections.abc import Sequence
from typing import Any, get_args

import numpy as np
import pandas as pd
import xarray as xr

from leakybayes.catalog import to_plain
from leakybayes.errors import LeakyBayesWarning, ParameterError, UnsupportedError
from leakybayes.model import Engine, Model, Output, RunOptions
from leakybayes.parameters import unknown_name
from leakybayes.progress import progress_bar
from leakybayes.provenance import provenance, stored
from leakybayes.seeds import resolve_seed
from leakybayes.trials import Trials, TrialsLike


def simulate(
    model: Model,
    trials: TrialsLike,
    *,
    seed: int | None = None,
    engine: Engine = "fast",
    record: str | Sequence[str] = (),
    progress: bool = True,
) -> xr.Dataset:
    """Run a model on trials and return what it did.

    Parameters
    ----------
    model
        An observer, agent or circuit.
    trials
        One row a trial, times in ms. A learner restarts at each `subject`, `session` and `block`.
    seed
        Fixes the result. Left out, one is drawn and stored in ``attrs["seed"]``.
    engine
        ``"fast"`` or ``"brian2"``. Only circuits differ between them.
    record
        For circuits: ``"spikes"``, ``"traces"``, or variables such as ``"memory1.v"``.
    progress
        Draw a bar on long runs.

    Returns
    -------
    The model's outputs and the trials' columns over `trial`. A column that shares its name with
    an output is kept as ``input_<name>``. ``attrs["status"]`` is ``"ok"``, or says what went wrong.

    Examples
    --------
    >>> import leakybayes as lb
    >>> trials = lb.tasks.ChangePoint(alpha=0.7).sample(500, seed=1)
    >>> lb.simulate(lb.observers.EXP(alpha=0.7), trials).prediction.shape
    (500, 2)
    """
    check_model(model, engine)
    trials, seed = Trials.of(trials), resolve_seed(seed)
    record = names_to_record(model, record)
    with progress_bar(type(model).__name__, len(trials), show=progress) as advance:
        options = RunOptions(seed, engine, record, advance)
        output = model.run(trials, options)
    result = as_result(model, trials, options, output)
    if output.faults:
        message = f"{type(model).__name__}: {result.attrs['status']}"
        warnings.warn(message, LeakyBayesWarning, stacklevel=2)
    return result


def as_result(model: Model, trials: Trials, options: RunOptions, output: Output) -> xr.Dataset:
    """Label a model's output, and say how it was made and what it is judged against."""
    result, columns = _labelled(output, trials)
    how: dict[str, Any] = {"seed": options.seed, "engine": options.engine, "record": options.record}
    result.attrs = output.attrs | provenance("simulate", model=model, **how, columns=columns)
    result.attrs["exact"] = json.dumps(to_plain(model.exact()))
    result.attrs["status"] = "; ".join(output.faults) or "ok"
    return result


def rerun(result: xr.Dataset) -> xr.Dataset:
    """Repeat a simulation from the model, trials, seed and engine that it carries."""
    if result.attrs.get("kind") != "simulate":
        raise UnsupportedError("only a result of simulate can be rerun")
    settings = stored(result, "settings")
    return simulate(
        stored(result, "model"),
        pd.DataFrame({given: result[kept].values for given, kept in settings["columns"]}),
        seed=result.attrs["seed"],
        engine=result.attrs["engine"],
        record=settings["record"],
    )


def check_model(model: Model, engine: str) -> None:
    """Refuse what is not a model or not an engine, in the same words for every verb."""
    if not isinstance(model, Model):
        raise TypeError(f"model should be an observer, agent or circuit, not {model!r:.80}")
    if engine not in get_args(Engine):
        raise ParameterError(unknown_name("engine", engine, get_args(Engine)))


def names_to_record(model: Model, record: str | Sequence[str]) -> tuple[str, ...]:
    """Return one name or several as a tuple, if the model can record them."""
    names = tuple(record) if np.iterable(record) and not isinstance(record, str) else (record,)
    if not all(isinstance(name, str) for name in names):
        raise ParameterError(
            f"record should be a name or a list of names, such as 'spikes' (got {record!r:.80})"
        )
    model.check_record(names)
    return names


def _labelled(output: Output, trials: Trials) -> tuple[xr.Dataset, list[tuple[str, str]]]:
    """Join outputs and trials in one Dataset; also say under which name each column is kept."""
    variables = {}
    for name, values in output.arrays.items():
        attrs = {"units": output.units[name]} if output.units[name] else None
        variables[name] = xr.Variable(output.dims[name], values, attrs)
    taken = {*output.arrays, *(dim for dims in output.dims.values() for dim in dims)}
    columns = []
    for given, cells in trials.table.items():
        name = str(given).replace("/", "_") or "unnamed"  # netCDF takes neither.
        if not (name == "trial" and cells.is_unique):
            while name in taken or (name != given and name in trials):
                name = f"input_{name}"
        taken.add(name)
        columns.append((str(given), name))
        variables[name] = xr.Variable(("trial",), storable(cells))
    if trials.given_positions is not None:
        order = {"trial": np.argsort(trials.given_positions)}
        variables = {name: v.isel(order, missing_dims="ignore") for name, v in variables.items()}
    sizes = {dim: n for v in variables.values() for dim, n in zip(v.dims, v.shape, strict=True)}
    unlabelled = [dim for dim in ("trial", "category") if dim in sizes and dim not in variables]
    return xr.Dataset(variables, _numbered(*((dim, sizes[dim]) for dim in unlabelled))), columns


@functools.lru_cache(4)
def _numbered(*sizes: tuple[str, int]) -> xr.Coordinates:
    """Label dimensions from 0. Building an index takes longer than a small simulation."""
    return xr.Coordinates({dim: np.arange(size) for dim, size in sizes})


def storable(cells: pd.Series) -> np.ndarray:
    """Return a column as a NumPy array that netCDF can hold: numbers, times or text."""
    if isinstance(cells.dtype, np.dtype) and cells.dtype.kind != "O":
        return cells.to_numpy(copy=True)
    cells = cells.astype(object)
    kind = pd.api.types.infer_dtype(cells)
    if kind in ("integer", "floating", "mixed-integer-float", "boolean"):
        missing = cells.isna().any()
        return cells.to_numpy(float, na_value=np.nan) if missing else np.array(cells.tolist())
    return cells.map(str, na_action="ignore").to_numpy(object, na_value="")
