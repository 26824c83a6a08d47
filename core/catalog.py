"""Models, tasks, priors and costs by name, and as plain data that can be stored."""

import importlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from leakybayes.errors import ParameterError
from leakybayes.parameters import Parameters, unknown_name

PACKAGES = ("leakybayes.tasks", "leakybayes.observers", "leakybayes.circuits")


def find_class(name: str) -> type[Parameters]:
    """Return the built-in class of this name, or one that the running program has defined.

    A name never causes other code to be imported, so names read from files are safe.
    """
    packages = [importlib.import_module(package) for package in PACKAGES]
    for package in packages:
        found = getattr(package, name) if name in package.__all__ else None
        if isinstance(found, type) and issubclass(found, Parameters):
            return found
    for defined in reversed(list(_subclasses(Parameters))):
        if defined.__name__ == name:
            return defined
    public = [known for package in packages for known in package.__all__ if known[0].isupper()]
    raise ParameterError(unknown_name("model or task", name, public))


def to_plain(value: Any) -> Any:
    """Turn parameters into JSON-ready data: ``{"type": "DBM", "alpha": 0.7, ...}``."""
    if isinstance(value, Parameters):
        return {"type": type(value).__name__} | {name: to_plain(part) for name, part in value}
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
    return find_class(parts.pop("type"))(**parts) if "type" in parts else parts


def _subclasses(base: type[Parameters]) -> Iterator[type[Parameters]]:
    for subclass in base.__subclasses__():
        yield subclass
        yield from _subclasses(subclass)
