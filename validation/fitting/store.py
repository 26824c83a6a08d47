"""Finished subjects on disk, so that an interrupted fit goes on where it stopped.

A subject's file is named by a hash of its trials and of everything that was asked, so a change
to either is a new file. No hash can see a change in the user's code: `Study` fits some again.
"""

import dataclasses
import hashlib
import json
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from leakybayes.catalog import to_plain
from leakybayes.files import PathLike, write_text
from leakybayes.provenance import versions
from leakybayes.search import Free
from leakybayes.seeds import resolve_seed
from leakybayes.validation.fitting.subsets import Subset

Kind = TypeVar("Kind", bound=type)

_SEED_FILE = "fit-seed.json"
_STORABLE: dict[str, type] = {"Free": Free}


def storable(kind: Kind) -> Kind:
    """Let a store hold this dataclass. A stored file can name no other class."""
    _STORABLE[kind.__name__] = kind
    return kind


def seed_for(store: PathLike | None, seed: int | None) -> int:
    """Return the seed given, or else the one that this store's first unseeded run drew."""
    if store is None or seed is not None:
        return resolve_seed(seed)
    path = Path(store, _SEED_FILE)
    if not path.exists():
        write_text(json.dumps(resolve_seed(None)), path)
    return resolve_seed(json.loads(path.read_text()))


class FinishedSubsets:
    """The results of one request, in a folder that other requests may share."""

    def __init__(self, folder: PathLike, request: Any, subsets: list[Subset]) -> None:
        asked = json.dumps([to_plain(request), versions()]).encode()
        self.paths = [Path(folder, f"fit-{_digest(asked, subset)}.json") for subset in subsets]

    def load(self) -> dict[int, Any]:
        """Return the results that are there, by position."""
        return {
            position: json.loads(path.read_text(), object_hook=_decode)
            for position, path in enumerate(self.paths)
            if path.exists()
        }

    def save(self, position: int, result: Any) -> None:
        write_text(encoded(result), self.paths[position])

    def forget(self) -> None:
        for path in self.paths:
            path.unlink(missing_ok=True)


def encoded(result: Any) -> str:
    """Return a result as JSON, which keeps every digit."""
    return json.dumps(result, default=_encode)


def _digest(asked: bytes, subset: Subset) -> str:
    table = subset.trials.table
    plain = table.astype({name: str for name, kind in table.dtypes.items() if kind == np.object_})
    cells = pd.util.hash_pandas_object(plain, index=False).to_numpy()
    about = repr([list(table.columns), subset.labels, int(subset.positions[0])]).encode()
    return hashlib.sha256(asked + about + cells.tobytes() + subset.own.tobytes()).hexdigest()[:32]


def _encode(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return {"array": value.ravel().tolist(), "shape": value.shape, "dtype": value.dtype.name}
    if dataclasses.is_dataclass(value):
        return {"class": type(value).__name__, **vars(value)}
    return value.item() if isinstance(value, np.generic) else repr(value)


def _decode(parts: dict[str, Any]) -> Any:
    if "array" in parts:
        return np.array(parts["array"], parts["dtype"]).reshape(parts["shape"])
    kind = _STORABLE[parts.pop("class")]
    return kind(**{name: tuple(p) if isinstance(p, list) else p for name, p in parts.items()})
