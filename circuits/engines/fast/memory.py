"""A network's whole state in one array.

Scalars come first. Then each group is a row of blocks, and a dense projection a row for every
source cell. A block holds `LANES` cells of each variable in turn, so one pointer reaches them all.
The first block of a row starts with padding, which counts in no sum and never fires. A listed
projection keeps each synapse's variables side by side. What no step changes comes last.
"""

import math
from typing import Any

import numpy as np

from leakybayes.circuits.engines.fast.noise import BATCH
from leakybayes.circuits.engines.fast.slots import Slots, is_plain, is_scalar
from leakybayes.circuits.engines.fast.tables import count_table, course_table
from leakybayes.circuits.engines.fast.vectors import LANES
from leakybayes.circuits.engines.fast.wiring import Wiring
from leakybayes.circuits.engines.kinds import as_kind
from leakybayes.circuits.inputs import numbers_in
from leakybayes.circuits.network import SIGNALS, Network, Projection
from leakybayes.circuits.values import MS

__all__ = ["Memory", "Slots", "aligned_zeros", "initial_values", "is_plain", "is_scalar"]

#: Brian2's time of the last spike, in seconds, for a cell that has not fired.
_NEVER = -1e4
#: The first places in the layout: the address of step 0's spike bits, and the bytes to a step.
RASTER, RASTER_STRIDE = range(2)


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
            self._grids[link.name] = link.shape(network.group(link.target).size)
        self.wirings = {
            p.name: Wiring(network, p) for p in network.projections if p.name in slots.listed
        }
        self._numbers: dict[str, int] = {}
        self._arrays: list[np.ndarray] = []
        self._end = _padded(len(slots.scalars))
        filled = self._place_all(network)
        self.values = aligned_zeros(self._end)
        for name, values in filled.items():
            self.values[self._numbers[name] :][: values.size] = values
        self._place_noise()
        self._place_spikes(network)
        self.layout = np.array([self._numbers[name] for name in slots.layout], np.int64)

        shapes: dict[str, tuple[int, ...]] = {
            name: (1,) if name in slots.lone else () for name in self._scalars
        }
        for owner, names in (slots.blocks | slots.listed).items():
            shapes |= {f"{owner}.{name}": self._grids[owner] for name in names}
        for name, value in initial_values(network).items():
            if name in shapes:
                self.set(name, np.asarray(value))
        self.shapes = {
            name: shape
            for name, shape in shapes.items()
            if not name.rpartition(".")[2].startswith("_")
            and not name.endswith((".i", ".N", ".not_refractory"))
        }

    def addresses(self, name: str) -> np.ndarray:
        """Return where a variable's values are, in order."""
        if name in self._scalars:
            return np.array([self._scalars[name]])
        owner, variable = name.split(".")
        if owner in self.wirings:
            names = self._slots.listed[owner]
            first = self._numbers[f"{owner}._start"] + names.index(variable)
            return first + self.wirings[owner].places() * len(names)
        *rows, cells = self._grids[owner]
        names, start = self._slots.blocks[owner], self._numbers[f"{owner}._start"]
        lanes = np.arange(math.prod(rows) * _padded(cells)).reshape(math.prod(rows), -1)
        blocks, lanes = np.divmod(lanes[:, -cells:].ravel(), LANES)
        return start + (blocks * len(names) + names.index(variable)) * LANES + lanes

    def set(self, name: str, values: np.ndarray) -> None:
        """Set a variable, and its padding, from one value or one for each cell."""
        values = as_kind(name, values, self._slots.kinds.get(name))
        if name in self._scalars:
            self.values[self._scalars[name]] = values.item()
            return
        owner, variable = name.split(".")
        if wiring := self.wirings.get(owner):
            flat, names = values.ravel(), self._slots.listed[owner]
            first = self._numbers[f"{owner}._start"] + names.index(variable)
            region = self.values[first :: len(names)][: wiring.size]
            region[:] = flat[wiring.order] if flat.size > 1 and wiring.order is not None else flat
            return
        *rows, cells = self._grids[owner]
        place = self._slots.blocks[owner].index(variable)
        region = self._rows(self.values, owner)[:, :, place]
        # This is a copy only where other variables lie between the blocks.
        padded = region.reshape(math.prod(rows), -1)
        padded[:, -cells:] = values.reshape(-1, cells) if values.ndim else values
        padded[:, :-cells] = padded[:, -cells, None]
        if len(self._slots.blocks[owner]) > 1:
            region[:] = padded.reshape(region.shape)

    def finite(self) -> np.ndarray:
        """Say which of the values that can change are finite now, and are no padding."""
        finite = np.isfinite(self.values[: self.changing])
        for owner in self._slots.blocks:
            if self._numbers[f"{owner}._start"] < self.changing:
                self._rows(finite, owner)[:, 0, :, : -self._grids[owner][-1] % LANES] = False
        finite[self._scratch :] = False
        return finite

    def _rows(self, array: np.ndarray, owner: str) -> np.ndarray:
        """View an owner's part of an array by row, block, variable and lane."""
        *rows, cells = self._grids[owner]
        shape = math.prod(rows), _padded(cells) // LANES, len(self._slots.blocks[owner]), LANES
        return array[self._numbers[f"{owner}._start"] :][: math.prod(shape)].reshape(shape)

    def _place(self, name: str, size: int) -> None:
        self._numbers[name], self._end = self._end, self._end + _padded(size)

    def _point(self, name: str, array: np.ndarray) -> None:
        self._numbers[name] = array.ctypes.data
        self._arrays.append(array)

    def _place_all(self, network: Network) -> dict[str, np.ndarray]:
        """Give everything its offset, and return what the engine's own regions begin with."""
        self._place_variables(fixed=False)
        self._scratch, filled = self._end, {}
        for signal in network.signals:
            if signal.delay:
                rows = self._place_history(signal.name, int(network.steps(signal.delay)), 1)
                filled[f"{signal.name}._sent"] = np.full(rows, signal.initial)
        for link in network.projections:
            self._place_projection(network, link)
        #: How many of the values a step can change.
        self.changing = self._end
        self._place_variables(fixed=True)
        tables = {
            f"{SIGNALS}._course_{name}": course_table(course, network.dt)
            for name, course in network.courses.items()
        }
        for group in network.groups:
            for number, drive in enumerate(group.poisson):
                tables[f"{group.name}._counts{number}"] = count_table(drive, network.dt)
        for name, table in tables.items():
            self._place(name, table.size)
        return filled | tables

    def _place_variables(self, *, fixed: bool) -> None:
        slots = self._slots
        for owner, names in (slots.blocks | slots.listed).items():
            if fixed != (bool(names) and all(f"{owner}.{name}" in slots.fixed for name in names)):
                continue
            if owner in self.wirings:
                self._place(f"{owner}._start", self.wirings[owner].size * len(names))
            else:
                *rows, cells = self._grids[owner]
                self._place(f"{owner}._start", math.prod(rows) * _padded(cells) * len(names))
                self._numbers[f"{owner}._blocks"] = _padded(cells) // LANES
                self._numbers[f"{owner}._padding"] = -cells % LANES

    def _place_history(self, owner: str, delay: int, width: int) -> int:
        """Place a ring of what was sent in the last steps, and return its number of rows."""
        rows = 1 << delay.bit_length()
        self._place(f"{owner}._sent", rows * width)
        self._numbers |= {f"{owner}._delay": delay, f"{owner}._wrap": rows - 1}
        return rows

    def _place_projection(self, network: Network, link: Projection) -> None:
        name, (senders,), (receivers,) = (
            link.name,
            self._grids[link.source],
            self._grids[link.target],
        )
        if link.filtered:
            longest = int(network.steps(np.max(link.delay, initial=0)))
            self._place_history(name, longest, _padded(senders))
            self._point(f"{name}._active", np.empty(_padded(senders), np.int32))
        self._place(f"{name}._sums", 3 * _padded(receivers))
        if link.layout == "blocks":
            for side, runs in zip(("pre", "post"), link.weights.runs, strict=True):
                self._place(f"{name}._{side}_pools", runs + LANES)
                self._numbers[f"{name}._{side}_runs"] = runs
        if wiring := self.wirings.get(name):
            cells = link.cells or range(receivers)
            own = {"size": wiring.size, "first": cells.start, "stop": cells.stop}
            self._numbers |= {f"{name}._{part}": number for part, number in own.items()}
            for part, array in wiring.arrays.items():
                self._point(f"{name}._{part}", array)

    def _place_noise(self) -> None:
        buffers = []
        for function, dtype in (("randn", np.float32), ("rand", np.float64)):
            counts = self._slots.draws[function].items()
            draws = sum(count * _padded(self._grids[group][0]) for group, count in counts)
            self._numbers[f"{SIGNALS}._{function}"] = draws
            # The kernel rounds a step's draws up to a batch, and synapses use one more.
            buffers.append(aligned_zeros(draws + 2 * BATCH, dtype))
        self.randn, self.rand = buffers

    def _place_spikes(self, network: Network) -> None:
        #: Where each spiking group's first cell is, among the bits that a step writes.
        self.first_bits: dict[str, int] = {}
        words = 0
        for group in network.spiking_groups:
            padding = 0 if is_scalar(network, group) else -group.size % LANES
            self.first_bits[group.name] = 64 * words + padding
            self._numbers[f"{group.name}._bits"] = 8 * words
            words += -(-group.size // 64)
            if f"{group.name}._list" in self._slots.layout:
                self._point(f"{group.name}._list", np.empty(group.size, np.int32))
        self.spike_bits = np.zeros(words, np.int64)
        self._point(f"{SIGNALS}._raster", self.spike_bits)
        self._numbers[f"{SIGNALS}._raster_stride"] = 0


def _padded(cells: int) -> int:
    return int(cells + -cells % LANES)


def initial_values(network: Network) -> dict[str, Any]:
    """Return the values with which a kernel's variables begin, where they are not 0."""
    dt = network.dt * MS
    values: dict[str, Any] = {"_dt": dt}
    for signal in network.signals:
        values |= {signal.name: signal.initial, f"{signal.name}._decay": network.decay(signal)}
    for link in network.projections:
        own = {"w": link.w, "_decay": network.decay(link), "lastupdate": network.start * MS}
        values |= {f"{link.name}.{n}": v for n, v in (own | numbers_in(link.values)).items()}
    for group in network.groups:
        pause = 0 if isinstance(group.refractory, str) else group.refractory
        # Half a step short of Brian2's whole number of steps, so that rounding cannot matter.
        own = {"_refractory": (int(pause / network.dt + 1e-3) - 0.5) * dt, "not_refractory": True}
        own |= {"i": np.arange(group.size), "N": group.size, "lastspike": _NEVER}
        values |= {f"{group.name}.{n}": v for n, v in (own | numbers_in(group.values)).items()}
    return values
