"""Short digests of trials and of a user's code, to tell one sweep from another."""

import dis
import functools
import hashlib
import json
import sys
import types
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from leakybayes.parameters import Parameters

_PLAIN = (str, bytes, int, float, complex, type(None), np.generic)


def digest(*parts: str | bytes) -> str:
    """Return 16 hexadecimal digits of SHA-256."""
    hashed = hashlib.sha256()
    for part in parts:
        hashed.update(hashlib.sha256(part.encode() if isinstance(part, str) else part).digest())
    return hashed.hexdigest()[:16]


def trials_digest(table: pd.DataFrame) -> str:
    """Digest the columns' names and cells, but not the index."""
    columns = [c.astype(str) if c.dtype == object else c for _, c in table.items()]
    rows = (pd.util.hash_pandas_object(cells, index=False).to_numpy() for cells in columns)
    return digest(json.dumps(list(map(str, table.columns))), *(row.tobytes() for row in rows))


def code_digest(*values: Any) -> str:
    """Digest the user's functions and classes within `values`, with the constants they read.

    It is empty if there are none. Comments and the position in a file do not count.
    """
    parts = list(_user_code(values, set()))
    return digest(*parts) if parts else ""


def _user_code(value: Any, seen: set[int]) -> Iterator[str | bytes]:
    if isinstance(value, _PLAIN) or id(value) in seen:
        return
    value = getattr(value, "py_func", value)  # A Numba function's source.
    if isinstance(value, list | tuple):
        for part in value:
            yield from _user_code(part, seen)
    elif isinstance(value, Parameters):
        yield from _user_code([type(value), *dict(value).values()], seen)
    elif isinstance(value, functools.partial):
        yield from _read([value.func, *value.args, *value.keywords.items()], seen)
    elif isinstance(value, types.MethodType):
        yield from _user_code([value.__func__, value.__self__], seen)
    elif isinstance(value, property):
        yield from _user_code(value.fget, seen)
    elif isinstance(value, type) and _is_users(value):
        seen.add(id(value))
        methods = [v for v in vars(value).values() if isinstance(v, types.FunctionType | property)]
        yield from _user_code([*methods, *value.__bases__], seen)
    elif isinstance(value, types.FunctionType) and _is_users(value):
        seen.add(id(value))
        yield from _function(value, seen)
    elif callable(value) and not isinstance(value, type) and _is_users(type(value)):
        seen.add(id(value))
        yield from _read([type(value), *getattr(value, "__dict__", {}).items()], seen)


def _function(function: types.FunctionType, seen: set[int]) -> Iterator[str | bytes]:
    """Digest a function, and the outer variables that it reads but never sets."""
    code = function.__code__
    closure = zip(code.co_freevars, function.__closure__ or (), strict=True)
    outer = function.__globals__ | {name: cell.cell_contents for name, cell in closure}
    blocks = [code]
    for block in blocks:
        blocks += [c for c in block.co_consts if isinstance(c, types.CodeType)]
        yield block.co_code
        yield from _read([block.co_names, block.co_consts], seen)
    steps = [step for block in blocks for step in dis.get_instructions(block)]
    changed = {step.argval for step in steps if step.opname in ("STORE_GLOBAL", "STORE_DEREF")}
    read = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_DEREF")}
    yield from _read([outer.get(name) for name in sorted(read - changed)], seen)
    yield from _read([function.__defaults__, *(function.__kwdefaults__ or {}).items()], seen)


def _read(values: Any, seen: set[int]) -> Iterator[str | bytes]:
    """Digest what code reads. Lists and dicts are left out, as a running sweep may fill them."""
    for value in values:
        if isinstance(value, _PLAIN):
            yield repr(value)
        elif isinstance(value, np.ndarray) and value.dtype != object:
            yield value.tobytes()
        elif isinstance(value, tuple):
            yield from _read(value, seen)
        elif isinstance(value, Parameters):
            yield from _read([type(value).__name__, type(value), *value], seen)
        elif not isinstance(value, list):
            yield from _user_code(value, seen)


def _is_users(definition: type | types.FunctionType) -> bool:
    """Whether this is neither leakybayes's own nor an installed library's."""

    package = (definition.__module__ or "").partition(".")[0]
    file = getattr(sys.modules.get(package), "__file__", None) or ""
    return not (
        package == "leakybayes" or package in sys.stdlib_module_names or "site-packages" in file
    )
