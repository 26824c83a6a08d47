"""Advancing the states of several copies of a network, a tile at a time."""

from collections.abc import Sequence
from types import ModuleType
from typing import Any

import numpy as np

from leakybayes.circuits.engines.fast import cache, driver
from leakybayes.circuits.engines.fast.lanes import kernels
from leakybayes.circuits.engines.fast.lanes.tile import MOST_STEPS, Tile, full_name
from leakybayes.circuits.engines.fast.simulator import FastSimulator
from leakybayes.circuits.engines.simulator import Plan
from leakybayes.circuits.network import SIGNALS

# A chunk of steps takes a fraction of a second, so that Ctrl-C stays prompt.
_VALUES_PER_CHUNK = 1_000_000_000


class Lockstep(FastSimulator):
    """A simulator that can take other copies of its network through its own plan and noise."""

    def advance_copies(
        self, states: np.ndarray, plan: Plan, read: Sequence[str]
    ) -> np.ndarray | None:
        """Advance ``states[address, copy]``, and return ``readings[variable, copy, time]``.

        The plan's values are over (event, copy), or have one column for all. This simulator's own
        state stays, but for its noise. None means that the copies are better run one by one.
        """
        network, count = self.network, states.shape[1]
        if plan.stop > MOST_STEPS:
            return None
        slots = cache.kernel_for(network).SLOTS
        cells = [f"{owner}.{name}" for owner, names in slots.blocks.items() for name in names]
        places = {
            name: self._addresses((name.removeprefix(f"{SIGNALS}."),))
            for name in slots.scalars + cells
            if "._packed" not in name
        }
        unlike = _differs(states)
        differing = {name for name, where in places.items() if unlike[where].any()}
        inputs = list(map(full_name, network.inputs))
        differing |= {inputs[k] for k in plan.event_inputs[_differs(plan.event_values)]}
        kernel = kernels.kernel_for(network, count, differing, plan.stop - self.step)
        if kernel is None:
            return None

        tile, generator = Tile(network, kernel.SLOTS), self._generator.copy()
        scalars = np.concatenate([places.pop(name) for name in kernel.SLOTS.scalars])
        readings = np.empty((len(read), count, plan.read_steps.size))
        table = np.empty((plan.read_steps.size, len(read), tile.width))
        reads = (
            plan.read_steps,
            tile.addresses(read).ravel(),
            table.reshape(len(table), len(read) * tile.width),
        )
        for first in range(0, count, tile.width):
            # Spare lanes repeat the last copy.
            copies = np.minimum(np.arange(first, first + tile.width), count - 1)
            real, state = slice(first, first + tile.width), states[:, copies]
            tile.scalars[:] = state[scalars]
            for name, where in places.items():
                tile.fill(name, state[where])
            if first == 0 or plan.event_values.shape[1] > 1:
                events = _events(tile, plan, inputs, copies)
            self._generator[:] = generator
            self._drive(kernel, tile, plan.stop, events, reads)
            used = min(tile.width, count - first)
            readings[:, real] = table[:, :, :used].transpose(1, 2, 0)
            states[scalars, real] = tile.scalars[:, :used]
            for name in places.keys() & kernel.SLOTS.written:
                states[places[name], real] = tile.read(name, state[places[name]])[:, :used]
        # The kernel kept one value of each input that the copies share.
        for name in set(inputs).difference(kernel.SLOTS.differing):
            states[scalars[kernel.SLOTS.scalars.index(name)]] = tile[name][0, 0]
        return readings

    def _drive(self, kernel: ModuleType, tile: Tile, stop: int, events: Any, reads: Any) -> None:
        machine = (kernel.advance.address, tile.values, tile.layout, *self._machine[3:])
        no_traces = (1, np.empty(0, np.int64), np.empty((0, 0)))
        progress, pause = np.array([self.step, 0, 0, 0, 0]), -1
        while pause < stop:
            pause = min(progress[driver.STEP] + _VALUES_PER_CHUNK // tile.values.size + 1, stop)
            driver.drive(machine, progress, pause, events, reads, no_traces, 0)


def _events(tile: Tile, plan: Plan, inputs: Sequence[str], copies: np.ndarray) -> Any:
    """Return the driver's events: one for each lane, unless the lanes share all their inputs."""
    lanes = max((tile[name].shape[1] for name in inputs), default=1)
    addresses = tile.addresses(inputs)[:, :lanes][plan.event_inputs]
    values = plan.event_values.take(copies[:lanes], axis=1, mode="clip")
    return plan.event_steps.repeat(lanes), addresses.ravel(), values.ravel()


def _differs(values: np.ndarray) -> np.ndarray:
    """Say which rows are not the same, to the last bit, in all columns."""
    bits = values.view(np.int64)
    return (bits != bits[:, :1]).any(axis=1)
