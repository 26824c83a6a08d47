"""Labels of trials, and of the results made from them."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt
import pandas as pd
import xarray as xr

from leakybayes.errors import ParameterError
from leakybayes.parameters import unknown_name
from leakybayes.provenance import FORMAT_VERSION

#: A column of numbers with more distinct values than this is a continuous variable.
MAX_LEVELS = 12

#: A column's name, a list of names, one value for each trial, or such values by name.
Variables: TypeAlias = str | Sequence[str] | npt.ArrayLike | Mapping[str, npt.ArrayLike]


def variables(asked: Variables | None, columns: Mapping[Any, Any], size: int) -> pd.DataFrame:
    """Return what was asked for as a table, one row for each of `size` trials."""
    found: Any = {} if asked is None else [asked] if isinstance(asked, str) else asked
    if isinstance(found, list | tuple) and all(isinstance(name, str) for name in found):
        unknown = [name for name in found if name not in columns]
        if not unknown:
            found = {name: columns[name] for name in found}
        elif len(found) != size:  # Otherwise they are the trials' labels.
            raise ParameterError(unknown_name("column", unknown[0], map(str, columns)))
    if not isinstance(found, Mapping | pd.DataFrame):
        found = {getattr(found, "name", None) or "value": found}
    for name, values in found.items():
        if np.shape(values) != (size,):
            raise ParameterError(
                f"{name!r} should have one value for each of {size:,} trials "
                f"(got shape {np.shape(values)})"
            )
    table = pd.DataFrame({str(k): np.asarray(v) for k, v in found.items()}, index=range(size))
    for name, cells in table.items():
        if cells.dtype.kind == "f" and np.isinf(cells).any():
            raise ParameterError(f"{name!r} is infinite in row {np.isinf(cells).argmax()}")
    return table


def trial_variables(asked: Variables | None, counts: xr.DataArray) -> pd.DataFrame:
    """Return `variables` of the trials of these counts."""
    columns = {name: cells for name, cells in counts.coords.items() if cells.dims == ("trial",)}
    return variables(asked, columns, counts.sizes["trial"])


def checked_counts(counts: xr.DataArray) -> xr.DataArray:
    """Return counts over (trial, neuron, time), also if one neuron or time was picked from them."""
    if not isinstance(counts, xr.DataArray) or "bin_width" not in counts.coords:
        raise ParameterError("counts should be a result of Spikes.of(run).counts(...)")
    dims = ("trial", "neuron", "time")
    if "trial" not in counts.dims or not counts.size:
        raise ParameterError(
            f"counts should have some of each of {dims} (got {dict(counts.sizes)})"
        )
    counts = counts.expand_dims([dim for dim in dims if dim not in counts.dims]).transpose(*dims)
    missing = np.isnan(counts.values)
    if (missing != missing[:, :1]).any():
        raise ParameterError("counts has bins that only some neurons lack; analyse those apart")
    return counts


def is_continuous(values: pd.Series) -> bool:
    return values.dtype.kind in "iuf" and values.nunique() > MAX_LEVELS


def described(analysis: str, **attrs: Any) -> dict[Any, Any]:
    """Return the attributes by which a result is saved and drawn."""
    return {"kind": "activity", "analysis": analysis, "format_version": FORMAT_VERSION, **attrs}
