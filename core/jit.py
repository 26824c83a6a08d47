"""Numba compilation with the project's settings."""

import contextlib
import pickle
from collections.abc import Callable
from typing import Any, TypeVar

import numba
from numba.core import sigutils
from numba.core.caching import FunctionCache
from numba.core.ccallback import CFunc

Function = TypeVar("Function", bound=Callable[..., Any])


class _Cache(FunctionCache):
    """Numba's cache, where a file that was cut short counts as missing."""

    def load_overload(self, *arguments: Any) -> Any:
        try:
            return super().load_overload(*arguments)
        except (EOFError, pickle.UnpicklingError):
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, *arguments: Any) -> None:
        with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError):
            super().save_overload(*arguments)


def _cached(compiled: Any, function: Callable[..., Any]) -> Any:
    with contextlib.suppress(RuntimeError):  # Numba found no writable folder.
        compiled._cache = _Cache(function)
    return compiled


def jit(**options: Any) -> Callable[[Function], Function]:
    """Compile with ``numba.njit``, cached on disk wherever a cache folder is writable."""
    options = {"error_model": "numpy", "nogil": True} | options
    return lambda function: _cached(numba.njit(**options)(function), function)


def callback(signature: Any) -> Callable[[Callable[..., Any]], Any]:
    """Compile at once with ``numba.cfunc``, cached as `jit` is."""

    def compile_function(function: Callable[..., Any]) -> Any:
        types = sigutils.normalize_signature(signature)
        compiled = _cached(CFunc(function, types, {}, {"error_model": "numpy"}), function)
        compiled.compile()
        return compiled

    return compile_function
