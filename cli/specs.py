"""Models, tasks and values written as in Python. The text is parsed, never evaluated."""

import ast
import hashlib
import importlib.util
import re
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

from leakybayes.catalog import find_class
from leakybayes.errors import ParameterError
from leakybayes.model import Model
from leakybayes.parameters import Parameters, unknown_name
from leakybayes.tasks.task import Task

Kind = TypeVar("Kind", bound=Parameters)

_IN_FILE = re.compile(r"([^(]+?\.py):(.+)", re.DOTALL)


def parse_model(text: str, changes: Iterable[str] | Mapping[str, Any] | None = None) -> Model:
    """Build a model from ``DBM``, ``DBM(alpha=0.8)`` or ``my_file.py:MyModel(alpha=0.8)``.

    `changes` are ``name=value`` pairs, applied as if they stood in the brackets.

    >>> parse_model("EXP(alpha=0.8)", ["gains=optimal"]).gains
    'optimal'
    """
    given = changes if isinstance(changes, Mapping) else parse_pairs(changes)
    values = {name: parse_value(value) for name, value in given.items()}
    return _parse(text, Model, values)  # type: ignore[type-abstract]


def parse_task(text: str) -> Task:
    """Build a task, written like a model."""
    return _parse(text, Task, {})  # type: ignore[type-abstract]


def parse_value(value: Any) -> Any:
    """Read a number, tuple, list or ``Uniform(500, 1700)``. A bare word is text.

    What is not text, such as a number from a TOML file, is a value already.
    """
    if isinstance(value, list):
        return tuple(map(parse_value, value))
    return _value(_expression(value), {}) if isinstance(value, str) else value


def parse_pairs(pairs: Iterable[str] | None) -> dict[str, str]:
    """Split ``name=text`` pairs."""
    found: dict[str, str] = {}
    for pair in pairs or ():
        name, equals, text = (part.strip() for part in pair.partition("="))
        if not (name and equals):
            raise ParameterError(f"expected name=value, found {pair!r}")
        if name in found:
            raise ParameterError(f"{name!r} is given twice")
        found[name] = text
    return found


def load_file(path: Path) -> ModuleType:
    """Run a user's Python file once, under a name that shadows no other module."""
    import cloudpickle

    name = "user_" + hashlib.sha256(path.read_bytes()).hexdigest()[:16]
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path)
        if spec is None or spec.loader is None:
            raise ParameterError(f"{path} is not a Python file")
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        sys.path.append(str(path.resolve().parent))  # For its imports of the files beside it.
        spec.loader.exec_module(module)
        cloudpickle.register_pickle_by_value(module)  # Workers cannot import it by this name.
    return sys.modules[name]


def _parse(text: str, kind: type[Kind], changes: Mapping[str, Any]) -> Kind:
    in_file = _IN_FILE.fullmatch(text.strip())
    node = _expression(in_file[2] if in_file else text)
    own = vars(load_file(Path(in_file[1]))) if in_file else {}
    name = ast.unparse(node.func if isinstance(node, ast.Call) else node)
    if in_file and name not in own:
        defined = [known for known in own if not known.startswith("_")]
        raise ParameterError(f"{in_file[1]}: {unknown_name('name', name, defined)}")
    direct = {name: value for name, value in changes.items() if "." not in name}
    built = _build(node, own, direct)
    if not isinstance(built, kind):
        raise ParameterError(f"{type(built).__name__} is not a {kind.__name__.lower()}")
    return built.replace(**{name: changes[name] for name in changes if name not in direct})


def _expression(text: str) -> ast.expr:
    try:
        return ast.parse(text.strip(), mode="eval").body
    except (SyntaxError, ValueError) as error:
        raise ParameterError(f"cannot read {text!r:.200}: {error.args[0]}") from None


def _build(node: ast.expr, own: Mapping[str, Any], changes: Mapping[str, Any]) -> Parameters:
    """Build ``Name`` or ``Name(...)``, where `own` holds what the user's file defines."""
    call = node if isinstance(node, ast.Call) else ast.Call(node, [], [])
    name = re.sub(r"^(lb\.)?(tasks|observers|circuits)\.", "", ast.unparse(call.func))
    if not name.isidentifier():
        raise ParameterError(
            f"expected Name(parameter=value) or my_file.py:Name(parameter=value), found {name!r}"
        )
    values = [_value(argument, own) for argument in call.args]
    named = {str(keyword.arg): _value(keyword.value, own) for keyword in call.keywords}
    if len(named) < len(call.keywords):
        raise ParameterError(f"{name}: a parameter is given twice")
    found = own.get(name)
    if isinstance(found, Parameters) and not values:
        return found.replace(**named | dict(changes))
    is_own_class = isinstance(found, type) and issubclass(found, Parameters)
    cls: Any = found if is_own_class else find_class(name)
    if cls.__abstractmethods__:
        raise ParameterError(f"{name} is only a base class; `leakybayes models` lists the choices")
    return cls(*values, **named | dict(changes))


def _value(node: ast.expr, own: Mapping[str, Any]) -> Any:
    match node:
        case ast.Call():
            return _build(node, own, {})
        case ast.Name(id=word):
            return own.get(word, word) if callable(own.get(word)) else word
        case ast.Tuple(elts=parts) | ast.List(elts=parts):
            return tuple(_value(part, own) for part in parts)
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        raise ParameterError(f"{ast.unparse(node)!r} is not a plain value") from None
