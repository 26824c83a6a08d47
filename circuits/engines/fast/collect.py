"""Gather the shared factors of an expression, so that little is left to do for each cell.

``v + dt*(bias + e*(a + b) - v)/tau`` becomes one multiply-add for each of v, bias and e. The
compiler then lifts their coefficients out of the loop over cells.
"""

import ast
from collections.abc import Container, Set

from leakybayes.circuits.network import names_in

#: The coefficient of each factor that varies between cells. `_ONE` stands for no such factor.
Terms = dict[str, str]

_ONE = "1.0"


def collected(expression: ast.expr, varying: Container[str], changing: Set[str]) -> str:
    """Return source for the same value, given the names that differ between cells.

    Terms with a `changing` name are added last, so that copies of a network can share the rest.
    """
    terms = _terms(expression, varying).items()
    ordered = sorted(terms, key=lambda term: not changing.isdisjoint(names_in(*term)))
    return _source(dict(ordered))


def without_factor(node: ast.expr, name: str) -> ast.expr | None:
    """Return the rest of a product that has this name as a factor, or None if it has not."""
    if isinstance(node, ast.Name) and node.id == name:
        return ast.Constant(1.0)
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult | ast.Div):
        if left := without_factor(node.left, name):
            return ast.BinOp(left, node.op, node.right)
        if isinstance(node.op, ast.Mult) and (right := without_factor(node.right, name)):
            return ast.BinOp(node.left, node.op, right)
    return None


def _terms(node: ast.expr, varying: Container[str]) -> Terms:
    whole = f"({ast.unparse(node)})"
    if not any(isinstance(part, ast.Name) and part.id in varying for part in ast.walk(node)):
        return {_ONE: whole}
    if not isinstance(node, ast.BinOp):
        return {whole: _ONE}
    left, right = _terms(node.left, varying), _terms(node.right, varying)
    match node.op:
        case ast.Add():
            return _sum(left, right)
        case ast.Sub():
            return _sum(left, _scaled(right, "-1.0"))
        case ast.Mult() if left.keys() == {_ONE}:
            return _scaled(right, left[_ONE])
        case ast.Mult() if right.keys() == {_ONE}:
            return _scaled(left, right[_ONE])
        case ast.Div() if right.keys() == {_ONE}:
            return _scaled(left, f"(1.0 / {right[_ONE]})")
        case ast.Mult():
            return {f"({_source(left)} * {_source(right)})": _ONE}
    return {whole: _ONE}


def _sum(left: Terms, right: Terms) -> Terms:
    both = {factor: f"({left[factor]} + {right[factor]})" for factor in left if factor in right}
    return left | right | both


def _scaled(terms: Terms, scale: str) -> Terms:
    return {factor: _product(coefficient, scale) for factor, coefficient in terms.items()}


def _product(left: str, right: str) -> str:
    return right if left == _ONE else left if right == _ONE else f"({left} * {right})"


def _source(terms: Terms) -> str:
    (factor, coefficient), *others = sorted(terms.items(), key=lambda term: term[0] != _ONE)
    source = _product(coefficient, factor)
    for factor, coefficient in others:
        source = f"fma({coefficient}, {factor}, {source})"
    return source
