"""Brian2's statements as straight-line Python on the engine's vectors."""

import ast
import functools
import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

from leakybayes.circuits.engines.brian.library import brian2
from leakybayes.circuits.engines.fast import functions
from leakybayes.circuits.engines.fast.collect import collected
from leakybayes.errors import UnsupportedError

RANDOM_FUNCTIONS = ("randn", "rand")


def refuse(owner: str, feature: str) -> UnsupportedError:
    return UnsupportedError(f'{owner!r}: the fast engine cannot run {feature}; use engine="brian2"')


def local(owner: str, name: str) -> str:
    """Return the kernel's name for a variable."""
    return f"{owner}__{name}"


class Translator(ast.NodeTransformer):
    """Translates the code of one `NeuronGroup`, and notes what that code needs."""

    def __init__(self, cells: Any, outside: Mapping[str, str]) -> None:
        """`outside` gives the kernel's name for each variable that the group does not hold."""
        self._cells, self._owner, self._outside = cells, cells.name, outside
        self._subexpressions = {
            name: cells.equations[name].expr.code for name in cells.equations.subexpr_names
        }
        self._varying: set[str] = set()
        self._temporaries: set[str] = set()
        self._inlined: dict[str, ast.expr] = {}
        self.read: set[str] = set()
        self.written: set[str] = set()
        #: The kernel's name for each random number that a cell draws in a step.
        self.draws: dict[str, list[str]] = {function: [] for function in RANDOM_FUNCTIONS}

    def expression(self, code: str) -> str:
        return ast.unparse(self.parsed(code))

    def statements(self, code: str, *, only_if: str = "", collect: bool = False) -> Iterator[str]:
        """Yield assignments. They take effect `only_if` that holds, or else unless refractory."""
        for line in filter(str.strip, re.split(r"[;\n]", re.sub("#.*", "", code))):
            name, operation, text, _ = brian2.parsing.statements.parse_statement(line.strip())
            value = self.parsed(text if operation == "=" else f"{name} {operation[:-1]} ({text})")
            if name in self._cells.equations.stochastic_variables:
                self._inlined[name] = value
                continue
            source = collected(value, self._varying) if collect else ast.unparse(value)
            yield self._assignment(name, source, only_if)

    def _assignment(self, name: str, source: str, only_if: str) -> str:
        target, variable = local(self._owner, name), self._cells.variables.get(name)
        if variable is None:
            self._temporaries.add(name)
            self._varying.add(target)
            return f"{target} = {source}"
        if variable.scalar:
            raise refuse(self._owner, f"a write to the shared variable {name}")
        if name in self._subexpressions or variable.constant:
            raise ValueError(f"{name} is a constant or a subexpression, and cannot be changed")
        self.read.add(name)
        self.written.add(name)
        if variable.is_integer:
            source = f"functions.int({source})"
        if not only_if and variable.conditional_write is not None:
            only_if = local(self._owner, "not_refractory")
        return (
            f"{target} = where({only_if}, {source}, {target})"
            if only_if
            else f"{target} = {source}"
        )

    def parsed(self, code: str) -> ast.expr:
        return self.visit(ast.parse(f"({code.strip()})", mode="eval").body)

    def visit_Name(self, node: ast.Name) -> ast.expr:
        name = node.id
        if name in self._inlined:
            return self._inlined[name]
        if name in self._subexpressions:
            return self.parsed(self._subexpressions[name])
        if name in self._temporaries:
            return ast.Name(local(self._owner, name))
        if name not in self._cells.variables:
            return _number(self._cells.resolve_all([name], {})[name].get_value())
        self.read.add(name)
        if name in ("t", "dt"):
            return ast.Name(name)
        if name not in {"i", "N", *self._cells.equations.names}:
            raise refuse(self._owner, f"the variable {name}")
        kernel_name = self._outside.get(name, local(self._owner, name))
        if not self._cells.variables[name].scalar:
            self._varying.add(kernel_name)
        return ast.Name(kernel_name)

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        return node if isinstance(node.value, bool) else _number(node.value)

    def visit_Call(self, node: ast.Call) -> ast.expr:
        name = ast.unparse(node.func)
        if name in self.draws:
            drawn = local(self._owner, f"_{name}{len(self.draws[name])}")
            self.draws[name].append(drawn)
            self._varying.add(drawn)
            return ast.Name(drawn)
        if name not in brian2.DEFAULT_FUNCTIONS or not hasattr(functions, name):
            raise refuse(self._owner, f"the function {name}()")
        return _call(name, *map(self.visit, node.args))

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.expr:
        operand = self.visit(node.operand)
        if isinstance(node.op, ast.Not):
            return ast.BinOp(operand, ast.BitXor(), ast.Constant(True))
        sign = -1 if isinstance(node.op, ast.USub) else 1
        return ast.BinOp(_number(sign), ast.Mult(), operand)

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        operation = ast.BitAnd() if isinstance(node.op, ast.And) else ast.BitOr()
        operands: list[ast.expr] = [self.visit(value) for value in node.values]
        return functools.reduce(lambda left, right: ast.BinOp(left, operation, right), operands)

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        left, right = self.visit(node.left), self.visit(node.right)
        match node.op, right:
            case ast.Pow(), ast.Constant(0.5):
                return _call("sqrt", left)
            case ast.Pow(), ast.Constant(float(times)) if times in (2, 3, 4):
                return functools.reduce(
                    lambda product, _: ast.BinOp(product, ast.Mult(), left),
                    range(1, int(times)),
                    left,
                )
            case ast.Pow(), _:
                return _call("power", left, right)
            case ast.Mod(), _:
                return _call("remainder", left, right)
            case ast.FloorDiv(), _:
                return _call("floor", ast.BinOp(left, ast.Div(), right))
        return ast.BinOp(left, node.op, right)


def _number(value: Any) -> ast.expr:
    return ast.Name("inf") if value == math.inf else ast.Constant(float(value))


def _call(function: str, *arguments: ast.expr) -> ast.expr:
    return ast.Call(ast.Attribute(ast.Name("functions"), function), list(arguments), [])
