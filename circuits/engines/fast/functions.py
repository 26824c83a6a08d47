"""Brian2's functions under their own names, for vectors and scalars alike."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload, register_jitable

from leakybayes.circuits.engines.fast.primitives import (
    fma,
    gather,
    llvm_call,
    polynomial,
    typed,
    view,
    where,
)
from leakybayes.circuits.engines.fast.vectors import Vector, number_type
from leakybayes.circuits.engines.kinds import MAX_INTEGER

_inlined = register_jitable(forceinline=True, error_model="numpy")


def _native(name: str) -> Any:
    return intrinsic(lambda typing, x: llvm_call(name, x))


def _lane_by_lane(function: Callable[..., float], *given: Any) -> Any:
    """Return the signature and code that call the C library's function for each lane."""
    kind = number_type(given)

    def emit(context: Any, builder: Any, *values: Any) -> Any:
        call = context.get_function(function, types.float64(*[types.float64] * len(values)))
        if not isinstance(kind, Vector):
            return call(builder, values)
        result = values[0]
        for lane in map(ir.IntType(32), range(kind.count)):
            answer = call(builder, [builder.extract_element(value, lane) for value in values])
            result = builder.insert_element(result, answer, lane)
        return result

    return typed(kind, given, [kind] * len(given), emit)


def _library(function: Callable[[float], float]) -> Any:
    return intrinsic(lambda typing, x: _lane_by_lane(function, x))


@intrinsic
def _fmod(typing: Any, x: Any, divisor: Any) -> Any:
    kind = number_type([x, divisor])
    return typed(kind, (x, divisor), [kind, kind], lambda _, builder, *pair: builder.frem(*pair))


abs, ceil, floor, sqrt, int, _rint = map(
    _native, ("fabs", "ceil", "floor", "sqrt", "trunc", "rint")
)
cos, sin, tan = map(_library, (math.cos, math.sin, math.tan))
cosh, sinh, tanh = map(_library, (math.cosh, math.sinh, math.tanh))
arccos, arcsin, arctan = map(_library, (math.acos, math.asin, math.atan))
log, log10, log1p, expm1 = map(_library, (math.log, math.log10, math.log1p, math.expm1))
power = intrinsic(lambda typing, base, exponent: _lane_by_lane(math.pow, base, exponent))


@_inlined
def clip(x: Any, low: Any, high: Any) -> Any:
    raised = where(x < low, low, x)
    return where(raised > high, high, raised)


@_inlined
def sign(x: Any) -> Any:
    return where(x > 0.0, 1.0, where(x < 0.0, -1.0, 1.0 * x))


@_inlined
def exprel(x: Any) -> Any:
    return where(abs(x) < 1e-16, 1.0, expm1(x) / x)


@_inlined
def timestep(time: Any, dt: Any) -> Any:
    return int((time + 1e-3 * dt) / dt)


@_inlined
def remainder(x: Any, divisor: Any) -> Any:
    """Python's ``x % divisor``."""
    rest = _fmod(x, divisor)
    return where((rest != 0.0) & ((rest < 0.0) ^ (divisor < 0.0)), rest + divisor, rest)


@_inlined
def floor_divide(x: Any, divisor: Any) -> Any:
    """Python's ``x // divisor``, with NumPy's answer for a divisor of 0."""
    return where(divisor == 0.0, x / divisor, floor((x - remainder(x, divisor)) / divisor + 0.5))


@_inlined
def whole(x: Any) -> Any:
    """NaN where one of Brian2's integers would wrap round."""
    return where(abs(x) <= MAX_INTEGER, x, math.nan)


@_inlined
def look_up(table: Any, time: Any, cell: Any) -> Any:
    """A sample from a `course_table`, or NaN for a cell that it lacks."""
    row = clip(int(_rint(time / table[0]) / table[1]), 0.0, table[2] - 1.0)
    inside = (cell >= 0.0) & (cell < table[3]) & (row == row)
    return where(inside, gather(table, where(inside, 4.0 + row * table[3] + cell, 0.0)), math.nan)


def exp(x: Any) -> Any:
    """eˣ. For vectors: to about one rounding error from −708 to 709, 0 below and infinite above."""
    return math.exp(x)


_EXP_SERIES = tuple(1 / math.factorial(order) for order in range(14))
# ln 2 in two parts; the first is short enough for its multiples to be exact.
_LN2_HIGH = 0.693145751953125
_LN2_LOW = 1.4286068203094173e-06
# Adding this rounds to a whole number n, and leaves the exponent field of 2ⁿ in the low bits.
_ROUNDER = 1.5 * 2.0**52 + 1023


@overload(exp, jit_options={"forceinline": True})
def _compiled_exp(x: Any) -> Any:
    def of_scalar(x: Any) -> Any:
        return math.exp(x)

    def of_vector(x: Any) -> Any:
        rounded = fma(x, 1 / math.log(2), _ROUNDER)
        doublings = rounded - _ROUNDER
        rest = fma(doublings, -_LN2_LOW, fma(doublings, -_LN2_HIGH, x))
        scale = view(view(rounded, np.int64) << 52, np.float64)
        result = polynomial(rest, _EXP_SERIES) * scale
        return where(x < -708.0, 0.0, where(x > 709.0, math.inf, result))

    return of_vector if isinstance(x, Vector) else of_scalar
