"""Brian2's functions under their own names, for vectors and scalars alike."""

import math
from typing import Any

from numba.extending import intrinsic, register_jitable

from leakybayes.circuits.engines.fast import elementary
from leakybayes.circuits.engines.fast.formulas import Value, compiled
from leakybayes.circuits.engines.fast.primitives import gather, llvm_call, where
from leakybayes.circuits.engines.kinds import MAX_INTEGER

_inlined = register_jitable(forceinline=True, error_model="numpy")


def _native(name: str) -> Any:
    return intrinsic(lambda typing, x: llvm_call(name, x))


abs, ceil, floor, sqrt = map(_native, ("fabs", "ceil", "floor", "sqrt"))
int, _rint = map(_native, ("trunc", "rint"))
exp, expm1, exprel = map(compiled, (elementary.exp, elementary.expm1, elementary.exprel))
log, log10, log1p = map(compiled, (elementary.log, elementary.log10, elementary.log1p))
cos, sin, tan = map(compiled, (elementary.cos, elementary.sin, elementary.tan))
cosh, sinh, tanh = map(compiled, (elementary.cosh, elementary.sinh, elementary.tanh))
arccos, arcsin, arctan = map(compiled, (elementary.arccos, elementary.arcsin, elementary.arctan))
power = compiled(elementary.power)


@_inlined
def clip(x: Any, low: Any, high: Any) -> Any:
    raised = where(x < low, low, x)
    return where(raised > high, high, raised)


@compiled
def sign(x: Value) -> Value:
    return x.unless(x > 0.0, 1.0).unless(x < 0.0, -1.0)


@compiled
def timestep(time: Value, dt: Value) -> Value:
    return ((time + 1e-3 * dt) / dt).call("trunc")


def _opposite(x: Value, y: Value) -> Value:
    return ((x < 0.0) & (y > 0.0)) | ((x > 0.0) & (y < 0.0))


@compiled
def remainder(x: Value, divisor: Value) -> Value:
    """Python's ``x % divisor``."""
    rest = x.fmod(divisor)
    return rest.unless(_opposite(rest, divisor), rest + divisor)


@compiled
def floor_divide(x: Value, divisor: Value) -> Value:
    """Python's ``x // divisor``, with NumPy's answer for a divisor of 0."""
    rest = x.fmod(divisor)
    quotient = ((x - rest) / divisor).call("rint")
    quotient = quotient.unless(_opposite(rest, divisor), quotient - 1.0)
    return quotient.unless(divisor.equals(0.0), x / divisor)


@compiled
def whole(x: Value) -> Value:
    """NaN where one of Brian2's integers would wrap round."""
    return x.unless(x.call("fabs") > MAX_INTEGER, math.nan)


@_inlined
def look_up(table: Any, time: Any, cell: Any) -> Any:
    """A sample from a `course_table`, or NaN for a cell that it lacks."""
    row = clip(int(_rint(time / table[0]) / table[1]), 0.0, table[2] - 1.0)
    inside = (cell >= 0.0) & (cell < table[3]) & (row == row)
    return where(inside, gather(table, where(inside, 4.0 + row * table[3] + cell, 0.0)), math.nan)
