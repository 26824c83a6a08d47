"""Compiled kernels, kept on disk by the structure of the network."""

import functools
import hashlib
import sys
import threading
from collections.abc import Callable, Hashable
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from leakybayes.circuits.inputs import TimeCourse
from leakybayes.circuits.network import Network, Values
from leakybayes.files import cache_folder, write_text
from leakybayes.provenance import versions

_LAST_LINE = "# The end."

_loaded: dict[Hashable, ModuleType] = {}
_loading = threading.RLock()


def kernel_for(network: Network) -> ModuleType:
    """Return the compiled module that runs every network of this structure."""

    def write() -> str:
        # Only a new structure needs Brian2, which takes a second to import.
        from leakybayes.circuits.engines.fast.source import kernel_source

        return kernel_source(network)

    return cached_module(structure(network), write)


def cached_module(key: Hashable, write: Callable[[], str]) -> ModuleType:
    """Return the generated module with this key, writing its source if no whole copy is kept."""
    with _loading:
        if key not in _loaded:
            _loaded[key] = _load(key, write)
    return _loaded[key]


def structure(network: Network) -> Hashable:
    """Return all that shapes the kernel. Values, sizes and time constants do not."""
    groups = [
        (
            *(g.name, g.size == 1, g.equations, g.threshold, g.reset, g.each_step, g.method),
            g.single_precision,
            g.refractory if isinstance(g.refractory, str) else None,
            *(drive.statement("1") for drive in g.poisson),
            *_kinds(g.values),
        )
        for g in network.groups
    ]
    signals = [(s.name, s.source, s.activity, s.delay > 0) for s in network.signals]
    projections = [
        (
            *(p.name, p.source, p.target, p.activity, p.plasticity, p.on_pre, p.on_post, p.method),
            p.layout,
            p.sums_last,
            *_kinds({**p.values, "w": p.w}),
        )
        for p in network.projections
    ]
    return (
        tuple(groups),
        tuple(signals),
        tuple(projections),
        tuple(network.inputs),
        network.response,
    )


def _kinds(values: Values) -> list[tuple[Any, ...]]:
    kinds = []
    for name, value in sorted(values.items()):
        numbers = value.samples if isinstance(value, TimeCourse) else value
        kinds.append((name, numbers is value, np.ndim(numbers), str(getattr(numbers, "dim", ""))))
    return kinds


def is_kept(key: Hashable) -> bool:
    """Say whether the module with this key has been written before."""
    return _path(key).exists()


def _path(key: Hashable) -> Path:
    digest = hashlib.sha256(repr((key, _engine_version())).encode()).hexdigest()
    return cache_folder() / f"leakybayes_kernel_{digest[:24]}.py"


def _load(key: Hashable, write: Callable[[], str]) -> ModuleType:
    path = _path(key)
    if not path.exists() or not path.read_bytes().rstrip().endswith(_LAST_LINE.encode()):
        write_text(f"{write()}\n{_LAST_LINE}\n", path)
    module = sys.modules[path.stem] = ModuleType(path.stem)
    module.__file__ = str(path)
    exec(compile(path.read_bytes(), path, "exec"), module.__dict__)
    return module


@functools.cache
def _engine_version() -> tuple[str, ...]:
    engines = Path(__file__).parents[1]
    sources = sorted([*engines.rglob("*.py"), *engines.parent.glob("*.py")])
    own = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
    return own, versions()["brian2"], versions()["numba"]
