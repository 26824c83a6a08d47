"""Models, tasks, priors and costs by name, and as plain data that can be stored."""

import importlib
import inspect
from collections.abc import Iterator, Set
from typing import Any, cast

import numpy as np

from leakybayes.errors import ParameterError
from leakybayes.parameters import Parameters, unknown_name

PACKAGES = ("leakybayes.tasks", "leakybayes.observers", "leakybayes.circuits")

#: Marks a stored class that is not built in, and so may share its name with one that is.
_OWN = "user_defined"


def built_in_classes(only: str | None = None) -> Iterator[type[Parameters]]:
    """Yield each task, prior, cost, observer and circuit, or import `only` the one of that name."""
    for package in map(importlib.import_module, PACKAGES):
        for name in package.__all__:
            found = getattr(package, name) if only in (None, name) else None
            is_class = isinstance(found, type) and issubclass(found, Parameters)
            if is_class and not inspect.isabstract(found):
                yield cast(type[Parameters], found)


def find_class(name: str, *, own: bool = False, fields: Set[str] = frozenset()) -> type[Parameters]:
    """Return the built-in class of this name or, with `own`, one that the program has defined.

    A name never causes other code to be imported, so names read from files are safe. Of several
    classes with the name, the last that has all of `fields` is taken.
    """
    defined = (c for c in _subclasses(Parameters) if c.__name__ == name and is_own(c) == own)
    if found := [*defined] or ([] if own else [*built_in_classes(name)]):
        return max(reversed(found), key=lambda kind: fields <= kind.model_fields.keys())
    known = [] if own else [known.__name__ for known in built_in_classes()]
    raise ParameterError(unknown_name("model or task", name, known))


def to_plain(value: Any) -> Any:
    """Turn parameters into JSON-ready data: ``{"type": "DBM", "alpha": 0.7, ...}``."""
    if type(value) in (float, int, str):
        return value
    if isinstance(value, Parameters):
        own = {_OWN: True} if is_own(type(value)) else {}
        return {"type": type(value).__name__, **own, **to_plain(_fields(value))}
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, list | tuple):
        return [to_plain(part) for part in value]
    if isinstance(value, dict):
        return {name: to_plain(part) for name, part in value.items()}
    if callable(value):
        return {"function": getattr(value, "__qualname__", type(value).__name__)}
    return value


def from_plain(value: Any) -> Any:
    """Rebuild what `to_plain` described."""
    if isinstance(value, list):
        return tuple(from_plain(part) for part in value)
    if not isinstance(value, dict):
        return value
    if value.keys() == {"function"}:
        raise ParameterError(f"the function {value['function']} is not stored in the result")
    parts = {name: from_plain(part) for name, part in value.items()}
    if "type" not in parts:
        return parts
    name, own = parts.pop("type"), parts.pop(_OWN, False)
    return find_class(name, own=own, fields=parts.keys())(**parts)


def names_own_code(plain: Any) -> bool:
    """Whether what `to_plain` described holds a function, or a class that is not built in."""
    if isinstance(plain, dict):
        return _OWN in plain or "function" in plain or any(map(names_own_code, plain.values()))
    return isinstance(plain, list) and any(map(names_own_code, plain))


def is_own(defined: type[Parameters]) -> bool:
    """Whether a class is the user's, and not built in."""
    return not defined.__module__.startswith("leakybayes.")


def _fields(value: Parameters) -> dict[str, Any]:
    return {name: getattr(value, name) for name in type(value).model_fields}


def _subclasses(base: type[Parameters]) -> Iterator[type[Parameters]]:
    for subclass in base.__subclasses__():
        yield subclass
        yield from _subclasses(subclass)
