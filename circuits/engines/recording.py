"""Spikes and traces, gathered as a network runs."""

import math
import re
from collections.abc import Mapping, Sequence

import numpy as np

from leakybayes.circuits.network import Network
from leakybayes.errors import ParameterError
from leakybayes.model import Output
from leakybayes.parameters import unknown_name

MAX_TRACE_VALUES = 250_000_000
MAX_SPIKES = 200_000_000

Shapes = Mapping[str, tuple[int, ...]]


def chosen(text: str, shapes: Shapes) -> tuple[str, np.ndarray | None]:
    """Split ``"cells.v[0, 5:10]"`` into the variable and its chosen places (None for all)."""
    name, bracket, rest = text.partition("[")
    if name not in shapes:
        raise ParameterError(unknown_name("variable", name, shapes))
    if not bracket:
        return name, None
    places, parts = np.arange(math.prod(shapes[name])), []
    try:
        for part in rest.removesuffix("]").split(","):
            ends = [int(end) if end.strip() else None for end in part.split(":")]
            parts.append(places[slice(*ends)] if ":" in part else places[[int(part)]])
    except (ValueError, IndexError, TypeError):
        parts = []
    if not parts or not all(part.size for part in parts):
        raise ParameterError(f"{text!r} should choose among 0 to {places.size - 1}, as in [0, 2:5]")
    return name, np.concatenate(parts)


class Columns:
    """Several variables side by side in the rows of one table."""

    def __init__(self, names: tuple[str, ...], shapes: Shapes) -> None:
        self.names = names
        self.width = 0
        self._parts = {}
        for text in names:
            name, places = chosen(text, shapes)
            shape = shapes[name] if places is None else places.shape
            start, self.width = self.width, self.width + math.prod(shape)
            self._parts[text] = slice(start, self.width), shape

    def split(self, table: np.ndarray) -> dict[str, np.ndarray]:
        return {
            name: table[:, part].reshape(len(table), *shape)
            for name, (part, shape) in self._parts.items()
        }


class Recording:
    """What the user asked to record. Traces hold the state at the start of a step."""

    def __init__(
        self, network: Network, shapes: Shapes, units: Mapping[str, str], record: Sequence[str]
    ) -> None:
        self._network, self._shapes, self._units = network, shapes, units
        self._columns: dict[tuple[str, ...], Columns] = {}
        #: Traces are taken at the steps that this divides.
        self.every = 1
        #: For each group whose spikes are recorded, its recorded cells.
        self.watched: dict[str, np.ndarray] = {}
        try:
            self.traced = self.columns(self._understand(record))
        except ParameterError as error:
            raise ParameterError(f"record: {error}") from None
        self._traces: list[np.ndarray] = []
        self._spikes = [(np.empty(0, np.int64), np.empty(0, np.int32), np.empty(0, np.int32))]
        self._spike_count = 0

    def _understand(self, record: Sequence[str]) -> list[str]:
        """Note the spikes and the interval that are asked for, and return the traces."""
        groups = {f"{g.name}.spikes": (g.size,) for g in self._network.spiking_groups}
        known = {"spikes": (), "traces": (), **groups, **self._shapes}
        traced: dict[str, str] = {}
        if "spikes" in record and not groups:
            raise ParameterError("this circuit has no spikes; try 'traces'")
        meanings = {"spikes": list(groups), "traces": self._network.shared_names}
        cells: dict[str, np.ndarray] = {}
        for text in (part for entry in record for part in meanings.get(entry, [entry])):
            if text.startswith("every"):
                self.every = self._interval(text)
                continue
            name, places = chosen(text, known)
            if name in groups:
                places = np.arange(*groups[name]) if places is None else places
                cells[name] = np.union1d(cells.get(name, places), places)
            elif traced.setdefault(name, text) != text:
                raise ParameterError(f"{name} is named twice; choose its cells as in [0, 2:5]")
        self.watched = {name.split(".")[0]: cells[name] for name in groups if name in cells}
        return list(traced.values())

    def _interval(self, text: str) -> int:
        found, dt = re.fullmatch(r"every\s*(\d*\.?\d+)\s*ms", text), self._network.dt
        steps = float(found[1]) / dt if found else 0
        if round(steps) < 1 or abs(steps - round(steps)) > 1e-6:
            raise ParameterError(f"{text!r} should be like 'every {5 * dt:g} ms', in whole steps")
        return round(steps)

    def columns(self, names: Sequence[str]) -> Columns:
        """Return the layout of these variables, which must exist."""
        names = tuple(names)
        if names not in self._columns:
            self._columns[names] = Columns(names, self._shapes)
        return self._columns[names]

    def check_room(self, steps: int) -> None:
        """Refuse to trace this many steps if the traces would not fit."""
        if self.traced.width and steps // self.every * (self.traced.width + 1) > MAX_TRACE_VALUES:
            raise ParameterError(
                f"record: {self.traced.width:,} traces over {steps:,} steps pass the limit of "
                f"{MAX_TRACE_VALUES:,} values; record fewer trials, variables or cells, "
                "or add 'every 10 ms'"
            )

    def add_traces(self, rows: np.ndarray) -> None:
        self._traces.append(rows)

    def add_spikes(self, steps: np.ndarray, counts: np.ndarray, neurons: np.ndarray) -> None:
        """Add the neurons, numbered through `watched`, that fired `counts` at a time in `steps`."""
        self._spike_count += len(neurons)
        if self._spike_count > MAX_SPIKES:
            raise ParameterError(f"record: more than {MAX_SPIKES:,} spikes; record fewer trials")
        self._spikes.append((steps, counts, neurons))

    def write(self, output: Output) -> None:
        """Add everything recorded to a model's output."""
        network = self._network
        if self.watched:
            steps, counts, neurons = map(np.concatenate, zip(*self._spikes, strict=True))
            sizes = [cells.size for cells in self.watched.values()]
            output.add("spike_time", (steps * float(network.dt)).repeat(counts), ("spike",), "ms")
            output.add("spike_neuron", neurons, ("spike",))
            output.add("neuron_group", np.array([*self.watched], object).repeat(sizes), ("neuron",))
            if sizes != [network.group(name).size for name in self.watched]:
                output.add("neuron_cell", np.concatenate([*self.watched.values()]), ("neuron",))
        if self.traced.width:
            if len(self._traces) != 1:
                self._traces = [np.concatenate([np.empty((0, self.traced.width)), *self._traces])]
            samples = np.arange(len(self._traces[0])) - (
                -network.steps(network.start) // self.every
            )
            output.add("time", samples * self.every * float(network.dt), ("time",), "ms")
            for text, trace in self.traced.split(self._traces[0]).items():
                self._write_trace(output, text, trace)

    def _write_trace(self, output: Output, text: str, trace: np.ndarray) -> None:
        name, places = chosen(text, self._shapes)
        owner = name.partition(".")[0]
        one = "synapse" if any(owner == link.name for link in self._network.projections) else "cell"
        axes = [f"{owner}_{axis}" for axis in [(), (one,), ("source", "target")][trace.ndim - 1]]
        if places is not None:
            axes = [f"{name}_{one}"]
            output.add(axes[0], places, axes)
        output.add(name, trace, ("time", *axes), self._units.get(name, ""))
