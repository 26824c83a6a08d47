"""What a result says about how it was made."""

import functools
import importlib.metadata
import json
import platform
from typing import Any

import xarray as xr

from leakybayes.catalog import from_plain, names_own_code, to_plain
from leakybayes.errors import FileFormatError

__version__ = importlib.metadata.version("leakybayes")
FORMAT_VERSION = 1

_LIBRARIES = ("leakybayes", "brian2", "numba", "numpy", "pandas", "scipy", "xarray")


@functools.cache
def versions() -> dict[str, str]:
    """Return the versions of Python and of the libraries that can affect a number."""
    installed = {name: importlib.metadata.version(name) for name in _LIBRARIES}
    return installed | {"python": platform.python_version()}


def provenance(kind: str, *, model: Any, seed: int, engine: str, **settings: Any) -> dict[str, Any]:
    """Return the attributes of a result. `kind` is the verb that made it.

    `settings` are that verb's other arguments. All values are text or integers, as netCDF needs.
    """
    return {
        "format_version": FORMAT_VERSION,
        "kind": kind,
        "model": json.dumps(to_plain(model)),
        "seed": seed,
        "engine": engine,
        "settings": json.dumps(to_plain(settings)),
        "versions": json.dumps(versions()),
    }


def stored(result: xr.Dataset, name: str) -> Any:
    """Rebuild the ``"model"`` or the ``"settings"`` that a result carries."""
    if name not in result.attrs:
        raise FileFormatError(f"this Dataset has no {name!r} attribute: leakybayes did not make it")
    return from_plain(json.loads(result.attrs[name]))


def uses_own_code(result: xr.Dataset) -> bool:
    """Whether a function or class of the user's had a part in a result."""
    return any(names_own_code(json.loads(result.attrs[name])) for name in ("model", "settings"))
