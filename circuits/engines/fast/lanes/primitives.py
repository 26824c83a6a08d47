"""Vectors with one lane for each copy, inside compiled code. `width` is a literal number."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from leakybayes.circuits.engines.fast.primitives import typed
from leakybayes.circuits.engines.fast.vectors import Vector


@intrinsic(prefer_literal=True)
def load_copies(typing: Any, pointer: Any, index: Any, width: Any) -> Any:
    """``pointer[index : index + width]``."""
    kind = Vector(pointer.dtype, width.literal_value)

    def emit(context: Any, builder: Any, start: Any, offset: Any, _: Any) -> Any:
        vector = context.get_value_type(kind).as_pointer()
        return builder.load(builder.bitcast(builder.gep(start, [offset]), vector), align=64)

    return typed(kind, (pointer, index, width), [pointer, types.intp, width], emit)


@intrinsic(prefer_literal=True)
def for_copies(typing: Any, value: Any, width: Any) -> Any:
    """A number or a truth, for one copy or for each, as a float for each."""
    kind = Vector(types.float64, width.literal_value)
    return typed(kind, (value, width), [kind, width], lambda context, builder, vector, _: vector)


@intrinsic
def in_any_copy(typing: Any, truths: Any) -> Any:
    """Whether any lane is true. The compiler is told that this is rare."""

    def emit(context: Any, builder: Any, value: Any) -> Any:
        if isinstance(truths, Vector):
            bits = ir.IntType(truths.count)
            value = builder.icmp_unsigned("!=", builder.bitcast(value, bits), bits(0))
        truth = value.type
        signature = ir.FunctionType(truth, [truth, truth])
        expect = builder.module.declare_intrinsic("llvm.expect", [truth], signature)
        return builder.call(expect, [value, truth(0)])

    return typed(types.boolean, (truths,), [types.unliteral(truths)], emit)


@intrinsic
def pointer_to(typing: Any, pointer: Any, index: Any, dtype: Any) -> Any:
    """The address of ``pointer[index]``, as the start of an array of another type."""
    kind = types.CPointer(dtype.instance_type)

    def emit(context: Any, builder: Any, start: Any, offset: Any, _: Any) -> Any:
        return builder.bitcast(builder.gep(start, [offset]), context.get_value_type(kind))

    return typed(kind, (pointer, index, dtype), [pointer, types.intp, dtype], emit)
