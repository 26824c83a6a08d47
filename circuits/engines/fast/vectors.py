"""A Numba type for several numbers in one SIMD register, with the usual operators.

Explicit vectors keep any user's equations vectorised, whatever the compiler's heuristics, and fix
the order of every sum. LLVM splits them on processors whose registers are narrower.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

#: Cells to a vector.
LANES = 8


class Vector(types.Type):
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Vector({dtype}, {count})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.count))


def element_type(kind: Any) -> Any:
    return kind.dtype if isinstance(kind, Vector) else types.unliteral(kind)


def like(kinds: Sequence[Any], dtype: Any) -> Any:
    """Return a vector of `dtype` if any of `kinds` is a vector, and otherwise `dtype` itself."""
    counts = [kind.count for kind in kinds if isinstance(kind, Vector)]
    return Vector(dtype, counts[0]) if counts else dtype


def common_type(kinds: Sequence[Any]) -> Any:
    """Return the type in which these operands meet: scalars follow vectors, truths numbers."""
    for kind in kinds:
        if isinstance(kind, Vector) and kind.dtype != types.boolean:
            return kind
    all_truths = all(element_type(kind) == types.boolean for kind in kinds)
    return like(kinds, types.boolean if all_truths else types.float64)


def coerce(context: Any, builder: Any, value: Any, kind: Any, wanted: Any) -> Any:
    """Emit the broadcast or cast that turns a value into the `wanted` type."""
    if not isinstance(wanted, Vector):
        return context.cast(builder, value, kind, wanted)
    vector = context.get_value_type(wanted)
    if isinstance(kind, Vector):
        return value if kind == wanted else builder.uitofp(value, vector)
    scalar = context.cast(builder, value, kind, wanted.dtype)
    first = builder.insert_element(vector(ir.Undefined), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), wanted.count)(None))


def _overload(python_operator: Any, emit: Callable[..., Any], operands: Callable[..., Any]) -> None:
    """Define an operator for a vector with a vector or a scalar, in either order."""
    compares = python_operator in _COMPARISONS

    @type_callable(python_operator)
    def result_type(context: Any) -> Any:
        def typer(left: Any, right: Any) -> Any:
            if not (isinstance(left, Vector) or isinstance(right, Vector)):
                return None
            return like([left, right], types.boolean) if compares else operands([left, right])

        return typer

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = operands(signature.args)
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, kind.dtype, *(coerce(context, builder, *pair, kind) for pair in pairs))

    lower_builtin(python_operator, Vector, Vector)(lower)
    for scalar in (types.Number, types.Boolean):
        lower_builtin(python_operator, Vector, scalar)(lower)
        lower_builtin(python_operator, scalar, Vector)(lower)


def number_type(kinds: Sequence[Any]) -> Any:
    """Return `common_type`, with truths counted as 0 and 1."""
    return common_type([*kinds, types.float64])


def _instruction(for_floats: str, for_signed: str, for_unsigned: str = "") -> Callable[..., Any]:
    def emit(builder: Any, dtype: Any, left: Any, right: Any) -> Any:
        if isinstance(dtype, types.Float):
            return getattr(builder, for_floats)(left, right)
        unsigned = for_unsigned and not dtype.signed
        return getattr(builder, for_unsigned if unsigned else for_signed)(left, right)

    return emit


def _comparison(symbol: str) -> Callable[..., Any]:
    def emit(builder: Any, dtype: Any, left: Any, right: Any) -> Any:
        compare = builder.fcmp_unordered if symbol == "!=" else builder.fcmp_ordered
        return compare(symbol, left, right)

    return emit


_COMPARISONS = {
    operator.lt: "<",
    operator.le: "<=",
    operator.gt: ">",
    operator.ge: ">=",
    operator.eq: "==",
    operator.ne: "!=",
}

_overload(operator.add, _instruction("fadd", "add"), number_type)
_overload(operator.sub, _instruction("fsub", "sub"), number_type)
_overload(operator.mul, _instruction("fmul", "mul"), number_type)
_overload(operator.truediv, _instruction("fdiv", ""), number_type)
_overload(operator.lshift, _instruction("", "shl"), number_type)
_overload(operator.rshift, _instruction("", "ashr", "lshr"), number_type)
_overload(operator.and_, _instruction("", "and_"), common_type)
_overload(operator.or_, _instruction("", "or_"), common_type)
_overload(operator.xor, _instruction("", "xor"), common_type)
for _operator, _symbol in _COMPARISONS.items():
    _overload(_operator, _comparison(_symbol), number_type)
