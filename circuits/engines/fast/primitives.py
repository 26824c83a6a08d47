"""Loads, stores, selects and sums, for vectors and scalars alike, inside compiled code."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic

from leakybayes.circuits.engines.fast.vectors import (
    LANES,
    Vector,
    coerce,
    common_type,
    element_type,
    like,
    number_type,
)

_INDEX = ir.IntType(32)


def typed(result: Any, given: tuple[Any, ...], wanted: list[Any], emit: Callable[..., Any]) -> Any:
    """Return an intrinsic's signature and code: ``emit(context, builder, *values as wanted)``."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        parts = zip(values, given, wanted, strict=True)
        return emit(context, builder, *(coerce(context, builder, *part) for part in parts))

    return result(*given), generate


def llvm_call(name: str, *given: Any) -> Any:
    """Return the signature and code of one of LLVM's own floating-point functions."""
    kind = number_type(given)
    lanes = f"v{kind.count}" if isinstance(kind, Vector) else ""
    symbol = f"llvm.{name}.{lanes}f{element_type(kind).bitwidth}"

    def emit(context: Any, builder: Any, *values: Any) -> Any:
        function_type = ir.FunctionType(values[0].type, [value.type for value in values])
        return builder.call(get_or_insert_function(builder.module, function_type, symbol), values)

    return typed(kind, given, [kind] * len(given), emit)


def _vector_at(builder: Any, pointer: Any, index: Any, vector: Any) -> Any:
    return builder.bitcast(builder.gep(pointer, [index]), vector.as_pointer())


@intrinsic
def load(typing: Any, pointer: Any, index: Any) -> Any:
    """``pointer[index : index + LANES]``."""
    kind = Vector(pointer.dtype, LANES)

    def emit(context: Any, builder: Any, start: Any, offset: Any) -> Any:
        vector = context.get_value_type(kind)
        return builder.load(_vector_at(builder, start, offset, vector), align=4)

    return typed(kind, (pointer, index), [pointer, types.intp], emit)


@intrinsic
def store(typing: Any, pointer: Any, index: Any, values: Any) -> Any:
    """``pointer[index:] = values``, where a scalar fills `LANES` places."""
    kind = Vector(pointer.dtype, values.count if isinstance(values, Vector) else LANES)

    def emit(context: Any, builder: Any, start: Any, offset: Any, vector: Any) -> Any:
        builder.store(vector, _vector_at(builder, start, offset, vector.type), align=4)
        return context.get_dummy_value()

    return typed(types.none, (pointer, index, values), [pointer, types.intp, kind], emit)


@intrinsic
def where(typing: Any, condition: Any, chosen: Any, otherwise: Any) -> Any:
    """``chosen if condition else otherwise``, without a branch."""
    given = (condition, chosen, otherwise)
    kind = common_type(given)
    wanted = [like([kind], types.boolean), kind, kind]
    return typed(kind, given, wanted, lambda context, builder, *values: builder.select(*values))


@intrinsic
def fma(typing: Any, factor: Any, other_factor: Any, addend: Any) -> Any:
    """``factor * other_factor + addend``, in one instruction where the processor has it."""
    return llvm_call("fmuladd", factor, other_factor, addend)


@intrinsic
def lane_numbers(typing: Any) -> Any:
    """The vector 0, 1, ..., `LANES` - 1."""
    numbers = ir.VectorType(ir.DoubleType(), LANES)([float(lane) for lane in range(LANES)])
    return typed(Vector(types.float64, LANES), (), [], lambda context, builder: numbers)


@intrinsic
def total(typing: Any, values: Any) -> Any:
    """The sum of a vector's lanes, by halves."""

    def emit(context: Any, builder: Any, vector: Any) -> Any:
        while (half := vector.type.count // 2) > 0:
            lanes = ir.VectorType(_INDEX, half)
            low = builder.shuffle_vector(vector, vector, lanes(list(range(half))))
            high = builder.shuffle_vector(vector, vector, lanes(list(range(half, 2 * half))))
            vector = builder.fadd(low, high)
        return builder.extract_element(vector, _INDEX(0))

    return typed(values.dtype, (values,), [values], emit)


@intrinsic
def view(typing: Any, values: Any, dtype: Any) -> Any:
    """A vector's bits, read as numbers of another type."""
    wanted = dtype.instance_type
    kind = Vector(wanted, values.count * values.dtype.bitwidth // wanted.bitwidth)

    def emit(context: Any, builder: Any, vector: Any, _: Any) -> Any:
        return builder.bitcast(vector, context.get_value_type(kind))

    return typed(kind, (values, dtype), [values, dtype], emit)


@intrinsic
def to_float(typing: Any, values: Any, dtype: Any) -> Any:
    """A vector of signed integers or narrower floats, as floats of this type."""
    kind = Vector(dtype.instance_type, values.count)

    def emit(context: Any, builder: Any, vector: Any, _: Any) -> Any:
        convert = builder.fpext if isinstance(values.dtype, types.Float) else builder.sitofp
        return convert(vector, context.get_value_type(kind))

    return typed(kind, (values, dtype), [values, dtype], emit)


@intrinsic
def polynomial(typing: Any, x: Any, coefficients: Any) -> Any:
    """The polynomial with this tuple of coefficients, lowest power first, by Horner's rule."""
    _, multiply_add = llvm_call("fmuladd", x, x, x)

    def emit(context: Any, builder: Any, point: Any, terms: Any) -> Any:
        result, *lower = (
            coerce(context, builder, builder.extract_value(terms, power), coefficients.dtype, x)
            for power in reversed(range(coefficients.count))
        )
        for coefficient in lower:
            result = multiply_add(context, builder, None, [result, point, coefficient])
        return result

    return typed(x, (x, coefficients), [x, coefficients], emit)
