"""Spikes and traces, gathered as a network runs."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from leakybayes.circuits.network import Network
from leakybayes.errors import ParameterError
from leakybayes.model import Output
from leakybayes.parameters import unknown_name

MAX_TRACE_VALUES = 250_000_000
MAX_SPIKES = 200_000_000


class Columns:
    """Several variables side by side in the rows of one table."""

    def __init__(self, names: tuple[str, ...], shapes: Mapping[str, tuple[int, ...]]) -> None:
        self.names = names
        self.width = 0
        self._parts = {}
        for name in names:
            if name not in shapes:
                raise ParameterError(unknown_name("variable", name, shapes))
            start, self.width = self.width, self.width + math.prod(shapes[name])
            self._parts[name] = slice(start, self.width), shapes[name]

    def split(self, table: np.ndarray) -> dict[str, np.ndarray]:
        return {
            name: table[:, part].reshape(len(table), *shape)
            for name, (part, shape) in self._parts.items()
        }


class Recording:
    """What the user asked to record. Traces hold the state at the start of every step."""

    def __init__(
        self, network: Network, shapes: Mapping[str, tuple[int, ...]], record: Sequence[str]
    ) -> None:
        self._network, self._shapes = network, shapes
        self._columns: dict[tuple[str, ...], Columns] = {}
        known = ["spikes", "traces", *shapes]
        for name in record:
            if name not in known:
                raise ParameterError(f"record: {unknown_name('variable', name, known)}")
        self.wants_spikes = "spikes" in record
        if self.wants_spikes and not network.spiking_groups:
            raise ParameterError("record: this circuit has no spikes; try 'traces'")
        traced = network.shared_names if "traces" in record else []
        traced += [name for name in record if name not in ("spikes", "traces")]
        self.traced = self.columns(list(dict.fromkeys(traced)))
        self._traces = [np.empty((0, self.traced.width))]
        self._spikes = [np.empty((0, 2), np.int64)]
        self._spike_count = 0

    def columns(self, names: Sequence[str]) -> Columns:
        """Return the layout of these variables, which must exist."""
        names = tuple(names)
        if names not in self._columns:
            self._columns[names] = Columns(names, self._shapes)
        return self._columns[names]

    def check_room(self, steps: int) -> None:
        """Refuse to trace as far as this step if the traces would not fit."""
        if self.traced.width and steps * (self.traced.width + 1) > MAX_TRACE_VALUES:
            raise ParameterError(
                f"record: {self.traced.width:,} traces over {steps:,} steps pass the limit of "
                f"{MAX_TRACE_VALUES:,} values; record fewer trials or variables"
            )

    def add_traces(self, rows: np.ndarray) -> None:
        self._traces.append(rows)

    def add_spikes(self, rows: np.ndarray) -> None:
        """Add rows of (step, neuron), with neurons numbered through all the spiking groups."""
        self._spike_count += len(rows)
        if self._spike_count > MAX_SPIKES:
            raise ParameterError(f"record: more than {MAX_SPIKES:,} spikes; record fewer trials")
        self._spikes.append(rows)

    def write(self, output: Output) -> None:
        """Add everything recorded to a model's output."""
        dt, groups = self._network.dt, self._network.spiking_groups
        if self.wants_spikes:
            steps, neurons = np.concatenate(self._spikes).T
            names = np.array([group.name for group in groups], dtype=object)
            output.add("spike_time", steps * dt, ("spike",), "ms")
            output.add("spike_neuron", neurons.astype(np.int32), ("spike",))
            output.add("neuron_group", names.repeat([group.size for group in groups]), ("neuron",))
        if self.traced.width:
            table = np.concatenate(self._traces)
            output.add("time", np.arange(len(table)) * dt, ("time",), "ms")
            for name, trace in self.traced.split(table).items():
                owner = name.partition(".")[0]
                axes = [(), ("cell",), ("source", "target")][trace.ndim - 1]
                output.add(name, trace, ("time", *(f"{owner}_{axis}" for axis in axes)))
