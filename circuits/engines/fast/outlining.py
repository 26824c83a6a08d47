"""Compiling a loop over cells once, when several groups have the same one.

Numba's time grows faster than a function's length, and a network with a pool for each of many
categories is mostly copies of one loop. LLVM puts the copies back, which costs it far less.
"""

import ast
import copy
from collections import Counter
from collections.abc import Iterable

#: Fewer copies than this are left where they are.
LEAST_COPIES = 3

_DECORATOR = (
    "@njit(error_model='numpy', forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)"
)
# Every part of a kernel sets these before it reads them.
_SCRATCH = {"at", "block", "live"}


def outlined(source: str) -> str:
    """Return a kernel's module, with each much-repeated loop over blocks made a function."""
    module = ast.parse(source)
    kernel = module.body[-1]
    assert isinstance(kernel, ast.FunctionDef)
    own = {name.arg for name in kernel.args.args} | set(_names(kernel, ast.Store))
    steps = [part for part in kernel.body if isinstance(part, ast.While)]
    bodies = [kernel.body, *(part.body for part in steps)]
    places = [(body, index, part) for body in bodies for index, part in enumerate(body)]
    loops = [(body, i, _Loop(part, own)) for body, i, part in places if _is_over_blocks(part)]
    others = [part for _, _, part in places if part not in steps and not _is_over_blocks(part)]
    needed = {name for part in others for name in _names(part, ast.Load)}
    needed |= {name for _, _, loop in loops for name in loop.arguments}
    loops = [(body, index, loop) for body, index, loop in loops if not loop.dropped & needed]
    copies = Counter(loop.text for _, _, loop in loops)
    shared = [text for text, count in copies.items() if count >= LEAST_COPIES]
    if not shared:
        return source
    for body, index, loop in loops:
        if loop.text in shared:
            call = f"loop{shared.index(loop.text)}({', '.join(loop.arguments)})"
            call = f"{_tuple(loop.results)} = {call}" if loop.results else call
            body[index] = ast.parse(call).body[0]
    functions = (f"{_DECORATOR}\ndef loop{number}{text}" for number, text in enumerate(shared))
    module.body[-1:-1] = ast.parse("\n".join(["from numba import njit", *functions])).body
    return ast.unparse(module) + "\n"


class _Loop:
    """A loop as a function, whose `text` numbers the kernel's `own` variables."""

    def __init__(self, loop: ast.stmt, own: set[str]) -> None:
        assert isinstance(loop, ast.For)
        taken, written = dict.fromkeys(_names(loop.iter, ast.Load)), {"block"}
        for statement in loop.body:
            taken |= dict.fromkeys(n for n in _names(statement, ast.Load) if n not in written)
            written |= set(_names(statement, ast.Store))
        self.arguments = [name for name in taken if name in own]
        #: What it carries from block to block, and what else it sets but does not give back.
        self.results = [name for name in self.arguments if name in written - _SCRATCH]
        self.dropped = written - {*self.results, *_SCRATCH}

        numbered = {name: f"v{number}" for number, name in enumerate(self.arguments)}
        head = f"({', '.join(numbered.values())}):"
        loop = copy.deepcopy(loop)
        for node in ast.walk(loop):
            if isinstance(node, ast.Name) and node.id in own:
                node.id = numbered.setdefault(node.id, f"v{len(numbered)}")
        end = [f"return {_tuple(numbered[name] for name in self.results)}"] if self.results else []
        self.text = "\n    ".join([head, *ast.unparse(loop).splitlines(), *end])


def _is_over_blocks(part: ast.stmt) -> bool:
    """Whether it is a loop over blocks with no branch in it."""
    if not isinstance(part, ast.For) or ast.unparse(part.target) != "block":
        return False
    return all(isinstance(statement, ast.Assign | ast.Expr) for statement in part.body)


def _names(tree: ast.AST, use: type[ast.expr_context]) -> list[str]:
    return [n.id for n in ast.walk(tree) if isinstance(n, ast.Name) and isinstance(n.ctx, use)]


def _tuple(names: Iterable[str]) -> str:
    return f"({''.join(f'{name}, ' for name in names)})"
