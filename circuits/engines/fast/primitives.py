"""Loads, stores, selects and sums, for vectors and scalars alike, inside compiled code."""

from collections.abc import Callable
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core.cgutils import alloca_once, get_or_insert_function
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


@intrinsic
def pointer(typing: Any, address: Any, dtype: Any) -> Any:
    """The array of this type that begins at an address."""
    kind = types.CPointer(dtype.instance_type)

    def emit(context: Any, builder: Any, number: Any, _: Any) -> Any:
        return builder.inttoptr(number, context.get_value_type(kind))

    return typed(kind, (address, dtype), [types.intp, dtype], emit)


@intrinsic
def onward(typing: Any, start: Any, index: Any) -> Any:
    """``start[index:]``."""
    wanted = [start, types.intp]
    return typed(start, (start, index), wanted, lambda _, build, at, by: build.gep(at, [by]))


@intrinsic
def prefetch(typing: Any, start: Any) -> Any:
    """Begin to bring ``start[0]`` into the cache."""

    def emit(context: Any, builder: Any, at: Any) -> Any:
        byte = ir.IntType(8).as_pointer()
        kind = ir.FunctionType(ir.VoidType(), [byte, _INDEX, _INDEX, _INDEX])
        function = get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [builder.bitcast(at, byte), _INDEX(0), _INDEX(3), _INDEX(1)])
        return context.get_dummy_value()

    return typed(types.none, (start,), [start], emit)


@intrinsic
def to_bits(typing: Any, truths: Any) -> Any:
    """A byte with one bit for each lane."""
    if not isinstance(truths, Vector):
        return typed(types.uint8, (truths,), [types.uint8], lambda context, builder, byte: byte)
    byte = ir.IntType(LANES)
    return typed(types.uint8, (truths,), [truths], lambda _, build, of: build.bitcast(of, byte))


@intrinsic
def from_bits(typing: Any, byte: Any) -> Any:
    """A truth for each bit of a byte."""
    kind, lanes = Vector(types.boolean, LANES), ir.VectorType(ir.IntType(1), LANES)
    return typed(kind, (byte,), [types.uint8], lambda _, build, bits: build.bitcast(bits, lanes))


@intrinsic
def gather(typing: Any, start: Any, places: Any) -> Any:
    """``start[places]``, where the places are whole floats."""
    kind = number_type([places])

    def emit(context: Any, builder: Any, first: Any, place: Any) -> Any:
        def one(number: Any) -> Any:
            return builder.load(builder.gep(first, [builder.fptosi(number, ir.IntType(64))]))

        if not isinstance(kind, Vector):
            return one(place)
        for lane in map(_INDEX, range(kind.count)):
            place = builder.insert_element(place, one(builder.extract_element(place, lane)), lane)
        return place

    return typed(kind, (start, places), [start, kind], emit)


def _float_mode(builder: Any, change: Callable[[Any], Any]) -> Any:
    """Change x86's control register and return its old value. Other processors need no change."""
    if not binding.get_process_triple().startswith("x86_64"):
        return _INDEX(0)
    byte = ir.IntType(8).as_pointer()
    kind, slot = ir.FunctionType(ir.VoidType(), [byte]), alloca_once(builder, _INDEX)
    read, write = (
        get_or_insert_function(builder.module, kind, f"llvm.x86.sse.{name}mxcsr")
        for name in ("st", "ld")
    )
    builder.call(read, [builder.bitcast(slot, byte)])
    old = builder.load(slot)
    builder.store(change(old), slot)
    builder.call(write, [builder.bitcast(slot, byte)])
    return old


@intrinsic
def flush_denormals(typing: Any) -> Any:
    """Make results below 2.2e-308, on which x86 is very slow, 0. Returns the mode to restore."""

    def emit(context: Any, builder: Any) -> Any:
        return _float_mode(builder, lambda old: builder.or_(old, _INDEX(0x8000)))

    return typed(types.uint32, (), [], emit)


@intrinsic
def restore_denormals(typing: Any, mode: Any) -> Any:
    """Undo `flush_denormals`."""

    def emit(context: Any, builder: Any, old: Any) -> Any:
        return _float_mode(builder, lambda _: old)

    return typed(types.uint32, (mode,), [types.uint32], emit)
