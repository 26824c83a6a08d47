"""A network's whole state in one array.

Scalars come first. Then each group is a row of blocks, and each projection a row for every source
cell. A block holds `LANES` cells of each variable in turn, so one pointer reaches them all. The
first block of a row starts with padding, which copies the first cell and counts in no sum.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from leakybayes.circuits.engines.fast.noise import BATCH
from leakybayes.circuits.engines.fast.vectors import LANES
from leakybayes.circuits.network import SIGNALS, Group, Network

#: Brian2's time of the last spike, in seconds, for a cell that has not fired.
_NEVER = -1e4


class Slots(NamedTuple):
    """What a kernel keeps where. Variables whose names begin with _ are the engine's own."""

    scalars: list[str]
    #: The scalars that are the per-cell variables of one-cell groups.
    lone: list[str]
    blocks: dict[str, list[str]]
    #: For rand and randn, how many values each cell of each group draws in a step.
    draws: dict[str, dict[str, int]]

    def layout_names(self) -> list[str]:
        """Name the integers that tell the kernel the sizes."""
        parts = ("_start", "_blocks", "_padding")
        sizes = [f"{owner}.{part}" for owner in self.blocks for part in parts]
        return [f"{SIGNALS}._{function}" for function in self.draws] + sizes


def is_scalar(network: Network, group: Group) -> bool:
    """Say whether a group is a single cell that the kernel can keep in registers."""
    joined = any(group.name in (link.source, link.target) for link in network.projections)
    return bool(group.size == 1) and not joined


def aligned_zeros(size: int, dtype: Any = float) -> np.ndarray:
    """Return zeros that start on a cache line."""
    spare = np.zeros(size + 64, dtype)
    return spare[-spare.ctypes.data % 64 // spare.itemsize :][:size]


class Memory:
    """The state array, at its initial values, and where each variable is in it."""

    def __init__(self, network: Network, slots: Slots) -> None:
        self._slots = slots
        self._scalars = {
            name.removeprefix(f"{SIGNALS}."): address for address, name in enumerate(slots.scalars)
        }
        self._grids: dict[str, tuple[int, ...]] = {g.name: (g.size,) for g in network.groups}
        for link in network.projections:
            self._grids[link.name] = (
                np.shape(link.weights) if link.dense else self._grids[link.target]
            )

        draws = [
            sum(count * LANES * _blocks(self._grids[group][0]) for group, count in counts.items())
            for counts in slots.draws.values()
        ]
        layout, self._starts, end = list(draws), {}, LANES * _blocks(len(slots.scalars))
        for owner, names in slots.blocks.items():
            *rows, cells = self._grids[owner]
            self._starts[owner] = end
            layout += [end, _blocks(cells), -cells % LANES]
            end += math.prod(rows) * _blocks(cells) * LANES * len(names)
        self.layout = np.array(layout, np.int64)
        self.values = aligned_zeros(end)
        self.randn = aligned_zeros(draws[0] + BATCH, np.float32)
        self.rand = aligned_zeros(draws[1] + BATCH)

        shapes: dict[str, tuple[int, ...]] = {
            name: (1,) if name in slots.lone else () for name in self._scalars
        }
        for owner, names in slots.blocks.items():
            shapes |= {f"{owner}.{name}": self._grids[owner] for name in names}
        for name, value in _initial_values(network).items():
            if name in shapes:
                self.set(name, np.asarray(value))
        self.shapes = {
            name: shape
            for name, shape in shapes.items()
            if not name.rpartition(".")[2].startswith("_") and not name.endswith((".i", ".N"))
        }

    def addresses(self, name: str) -> np.ndarray:
        """Return where a variable's values are, in order."""
        if name in self._scalars:
            return np.array([self._scalars[name]])
        owner, variable = name.split(".")
        *rows, cells = self._grids[owner]
        names = self._slots.blocks[owner]
        lanes = np.arange(math.prod(rows) * _blocks(cells) * LANES).reshape(math.prod(rows), -1)
        blocks, lanes = np.divmod(lanes[:, -cells:].ravel(), LANES)
        return self._starts[owner] + (blocks * len(names) + names.index(variable)) * LANES + lanes

    def set(self, name: str, values: np.ndarray) -> None:
        """Set a variable, and its padding, from one value or one for each cell."""
        if name in self._scalars:
            self.values[self._scalars[name]] = values.item()
            return
        owner, variable = name.split(".")
        *rows, cells = self._grids[owner]
        names = self._slots.blocks[owner]
        padded = np.empty((math.prod(rows), _blocks(cells) * LANES))
        padded[:, -cells:] = values.reshape(-1, cells) if values.ndim else values
        padded[:, :-cells] = padded[:, -cells, None]
        region = self.values[self._starts[owner] :][: padded.size * len(names)]
        region.reshape(-1, len(names), LANES)[:, names.index(variable)] = padded.reshape(-1, LANES)


def _blocks(cells: int) -> int:
    return -(-cells // LANES)


def _initial_values(network: Network) -> dict[str, Any]:
    dt = network.dt / 1000
    values: dict[str, Any] = {"_dt": dt}
    for signal in network.signals:
        values |= {signal.name: signal.initial, f"{signal.name}._decay": network.decay(signal)}
    for link in network.projections:
        own = {"w": link.weights, "_decay": network.decay(link), **link.values}
        values |= {f"{link.name}.{name}": value for name, value in own.items()}
    for group in network.groups:
        # Half a step short of Brian2's whole number of steps, so that rounding cannot matter.
        refractory = (int(group.refractory / network.dt + 1e-3) - 0.5) * dt
        own = {"i": np.arange(group.size), "N": group.size, "lastspike": _NEVER}
        own |= {"_refractory": refractory, **group.values}
        values |= {f"{group.name}.{name}": value for name, value in own.items()}
    return values
