"""Taking out of a cell's statements the work that is the same in every copy."""

import ast
from collections.abc import Set


def names_of(node: ast.AST) -> set[str]:
    """Return the identifiers in an expression."""
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}


class Hoister(ast.NodeTransformer):
    """Replaces each largest number that differs between cells, but not between copies, by a name.

    `common` names what is so from the start, and `by_copy` all that may differ between copies.
    """

    def __init__(self, prefix: str, common: Set[str], by_copy: Set[str], truths: Set[str]) -> None:
        self._prefix, self._common, self._by_copy, self._truths = prefix, common, by_copy, truths
        #: The name of each expression that was taken out.
        self.hoisted: dict[str, str] = {}

    def line(self, line: str) -> str:
        target, _, source = line.partition(" = ")
        return f"{target} = {ast.unparse(self.visit(ast.parse(source, mode='eval').body))}"

    def visit(self, node: ast.AST) -> ast.AST:
        names = names_of(node)
        shared = names & self._common and not names & self._by_copy
        if shared and not isinstance(node, ast.Name) and not self._is_truth(node):
            source = ast.unparse(node)
            return ast.Name(self.hoisted.setdefault(source, f"{self._prefix}{len(self.hoisted)}"))
        return self.generic_visit(node)

    def _is_truth(self, node: ast.AST) -> bool:
        match node:
            case ast.Compare() | ast.BinOp(op=ast.BitAnd() | ast.BitOr() | ast.BitXor()):
                return True
            case ast.Name(name):
                return name in self._truths
            case ast.Call(ast.Attribute(attr="single" | "double"), [inner]):
                return self._is_truth(inner)
        return False


def necessary_part(condition: str, state: Set[str]) -> str:
    """Return a condition that this one implies: those of its and-ed parts that read `state`."""

    def parts(node: ast.expr) -> list[ast.expr]:
        match node:
            case ast.Call(ast.Attribute(attr="single" | "double"), [inner]):
                return parts(inner)
            case ast.BinOp(left, ast.BitAnd(), right):
                return parts(left) + parts(right)
        return [node]

    found = parts(ast.parse(condition, mode="eval").body)
    kept = [part for part in found if names_of(part) & state]
    return " & ".join(f"({ast.unparse(part)})" for part in kept or found)
