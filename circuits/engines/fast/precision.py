"""Single precision for the cells of a group that asks for it.

What is the same for all cells, such as a sum of signals, is worked out in double precision and then
rounded. Variables enter and leave each statement as doubles; the compiler drops the round trips.
"""

import ast
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic

from leakybayes.circuits.engines.fast.primitives import typed
from leakybayes.circuits.engines.fast.vectors import Vector, element_type, like


def _converted(given: Any, dtype: Any) -> Any:
    """Return the signature and code that give floats this type, and leave truths as they are."""
    kind = like([given], types.boolean if element_type(given) == types.boolean else dtype)
    if kind == given or not isinstance(given, Vector):
        return typed(kind, (given,), [kind], lambda context, builder, value: value)

    def emit(context: Any, builder: Any, value: Any) -> Any:
        convert = builder.fptrunc if dtype == types.float32 else builder.fpext
        return convert(value, context.get_value_type(kind))

    return typed(kind, (given,), [given], emit)


single = intrinsic(lambda typing, values: _converted(values, types.float32))
double = intrinsic(lambda typing, values: _converted(values, types.float64))


@intrinsic
def fma(typing: Any, factor: Any, other_factor: Any, addend: Any) -> Any:
    """``factor * other_factor + addend`` in single precision, for scalars as for vectors."""
    given = (factor, other_factor, addend)
    kind = like(given, types.float32)
    symbol = f"llvm.fmuladd.v{kind.count}f32" if isinstance(kind, Vector) else "llvm.fmuladd.f32"

    def emit(context: Any, builder: Any, *values: Any) -> Any:
        function_type = ir.FunctionType(values[0].type, [value.type for value in values])
        return builder.call(get_or_insert_function(builder.module, function_type, symbol), values)

    return typed(kind, given, [kind] * 3, emit)


@intrinsic
def singles(typing: Any, start: Any) -> Any:
    """An array of doubles, as one of twice as many singles."""
    kind = types.CPointer(types.float32)

    def emit(context: Any, builder: Any, address: Any) -> Any:
        return builder.bitcast(address, context.get_value_type(kind))

    return typed(kind, (start,), [start], emit)


def in_single_precision(lines: Iterable[str], owner: str, shared: Collection[str]) -> Iterator[str]:
    """Rewrite a group's statements, given which of its own variables all its cells share."""
    timing = {f"{owner}__{name}" for name in ("not_refractory", "lastspike", "spikes")}
    common = {f"{owner}__{name}" for name in shared}

    def differs(node: ast.AST) -> bool:
        names = {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}
        return any(name.startswith(f"{owner}__") for name in names - common)

    def rounded(node: ast.expr) -> ast.expr:
        match node:
            case _ if not differs(node):
                pass
            case ast.Call(ast.Name("fma"), arguments):
                return _call("fma", *map(rounded, arguments))
            case ast.Call(ast.Name("where") | ast.Attribute(attr="clip"), arguments):
                node = ast.Call(node.func, list(map(rounded, arguments)), [])
            case ast.Call(function, arguments):
                node = ast.Call(function, [_call("double", rounded(a)) for a in arguments], [])
            case ast.BinOp(left, operation, right):
                node = ast.BinOp(rounded(left), operation, rounded(right))
            case ast.Compare(left, operations, others):
                return ast.Compare(rounded(left), operations, list(map(rounded, others)))
        return _call("single", node)

    for line in lines:
        target, _, source = line.partition(" = ")
        if target not in timing:
            value = _call("double", rounded(ast.parse(source, mode="eval").body))
            line = f"{target} = {ast.unparse(value)}"
        yield line


def _call(function: str, *arguments: ast.expr) -> ast.expr:
    return ast.Call(ast.Attribute(ast.Name("precision"), function), list(arguments), [])
