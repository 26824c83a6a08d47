"""Compiled kernels, kept on disk by the structure of the network."""

import functools
import hashlib
import importlib.util
import sys
import threading
from collections.abc import Hashable
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from leakybayes.circuits.network import Network, Values
from leakybayes.files import cache_folder, write_text
from leakybayes.provenance import versions

_loaded: dict[Hashable, ModuleType] = {}
_loading = threading.Lock()


def kernel_for(network: Network) -> ModuleType:
    """Return the compiled module that runs every network of this structure."""
    key = structure(network)
    with _loading:
        if key not in _loaded:
            _loaded[key] = _load(network, key)
    return _loaded[key]


def structure(network: Network) -> Hashable:
    """Return all that shapes the kernel. Values, sizes and time constants do not."""
    groups = [
        (
            g.name,
            g.size == 1,
            g.equations,
            g.threshold,
            g.reset,
            g.each_step,
            g.method,
            *_kinds(g.values),
        )
        for g in network.groups
    ]
    signals = [(s.name, s.source, s.activity) for s in network.signals]
    projections = [
        (p.name, p.source, p.target, p.dense, p.activity, p.plasticity, *_kinds(p.values))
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
    return [(name, np.ndim(v), str(getattr(v, "dim", ""))) for name, v in sorted(values.items())]


def _load(network: Network, key: Hashable) -> ModuleType:
    digest = hashlib.sha256(repr((key, _engine_version())).encode()).hexdigest()
    path = cache_folder() / f"leakybayes_kernel_{digest[:24]}.py"
    if not path.exists():
        # Only a new structure needs Brian2, which takes a second to import.
        from leakybayes.circuits.engines.fast.source import kernel_source

        write_text(kernel_source(network), path)
    spec = importlib.util.spec_from_file_location(path.stem, path)
    assert spec is not None and spec.loader is not None  # noqa: PT018
    module = sys.modules[path.stem] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@functools.cache
def _engine_version() -> tuple[str, ...]:
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    own = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
    return own, versions()["brian2"], versions()["numba"]
