"""Saving and loading results. A file is written whole or not at all."""

import atexit
import contextlib
import functools
import io
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import platformdirs
import xarray as xr

from leakybayes.errors import FileFormatError
from leakybayes.provenance import FORMAT_VERSION

PathLike = str | os.PathLike[str]

RESULT_SUFFIXES = (".nc", ".csv")
#: What a sweep's store holds.
LAYOUT, BATCHES = "layout.nc", "batches"
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


@contextlib.contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` if the block ends without an error.

    A file that is replaced keeps its mode and group, and a link to one stays a link.
    """
    given, path = Path(path), Path(path).resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".partial-{secrets.token_hex(6)}{given.suffix}")
    try:
        if path.exists():
            temporary.touch(0o600)
        yield temporary
        with temporary.open("r+b") as written:
            os.fsync(written.fileno())
        if path.exists():
            copy_access(path, temporary)
        temporary.replace(path)
    except OSError as error:
        if error.errno and (not error.filename or str(error.filename) == str(temporary)):
            error.filename = str(given)
        raise
    finally:
        temporary.unlink(missing_ok=True)


def copy_access(old: Path, new: Path) -> None:
    """Let those read `new` who may read `old`."""
    if old.stat().st_gid != new.stat().st_gid:
        with contextlib.suppress(PermissionError):
            os.chown(new, -1, old.stat().st_gid)
    shutil.copymode(old, new)


def is_store(folder: Path) -> bool:
    """Whether a sweep keeps its cells in this folder."""
    return (folder / LAYOUT).is_file() and (folder / BATCHES).is_dir()


@functools.cache
def cache_folder() -> Path:
    """Return the user's cache folder, or a private temporary one if that cannot be written."""
    folder = Path(os.environ.get("LEAKYBAYES_CACHE") or platformdirs.user_cache_dir("leakybayes"))
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        folder = Path(tempfile.mkdtemp(prefix="leakybayes-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def write_text(text: str, path: PathLike) -> None:
    """Write UTF-8 text atomically."""
    with atomic_path(path) as temporary:
        temporary.write_text(text, encoding="utf-8")


def write_csv(table: pd.DataFrame, path: PathLike) -> None:
    """Write a table atomically. Text that a spreadsheet would run gains a leading apostrophe."""
    table = table.apply(lambda cells: cells.map(_inert) if cells.dtype.kind in "OU" else cells)
    with atomic_path(path) as temporary:
        table.rename(columns=_inert).to_csv(temporary, index=False)


def check_result_path(path: PathLike) -> None:
    """Refuse a path that `save` cannot write. Call it before long work."""
    if Path(path).suffix.lower() not in RESULT_SUFFIXES or Path(path).is_dir():
        raise FileFormatError(f"cannot save to {path}: name a file that ends in .nc or .csv")
    if (place := Path(path).resolve()).name.lower() == LAYOUT and is_store(place.parent):
        raise FileFormatError(f"cannot save to {path}: it is part of a sweep's store")


def save(result: xr.Dataset | xr.DataArray, path: PathLike) -> None:
    """Save a result as netCDF (``.nc``: everything) or CSV (``.csv``: see `to_table`)."""
    check_result_path(path)
    if isinstance(result, xr.DataArray):
        result = result.to_dataset(name=result.name or "value", promote_attrs=True)
    if Path(path).suffix.lower() == ".csv":
        write_csv(to_table(result), path)
        return
    content = _as_netcdf(result)
    with atomic_path(path) as temporary:
        temporary.write_bytes(content)


def load(path: PathLike) -> xr.Dataset:
    """Load a result that `save` wrote as netCDF."""
    durations = xr.coders.CFTimedeltaCoder(decode_via_units=False)  # Not numbers in "seconds".
    try:
        result = xr.load_dataset(path, engine="h5netcdf", decode_timedelta=durations)
    except FileNotFoundError:
        raise FileNotFoundError(f"there is no file {path}") from None
    except (OSError, ValueError) as error:
        raise FileFormatError(f"{path} is not a readable netCDF file: {error}") from error
    version = result.attrs.get("format_version", FORMAT_VERSION)
    if version > FORMAT_VERSION:
        raise FileFormatError(
            f"{path} has format version {version}, and this leakybayes reads up to "
            f"{FORMAT_VERSION}: upgrade it"
        )
    return result


def to_table(result: xr.Dataset) -> pd.DataFrame:
    """Flatten a result: one row a trial for a simulation, else one row a cell or subject.

    ``prediction(trial, category)`` becomes ``prediction_0``, ``prediction_1``, ...
    A sweep's labelled arrays get one row for each cell and label.
    Spikes and traces have no place in such a table; netCDF holds them.
    """
    if result.attrs.get("kind") == "sweep" and "status" in result:
        return _sweep_table(result)
    if result.attrs.get("kind") != "simulate":
        return result.to_dataframe().reset_index()
    columns = {"trial": result["trial"].values}
    for name, values in result.data_vars.items():
        if values.dims == ("trial",):
            columns[str(name)] = values.values
        elif values.dims == ("trial", "category"):
            columns |= {f"{name}_{k}": part for k, part in enumerate(values.values.T)}
    return pd.DataFrame(columns)


def _as_netcdf(result: xr.Dataset) -> memoryview:
    """Write to memory, since HDF5 crashes the process if a disk fills up under it."""
    import h5netcdf

    halves = {name: v.astype("f4") for name, v in result.variables.items() if v.dtype == "f2"}
    content = io.BytesIO()
    with h5netcdf.File(content, "w") as file:  # to_netcdf would fail beside a Dask client.
        result.assign(halves).dump_to_store(xr.backends.H5NetCDFStore(file, mode="w"))
    return content.getbuffer()


def _sweep_table(result: xr.Dataset) -> pd.DataFrame:
    """Give arrays with different dimensions rows of their own, and not every combination."""
    cells = result["status"].dims
    shapes = dict.fromkeys(values.dims for values in result.data_vars.values())
    blocks = [
        result.drop_dims(set(result.dims) - set(dims)).to_dataframe(dims).reset_index()
        for dims in [dims for dims in shapes if set(dims) != set(cells)] or [cells]
    ]
    return pd.concat(blocks, ignore_index=True)


def _inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell
