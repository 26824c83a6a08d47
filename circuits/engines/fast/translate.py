"""Brian2's statements as straight-line Python on the engine's vectors."""

import ast
import functools
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from leakybayes.circuits.engines.brian.library import brian2
from leakybayes.circuits.engines.fast import functions
from leakybayes.circuits.engines.fast.collect import collected
from leakybayes.circuits.network import SIGNALS, names_in
from leakybayes.errors import UnsupportedError

RANDOM_FUNCTIONS = ("randn", "rand")


@dataclass
class Body:
    """Statements on local variables, and the variables that must be kept between steps."""

    #: The statements, by the part of a step in which they run.
    stages: dict[str, list[str]]
    per_cell: list[str]
    shared: list[str]
    truths: set[str]
    read: set[str]
    written: set[str]
    draws: dict[str, list[str]]
    #: The signals whose term is the weight of one spike, to be summed over the cells that fired.
    per_spike: set[str] = field(default_factory=set)
    #: Those of them for which every spike has one constant weight, so that a count will do.
    counted: dict[str, str] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    integers: set[str] = field(default_factory=set)

    @property
    def lines(self) -> list[str]:
        return [line for stage in self.stages.values() for line in stage]


def refuse(owner: str, feature: str) -> UnsupportedError:
    return UnsupportedError(f'{owner!r}: the fast engine cannot run {feature}; use engine="brian2"')


def local(owner: str, name: str) -> str:
    """Return the kernel's name for a variable."""
    return f"{owner}__{name}"


def checked(cells: Any, code: str) -> str:
    """Return statements after Brian2 has checked their names and units."""
    _, known, unknown = brian2.codegen.translation.analyse_identifiers(code, cells.variables)
    brian2.equations.unitcheck.check_units_statements(code, cells.resolve_all(known | unknown, {}))
    return code


class Translator(ast.NodeTransformer):
    """Translates the code of one `NeuronGroup`, and notes what that code needs."""

    def __init__(self, cells: Any, outside: Mapping[str, str]) -> None:
        """`outside` gives the kernel's name for each variable that the group does not hold."""
        self._cells, self._owner, self._outside = cells, cells.name, outside
        self._subexpressions = {
            name: variable.expr
            for name, variable in cells.variables.items()
            if isinstance(variable, brian2.core.variables.Subexpression)
        }
        self._varying: set[str] = set()
        self._changing = {
            *outside.values(),
            *(local(cells.name, name) for name in cells.equations.diff_eq_names),
        }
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
            varying, changing = self._varying, self._changing
            source = collected(value, varying, changing) if collect else ast.unparse(value)
            yield self._assignment(name, source, only_if)

    def _assignment(self, name: str, source: str, only_if: str) -> str:
        variable = self._cells.variables.get(name)
        if variable is None:
            self._temporaries.add(name)
            self._varying.add(local(self._owner, name))
            return f"{local(self._owner, name)} = {source}"
        if variable.scalar:
            raise refuse(self._owner, f"a write to the shared variable {name}")
        if name in self._subexpressions or variable.constant:
            raise ValueError(f"{name} is a constant or a subexpression, and cannot be changed")
        target = self._variable(name)
        self.read.add(name)
        self.written.add(name)
        if variable.is_integer:
            source = f"functions.whole(functions.int({source}))"
        if not only_if and variable.conditional_write is not None:
            only_if = self._awake(name)
        return (
            f"{target} = where({only_if}, {source}, {target})"
            if only_if
            else f"{target} = {source}"
        )

    def _awake(self, name: str) -> str:
        """Return the condition that the cell with this variable is not refractory."""
        return local(self._owner, "not_refractory")

    def _variable(self, name: str) -> str:
        """Return the kernel's code for a variable."""
        if name not in {"i", "N", *self._cells.equations.names}:
            raise refuse(self._owner, f"the variable {name}")
        kernel_name = self._outside.get(name, local(self._owner, name))
        if not self._cells.variables[name].scalar:
            self._varying.add(kernel_name)
        return kernel_name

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
        if (clock := self._cells.variables[name].name) in ("t", "dt"):
            self.read.add(clock)
            return ast.Name(clock)
        self.read.add(name)
        return ast.Name(self._variable(name))

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        return node if isinstance(node.value, bool) else _number(node.value)

    def visit_Call(self, node: ast.Call) -> ast.expr:
        name = ast.unparse(node.func)
        if name in self.draws:
            drawn = local(self._owner, f"_{name}{len(self.draws[name])}")
            self.draws[name].append(drawn)
            self._varying.add(drawn)
            return ast.Name(drawn)
        if name in self._cells.namespace:
            table = ast.Name(f"onward(memory, {local(SIGNALS, f'_course_{name}')})")
            time, cell, *_ = *map(self.visit, node.args), _number(0)
            return _call("look_up", table, time, cell)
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
        # Brian2 does the arithmetic of integer variables in 32 bits.
        wraps = self._is_integer(node) and bool(names_in(ast.unparse(node)) - {"i", "j", "N"})
        return _call("whole", self._arithmetic(node)) if wraps else self._arithmetic(node)

    def _is_integer(self, node: ast.expr) -> bool:
        match node:
            case ast.Name(name):
                return name in self._cells.variables and self._cells.variables[name].is_integer
            case ast.BinOp(left, operation, right) if not isinstance(operation, ast.Div):
                return self._is_integer(left) and self._is_integer(right)
        return isinstance(node, ast.Constant) and isinstance(node.value, int)

    def _arithmetic(self, node: ast.BinOp) -> ast.expr:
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
                return _call("floor_divide", left, right)
        return ast.BinOp(left, node.op, right)


def _number(value: Any) -> ast.expr:
    return ast.Name("inf") if value == math.inf else ast.Constant(float(value))


def _call(function: str, *arguments: ast.expr) -> ast.expr:
    return ast.Call(ast.Attribute(ast.Name("functions"), function), list(arguments), [])
