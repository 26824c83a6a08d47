"""Arithmetic written in plain Python and emitted straight as LLVM instructions.

A formula takes scalars and vectors of any width, gives both the same bits, and costs Numba nothing
to compile.
"""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic

from leakybayes.circuits.engines.fast.primitives import typed
from leakybayes.circuits.engines.fast.vectors import number_type


def _operator(for_floats: str = "", for_integers: str = "", *, swapped: bool = False) -> Any:
    def apply(self: "Value", other: Any) -> "Value":
        emit = getattr(self.builder, for_floats if self.is_float else for_integers)
        operands = self.code, self.alike(other).code
        return Value(self.builder, emit(*(operands[::-1] if swapped else operands)))

    return apply


def _comparison(symbol: str) -> Any:
    def apply(self: "Value", other: Any) -> "Value":
        compare = self.builder.fcmp_ordered if self.is_float else self.builder.icmp_signed
        return Value(self.builder, compare(symbol, self.code, self.alike(other).code))

    return apply


class Value:
    """Doubles, 64-bit integers or truths, in a function that is being emitted."""

    def __init__(self, builder: Any, code: Any) -> None:
        self.builder, self.code = builder, code
        self.lanes = getattr(code.type, "count", 0)
        self.is_float = isinstance(getattr(code.type, "element", code.type), ir.DoubleType)

    __add__ = __radd__ = _operator("fadd", "add")
    __mul__ = __rmul__ = _operator("fmul", "mul")
    __sub__, __rsub__ = _operator("fsub", "sub"), _operator("fsub", "sub", swapped=True)
    __truediv__, __rtruediv__ = _operator("fdiv"), _operator("fdiv", swapped=True)
    __and__, __or__, __xor__ = (_operator("", name) for name in ("and_", "or_", "xor"))
    __lshift__, __rshift__ = _operator("", "shl"), _operator("", "ashr")
    __lt__, __le__, __gt__, __ge__, equals = map(_comparison, ("<", "<=", ">", ">=", "=="))
    fmod = _operator("frem")

    def __neg__(self) -> "Value":
        return Value(self.builder, self.builder.fneg(self.code))

    def __abs__(self) -> "Value":
        return self.call("fabs")

    def alike(self, other: Any) -> "Value":
        """Return a Python number as a constant of this value's type."""
        if isinstance(other, Value):
            return other
        number = float(other) if self.is_float else other
        return Value(self.builder, self.code.type([number] * self.lanes if self.lanes else number))

    def call(self, name: str, *others: Any) -> "Value":
        """Apply one of LLVM's own floating-point functions."""
        codes = [self.alike(value).code for value in (self, *others)]
        kind = ir.FunctionType(self.code.type, [code.type for code in codes])
        symbol = f"llvm.{name}.v{self.lanes}f64" if self.lanes else f"llvm.{name}.f64"
        function = get_or_insert_function(self.builder.module, kind, symbol)
        return Value(self.builder, self.builder.call(function, codes))

    def bits(self) -> "Value":
        """Return the bits of doubles as integers, or of integers as doubles."""
        element = ir.IntType(64) if self.is_float else ir.DoubleType()
        kind = ir.VectorType(element, self.lanes) if self.lanes else element
        return Value(self.builder, self.builder.bitcast(self.code, kind))

    def unless(self, condition: "Value", other: Any) -> "Value":
        """Return this value, or `other` where the condition holds."""
        chosen = self.builder.select(condition.code, self.alike(other).code, self.code)
        return Value(self.builder, chosen)

    def times(self, factor: Any, plus: Any) -> "Value":
        """Multiply and add, in one instruction where the processor has it."""
        return self.call("fmuladd", factor, plus)

    def exactly_times(self, factor: Any, plus: Any) -> "Value":
        """Multiply and add with one rounding, on any processor."""
        return self.call("fma", factor, plus)

    def polynomial(self, coefficients: Sequence[float]) -> "Value":
        """Lowest power first. Even and odd powers are summed apart, which halves the wait."""
        square, halves = self * self, []
        for start in (0, 1):
            highest, *lower = reversed(coefficients[start::2])
            halves.append(self.alike(highest))
            for coefficient in lower:
                halves[-1] = square.times(halves[-1], coefficient)
        return self.times(halves[1], halves[0])


def compiled(formula: Callable[..., Value]) -> Any:
    """Return a formula of one or two values as a function that kernels can call."""

    def signature(*given: Any) -> Any:
        def emit(context: Any, builder: Any, *codes: Any) -> Any:
            return formula(*(Value(builder, code) for code in codes)).code

        kind = number_type(given)
        return typed(kind, given, [kind] * len(given), emit)

    if len(inspect.signature(formula).parameters) == 1:
        return intrinsic(lambda typing, x: signature(x))
    return intrinsic(lambda typing, x, y: signature(x, y))
