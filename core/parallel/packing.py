"""Sending work to other processes, with the user's own code as it is here and now.

A worker that imported the user's modules would miss ``cfg.SKIP = 90``, and see edits that this
process has not loaded. So they travel by value.
"""

import contextlib
import ctypes
import functools
import io
import pickle
import pkgutil
import sys
import threading
import types
import weakref
from collections.abc import Callable, Collection, Iterator
from pathlib import PurePath
from typing import Any, NamedTuple

import cloudpickle

from leakybayes.errors import ParameterError

_CACHED = type(functools.cache(abs))
_LOCKS = {type(threading.Lock()): threading.Lock, type(threading.RLock()): threading.RLock}
_REFUSALS = (TypeError, ValueError, NotImplementedError, pickle.PicklingError)
_INSTALLED = {"site-packages", "dist-packages"}


class Packed(NamedTuple):
    """A pickle, and the user's classes that it holds by value."""

    content: bytes
    classes: list[type]


def pack(work: Any) -> Packed:
    """Pickle `work`. A module's variable that cannot be, such as a database, is imported afresh."""
    own = own_modules()
    with contextlib.suppress(*_REFUSALS):
        return _pack(work, own, {})
    try:
        return _pack(work, own, dict(_unpicklable(own)))
    except _REFUSALS as error:
        raise ParameterError(
            f"cannot send your code to other processes: {error}. Give that object a variable of "
            "its own at the top of a module that you import, or use one worker"
        ) from error


def unpack(content: bytes) -> tuple[Any, list[type]]:
    """Return the work, and this process's copies of the user's classes."""
    unpickler = _Unpickler(content, pkgutil.resolve_name)
    work = unpickler.load()
    while isinstance(more := unpickler.load(), dict):
        sys.modules.update(more)
    return work, more


def pack_result(result: Any, classes: list[type]) -> bytes:
    """Send the user's classes back by number: copies would overwrite the originals' methods."""
    file, numbers = io.BytesIO(), {id(known): k for k, known in enumerate(classes)}
    pickler = _Pickler(file, {})
    if numbers:
        pickler.persistent_id = lambda value: numbers.get(id(value))
    pickler.dump(result)
    return file.getvalue()


def unpack_result(content: bytes, classes: list[type]) -> Any:
    return _Unpickler(content, classes.__getitem__).load()


def _pack(work: Any, own: dict[str, types.ModuleType], by_name: dict[int, str]) -> Packed:
    file = io.BytesIO()
    pickler, left = _Pickler(file, own), dict(own)
    if by_name:
        pickler.persistent_id = lambda value: by_name.get(id(value))
    with contextlib.ExitStack() as stack:
        for name in own.keys() - cloudpickle.list_registry_pickle_by_value():
            if own[name].__name__ == name:
                cloudpickle.register_pickle_by_value(own[name])
                stack.callback(cloudpickle.unregister_pickle_by_value, own[name])
        pickler.dump(work)
        # Then come the modules that a function may import when it is called.
        while names := [name for name in left if name.partition(".")[0] in pickler.names]:
            pickler.dump({name: left.pop(name) for name in names})
        pickler.dump(classes := list(pickler.classes))
    return Packed(file.getvalue(), classes)


class _Pickler(cloudpickle.Pickler):
    def __init__(self, file: io.BytesIO, own: dict[str, types.ModuleType]) -> None:
        super().__init__(file)
        self.own = own
        self.names: set[str] = set()
        self.classes: list[type] = []

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, types.CodeType):
            self.names.update(name.partition(".")[0] for name in value.co_names)
        elif isinstance(value, types.ModuleType) and value.__name__ in self.own:
            # Filled after it is made, since modules may import each other.
            left_out = ("__builtins__", "__loader__", "__spec__")
            state = {name: part for name, part in vars(value).items() if name not in left_out}
            return _new_module, (value.__name__,), state, None, None, _fill_module
        elif isinstance(value, type) and value.__module__ in {*self.own, "__main__"}:
            self.classes.append(value)
        elif isinstance(value, _CACHED) and value.__module__ in self.own:
            return _cached, (value.__wrapped__, value.cache_parameters())
        elif type(value) in _LOCKS:  # As in functools.cached_property.
            return _LOCKS[type(value)], ()
        elif isinstance(value, weakref.WeakKeyDictionary):  # As in functools.singledispatch.
            return weakref.WeakKeyDictionary, (), None, None, iter(list(value.items()))
        elif isinstance(value, ctypes.CDLL):
            raise TypeError("a C library pickles, but does not load again")
        return super().reducer_override(value)


class _Unpickler(pickle.Unpickler):
    def __init__(self, content: bytes, find: Callable[[Any], Any]) -> None:
        super().__init__(io.BytesIO(content))
        self.find = find

    def persistent_load(self, pid: Any) -> Any:
        return self.find(pid)


def _new_module(name: str) -> types.ModuleType:
    return types.ModuleType(name)


def _fill_module(module: types.ModuleType, state: dict[str, Any]) -> None:
    vars(module).update(state)


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


def _unpicklable(own: dict[str, types.ModuleType]) -> Iterator[tuple[int, str]]:
    """Name the variables that cannot be pickled, but for those that may hold settings too."""
    for module, names in own.items():
        for name, value in list(vars(names).items()):
            settings = isinstance(value, Collection | types.SimpleNamespace)
            if not (settings or type(value).__module__ in own or name.startswith("__")):
                try:
                    _Pickler(io.BytesIO(), {}).dump(value)
                except Exception:
                    yield id(value), f"{module}:{name}"


def own_modules() -> dict[str, types.ModuleType]:
    """Return the Python files in use that are not Python's, an installed library's or ours."""
    others = {*sys.stdlib_module_names, "leakybayes", "__main__", "__mp_main__"}
    return {
        name: module
        for name, module in list(sys.modules.items())
        if name.partition(".")[0] not in others
        and _is_own_file(getattr(module, "__dict__", {}).get("__file__"))
    }


@functools.cache
def _is_own_file(file: object) -> bool:
    if not isinstance(file, str) or file.startswith(str(PurePath(pickle.__file__).parent)):
        return False
    return file.endswith(".py") and not _INSTALLED & set(PurePath(file).parts)
