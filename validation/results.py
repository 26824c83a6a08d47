"""Any result, whichever verb made it: opening it, repeating it, and comparing it with a repeat."""

import json
import pkgutil
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from leakybayes import simulation
from leakybayes.errors import (
    FileFormatError,
    LeakyBayesWarning,
    ModelChangedError,
    ParameterError,
    UnsupportedError,
)
from leakybayes.files import PathLike, load
from leakybayes.provenance import stored, uses_own_code, versions
from leakybayes.trials import TrialsLike

#: Differences below this share of a variable's largest value are taken for rounding.
ROUNDING = 1e-6
SHOWN = 3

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

    Other numbers never pass for a repeat. If another version of leakybayes made the result, they
    raise `ModelChangedError`, whose `repeat` holds them. If this one did, they warn.

    >>> import leakybayes as lb
    >>> run = lb.simulate(lb.observers.BLS(), lb.tasks.ReadySetGo().sample(50))
    >>> rerun(run).identical(run)
    True
    """
    result = open_result(result)
    repeat = run_again(result, trials)
    if changed := differences(result, repeat, ROUNDING):
        listed = ", ".join(changed[:SHOWN]) + " and more" * (len(changed) > SHOWN)
        message = f"{why_different(result)}. The repeat differs in {listed}"
        if _other_version(result):
            raise ModelChangedError(message, repeat)
        warnings.warn(message, LeakyBayesWarning, stacklevel=2)
    return repeat


def run_again(result: xr.Dataset, trials: TrialsLike | None) -> xr.Dataset:
    """Make the call that made a result, whatever numbers it now gives."""
    try:
        stored(result, "model")
    except ParameterError as error:
        message = f"cannot rebuild the stored model ({error}). "
        if _other_version(result) and not uses_own_code(result):
            raise ModelChangedError(message + why_different(result)) from None
        raise ParameterError(
            f"{message}If it is your own, define its class first: on the command line, with "
            "--define FILE.py"
        ) from None
    if result.attrs["kind"] != "simulate":
        return for_kind(result, _RERUNS, "rerun")(result, trials)
    if trials is not None:
        raise ParameterError("a simulation carries its own trials; give none")
    return simulation.rerun(result)


def differences(result: xr.Dataset, repeat: xr.Dataset, tolerance: float = 0) -> list[str]:
    """Name the variables of a result that its repeat does not give, with the largest gap.

    `tolerance` is a share of a variable's largest value. Cells that a sweep has not run, and
    variables that only the repeat has, do not count.
    """
    if result.attrs["kind"] == "sweep" and "status" in result:
        ran = result["status"] != "pending"
        result, repeat = (sweep.where(ran) for sweep in (result, repeat))
    found = []
    for name, old in result.variables.items():
        new = repeat.variables.get(name)
        if new is None or old.sizes != new.sizes:
            found.append(str(name))
        elif old.dtype.kind == new.dtype.kind == "f":
            before, after = old.values, new.transpose(*old.dims).values
            allowed = tolerance * np.abs(before[np.isfinite(before)]).max(initial=0)
            apart = ~np.isclose(before, after, rtol=0, atol=allowed, equal_nan=True)
            gap = np.nan_to_num(np.abs(before[apart] - after[apart]), posinf=np.inf).max(initial=0)
            found += [f"{name} (by up to {gap:.2g})" if gap else str(name)] * bool(apart.any())
        elif not old.equals(new):
            found.append(str(name))
    return found


def why_different(result: xr.Dataset) -> str:
    """Say why a result may not repeat."""
    if then := _other_version(result):
        return (
            f"The model or method has changed since leakybayes {then} made this result (this is "
            f"{versions()['leakybayes']}); install {then} to repeat it"
        )
    code = "your own code, " * uses_own_code(result)
    return f"The result itself, {code}a library or the kind of processor has changed since"


def _other_version(result: xr.Dataset) -> str | None:
    then = json.loads(result.attrs["versions"])["leakybayes"]
    return None if then == versions()["leakybayes"] else then


def for_kind(result: xr.Dataset, functions: Mapping[str, str], verb: str) -> Callable[..., Any]:
    """Import the one of `functions` (``"module:name"``) that serves this kind of result."""
    kind = result.attrs["kind"]
    if kind not in functions:
        raise UnsupportedError(f"cannot {verb} a result of {kind}")
    return pkgutil.resolve_name(f"{__package__}.{functions[kind]}")
