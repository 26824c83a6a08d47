"""Numba compilation with the project's settings."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def jit(**options: Any) -> Callable[[Function], Function]:
    """Compile with ``numba.njit``, cached on disk wherever a cache folder is writable."""
    options = {"error_model": "numpy", "nogil": True} | options

    def compile_function(function: Function) -> Function:
        try:
            return numba.njit(cache=True, **options)(function)
        except RuntimeError:  # Numba found no writable folder.
            return numba.njit(**options)(function)

    return compile_function
