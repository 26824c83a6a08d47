"""Any result, whichever verb made it: opening it, repeating it, and comparing it with a repeat."""

import pkgutil
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import xarray as xr

from leakybayes import simulation
from leakybayes.errors import FileFormatError, ParameterError, UnsupportedError
from leakybayes.files import PathLike, load
from leakybayes.provenance import stored
from leakybayes.trials import TrialsLike

_RERUNS = {
    "sweep": "sweeps:rerun_sweep",
    "fit": "fitting:rerun_fit",
    "compare": "comparison:rerun_comparison",
    "recover": "comparison:rerun_recovery",
}


def open_result(result: xr.Dataset | PathLike) -> xr.Dataset:
    """Return a result given as itself, as a netCDF file or as a sweep's store."""
    if isinstance(result, xr.Dataset):
        opened = result
    elif Path(result).is_dir():
        from leakybayes.validation.sweeps import open_sweep

        opened = open_sweep(result)
    elif Path(result).suffix.lower() == ".csv":
        raise FileFormatError(f"{result}: a CSV does not say how it was made; save results as .nc")
    else:
        opened = load(result)
    if "kind" not in opened.attrs:
        raise FileFormatError("this Dataset has no 'kind' attribute: leakybayes did not make it")
    return opened


def rerun(result: xr.Dataset | PathLike, trials: TrialsLike | None = None) -> xr.Dataset:
    """Repeat a result from the model, settings, seed and engine that it carries.

    A simulation carries its trials too, and a sweep over a task draws them again. Other results
    keep only a hash of their trials: give the same `trials` again. A class of your own must be
    defined first, since a result never causes code to be loaded.

    >>> import leakybayes as lb
    >>> run = lb.simulate(lb.observers.BLS(), lb.tasks.ReadySetGo().sample(50))
    >>> rerun(run).identical(run)
    True
    """
    result = open_result(result)
    try:
        stored(result, "model")
    except ParameterError as error:
        raise ParameterError(
            f"cannot rebuild the stored model ({error}). If it is your own, define its class "
            "first: on the command line, with --define FILE.py"
        ) from None
    if result.attrs["kind"] != "simulate":
        return for_kind(result, _RERUNS, "rerun")(result, trials)
    if trials is not None:
        raise ParameterError("a simulation carries its own trials; give none")
    return simulation.rerun(result)


def differences(result: xr.Dataset, repeat: xr.Dataset) -> list[str]:
    """Name the variables in which two results differ, with the largest gap where they have one."""
    found = []
    for name in dict.fromkeys([*result.variables, *repeat.variables]):
        old, new = result.variables.get(name), repeat.variables.get(name)
        if old is None or new is None or old.sizes != new.sizes:
            found.append(str(name))
        elif not old.equals(new):
            numeric = old.dtype.kind == new.dtype.kind == "f"
            gap = f" (by up to {float(abs(old - new).max()):.2g})" if numeric else ""
            found.append(f"{name}{gap}")
    return found


def for_kind(result: xr.Dataset, functions: Mapping[str, str], verb: str) -> Callable[..., Any]:
    """Import the one of `functions` (``"module:name"``) that serves this kind of result."""
    kind = result.attrs["kind"]
    if kind not in functions:
        raise UnsupportedError(f"cannot {verb} a result of {kind}")
    return pkgutil.resolve_name(f"{__package__}.{functions[kind]}")
