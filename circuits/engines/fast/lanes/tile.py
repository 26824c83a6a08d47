"""The state of many copies of a network in one array, with the copies side by side."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from leakybayes.circuits.engines.fast.memory import aligned_zeros
from leakybayes.circuits.engines.fast.vectors import LANES
from leakybayes.circuits.network import SIGNALS, Network

#: The times of spikes are kept as 32-bit numbers of steps, and so are their differences.
MOST_STEPS = 2**30 - 1
_CACHE_LINE = 64


class Array(NamedTuple):
    """One of a group's variables."""

    dtype: str
    #: Whether each copy has a value of its own.
    by_copy: bool = False
    #: How many rows it has, if not one for each cell.
    rows: int = 0


class Layout(NamedTuple):
    """What a kernel keeps where: a row of `width` values for each scalar, and then the arrays."""

    width: int
    scalars: list[str]
    #: The groups of many cells. As in a lone run, padding comes before their first cell.
    groups: list[str]
    arrays: dict[str, Array]
    #: What a step changes, and what may differ between copies from the start.
    written: list[str]
    differing: list[str]


class Tile:
    """``tile[name]`` is a view of a variable, over (cell, copy); one column may serve them all."""

    def __init__(self, network: Network, layout: Layout) -> None:
        self.width = width = layout.width
        padding = {name: -network.group(name).size % LANES for name in layout.groups}
        rows = {name: network.group(name).size + padding[name] for name in layout.groups}
        starts, shapes, end = {}, {}, width * len(layout.scalars)
        for name, array in layout.arrays.items():
            shapes[name] = (array.rows or rows[_owner(name)], width if array.by_copy else 1)
            size = shapes[name][0] * shapes[name][1] * np.dtype(array.dtype).itemsize
            starts[name], end = end, end + -(-size // _CACHE_LINE) * _CACHE_LINE // 8
        self.values = aligned_zeros(end)
        #: The scalars, over (name, lane).
        self.scalars = self.values[: width * len(layout.scalars)].reshape(-1, width)
        sizes = [size for name in layout.groups for size in (rows[name], padding[name])]
        self.layout = np.array([*sizes, *starts.values()], np.int64)

        #: Where the first copy's value is, for the variables that have only one.
        self._firsts = {name: width * place for place, name in enumerate(layout.scalars)}
        self._firsts |= {n: starts[n] for n, array in layout.arrays.items() if array.rows == 1}
        by_copy = {*layout.written, *layout.differing}
        self._views = {
            name: self.values[None, address : address + (width if name in by_copy else 1)]
            for name, address in self._firsts.items()
        }
        for name, array in layout.arrays.items():
            count, columns = shapes[name]
            view = self.values[starts[name] :].view(array.dtype)[: count * columns]
            first = 0 if array.rows else padding[_owner(name)]
            self._views[name] = view.reshape(count, columns)[first:]

    def __getitem__(self, name: str) -> np.ndarray:
        return self._views[full_name(name)]

    def addresses(self, names: Sequence[str]) -> np.ndarray:
        """Return where single numbers are, over (name, lane)."""
        lanes = np.arange(self.width)
        places = [self._firsts[full_name(name)] + lanes % self[name].shape[1] for name in names]
        return np.array(places, np.int64).reshape(len(names), self.width)

    def fill(self, name: str, values: np.ndarray) -> None:
        """Set a variable from values over (cell, lane)."""
        view = self[name]
        stored = self._steps(values) if view.dtype == np.int32 else values
        with np.errstate(over="ignore"):
            view[:] = stored[:, : view.shape[1]]
        if name.endswith(".lastspike") and (latest := f"{_owner(name)}._latest") in self._views:
            self[latest][:, 0] = values.max(axis=1)

    def read(self, name: str, filled: np.ndarray) -> np.ndarray:
        """Return a variable over (cell, lane), given what it was `filled` from."""
        if (view := self[name]).dtype != np.int32:
            return view
        return np.where(view == self._steps(filled), filled, view * self.values[0])

    def _steps(self, times: np.ndarray) -> np.ndarray:
        return np.rint(times / self.values[0]).clip(-MOST_STEPS, MOST_STEPS)


def full_name(name: str) -> str:
    """Return a variable's name with its owner, which signals and inputs leave out."""
    return name if "." in name else f"{SIGNALS}.{name}"


def _owner(name: str) -> str:
    return name.partition(".")[0]
