"""Running a network on its compiled kernel."""

import functools
from collections.abc import Callable, Sequence

import numpy as np

from leakybayes.circuits.engines.fast import driver
from leakybayes.circuits.engines.fast.cache import kernel_for
from leakybayes.circuits.engines.fast.memory import RASTER, RASTER_STRIDE, Memory
from leakybayes.circuits.engines.fast.noise import start_stream
from leakybayes.circuits.engines.fast.spikes import decode
from leakybayes.circuits.engines.fast.vectors import LANES
from leakybayes.circuits.engines.kinds import MAX_INTEGER
from leakybayes.circuits.engines.recording import chosen
from leakybayes.circuits.engines.simulator import Plan, Simulator
from leakybayes.circuits.network import Network
from leakybayes.errors import UnsupportedError
from leakybayes.seeds import random_stream

# A chunk of steps takes a fraction of a second, so that progress and Ctrl-C stay prompt.
_VALUES_PER_CHUNK = 1_000_000_000
_TRACED_PER_CHUNK = 2_000_000
_SPIKE_WORDS_PER_CHUNK = 32_768


class FastSimulator(Simulator):
    """The default engine."""

    def __init__(self, network: Network, seed: int, record: Sequence[str]) -> None:
        kernel = kernel_for(network)
        memory = self._memory = Memory(network, kernel.SLOTS)
        super().__init__(network, memory.shapes, kernel.SLOTS.units, record)
        self._initial = memory.values[: memory.changing].copy()
        self._finite_at_first = memory.finite()
        self._fixed = kernel.SLOTS.fixed
        #: The initial values of the fixed variables that have been set since.
        self._replaced: dict[str, np.ndarray] = {}
        self._integers = [name for name, kind in kernel.SLOTS.kinds.items() if kind == "integer"]
        self._key = random_stream(seed, "noise").integers(2**64, size=(3, LANES), dtype=np.uint64)
        self._generator = np.empty((4, LANES), np.uint64)
        self.reseed(0)
        self._machine = (
            kernel.advance.address,
            memory.values,
            memory.layout,
            self._generator,
            memory.randn,
            memory.rand,
        )
        self._addresses = functools.cache(functools.partial(_addresses, memory))
        self._traced = self._addresses(self.recording.traced.names)
        work = memory.values.size + sum(wiring.size for wiring in memory.wirings.values())
        chunk = _VALUES_PER_CHUNK // (work + 100)
        if self._traced.size:
            chunk = min(chunk, _TRACED_PER_CHUNK * self.recording.every // self._traced.size)
        if self.recording.watched:
            chunk = min(chunk, _SPIKE_WORDS_PER_CHUNK // memory.spike_bits.size)
        self._chunk = max(chunk, 1)
        if self.recording.watched:
            self._watch()

    def _watch(self) -> None:
        """Have each step of a chunk write its spikes' bits to a row of its own."""
        memory, watched = self._memory, self.recording.watched
        bits = np.concatenate([memory.first_bits[name] + cells for name, cells in watched.items()])
        self._raster = np.zeros((self._chunk, memory.spike_bits.size), np.int64)
        memory.layout[RASTER_STRIDE] = self._raster.strides[0]
        self._neurons = np.full(64 * memory.spike_bits.size + 1, -1, np.int32)
        self._neurons[bits] = np.arange(bits.size)
        self._watched = np.packbits(self._neurons[:-1] >= 0, bitorder="little").view(np.int64)

    def reseed(self, stream: int) -> None:
        start_stream(self._generator, self._key, stream)

    def _run(
        self,
        plan: Plan,
        read: tuple[str, ...],
        readings: np.ndarray,
        on_reads: Callable[[int], None],
    ) -> None:
        recording, layout = self.recording, self._memory.layout
        inputs = self._addresses((*self.network.inputs, *plan.event_variables))
        events = (plan.event_steps, inputs[plan.event_inputs], plan.event_values)
        reads = (plan.read_steps, self._addresses(read), readings)
        response = self._addresses((self.network.response,))[0] if plan.until_response else 0
        progress = np.array([self.step, 0, 0, 0, 0])
        while True:
            first, steps = self.step, min(self._chunk, plan.stop - self.step)
            rows = np.empty((steps // recording.every + 1, self._traced.size))
            if recording.watched:
                layout[RASTER] = self._raster.ctypes.data - first * layout[RASTER_STRIDE]
            reads_before = progress[driver.READS]
            traces = (recording.every, self._traced, rows)
            driver.drive(self._machine, progress, first + steps, events, reads, traces, response)
            self.step = int(progress[driver.STEP])
            if self._traced.size:
                traced = rows[: progress[driver.TRACES]]
                recording.add_traces(traced.copy() if progress[driver.RESPONDED] else traced)
            if recording.watched:
                spikes = decode(self._raster[: self.step - first], self._watched, self._neurons)
                recording.add_spikes(np.arange(first, self.step), *spikes)
            on_reads(int(progress[driver.READS] - reads_before))
            if self.step == plan.stop or progress[driver.RESPONDED] or self._interrupts:
                break
        self._check_state()

    def _check_state(self) -> None:
        finite = np.isfinite(self._memory.values[: self._memory.changing])
        if (self._finite_at_first > finite).any():
            self.diverged = True
            for name in self._integers:
                if np.isnan(self._get(name)).any():
                    raise UnsupportedError(
                        f"the integer {name} passed ±{MAX_INTEGER:,}, where Brian2's would wrap"
                    )

    def _get(self, name: str) -> np.ndarray:
        return self._memory.values[self._addresses((name,))]

    def _set(self, name: str, values: np.ndarray) -> None:
        if name in self._fixed and name not in self._replaced:
            self._replaced[name] = self._get(name)
        self._memory.set(name, values)

    def _restore(self) -> None:
        self._memory.values[: self._initial.size] = self._initial
        while self._replaced:
            self._memory.set(*self._replaced.popitem())
        for wiring in self._memory.wirings.values():
            wiring.restart(self.step)


def _addresses(memory: Memory, names: tuple[str, ...]) -> np.ndarray:
    parts = [np.empty(0, np.int64)]
    for text in names:
        name, places = chosen(text, memory.shapes) if "[" in text else (text, None)
        parts.append(memory.addresses(name) if places is None else memory.addresses(name)[places])
    return np.concatenate(parts)
