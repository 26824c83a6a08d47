"""Running a network on its compiled kernel."""

import functools
from collections.abc import Callable, Sequence

import numpy as np

from leakybayes.circuits.engines.fast import driver
from leakybayes.circuits.engines.fast.cache import kernel_for
from leakybayes.circuits.engines.fast.memory import Memory
from leakybayes.circuits.engines.fast.noise import start_stream
from leakybayes.circuits.engines.fast.vectors import LANES
from leakybayes.circuits.engines.simulator import Plan, Simulator
from leakybayes.circuits.network import Network
from leakybayes.seeds import random_stream

# A chunk of steps takes a fraction of a second, so that progress and Ctrl-C stay prompt.
_VALUES_PER_CHUNK = 1_000_000_000
_RECORDED_PER_CHUNK = 2_000_000


class FastSimulator(Simulator):
    """The default engine."""

    def __init__(self, network: Network, seed: int, record: Sequence[str]) -> None:
        kernel = kernel_for(network)
        memory = self._memory = Memory(network, kernel.SLOTS)
        super().__init__(network, memory.shapes, record)
        self._initial = memory.values.copy()
        self._finite_at_first = np.isfinite(self._initial)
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
        self._inputs = self._addresses(tuple(network.inputs))
        self._traced = self._addresses(self.recording.traced.names)
        watched = network.spiking_groups if self.recording.wants_spikes else []
        self._watched = self._addresses(tuple(f"{group.name}.lastspike" for group in watched))
        recorded = self._traced.size + self._watched.size
        chunk = (
            _RECORDED_PER_CHUNK // recorded
            if recorded
            else _VALUES_PER_CHUNK // (memory.values.size + 100)
        )
        self._chunk = max(chunk, 1)

    def reseed(self, stream: int) -> None:
        start_stream(self._generator, self._key, stream)

    def _run(
        self,
        plan: Plan,
        read: tuple[str, ...],
        readings: np.ndarray,
        on_reads: Callable[[int], None],
    ) -> None:
        events = (plan.event_steps, self._inputs[plan.event_inputs], plan.event_values)
        reads = (plan.read_steps, self._addresses(read), readings)
        response = self._addresses((self.network.response,))[0] if plan.until_response else 0
        progress = np.array([self.step, 0, 0, 0, 0, 0])
        while True:
            steps = min(self._chunk, plan.stop - self.step)
            traces = np.empty((steps, self._traced.size))
            spikes = np.empty((steps * self._watched.size, 2), np.int64)
            reads_before = progress[driver.READS]
            driver.drive(
                self._machine,
                progress,
                self.step + steps,
                events,
                reads,
                (self._traced, traces),
                (self._watched, spikes),
                response,
            )
            self.step = int(progress[driver.STEP])
            if self._traced.size:
                self.recording.add_traces(traces[: progress[driver.TRACES]].copy())
            if self._watched.size:
                self.recording.add_spikes(spikes[: progress[driver.SPIKES]].copy())
            on_reads(int(progress[driver.READS] - reads_before))
            if self.step == plan.stop or progress[driver.RESPONDED]:
                break
        self.diverged |= bool((self._finite_at_first > np.isfinite(self._memory.values)).any())

    def _get(self, name: str) -> np.ndarray:
        return self._memory.values[self._addresses((name,))]

    def _set(self, name: str, values: np.ndarray) -> None:
        self._memory.set(name, values)

    def _restore(self) -> None:
        self._memory.values[:] = self._initial


def _addresses(memory: Memory, names: tuple[str, ...]) -> np.ndarray:
    return np.concatenate([np.empty(0, np.int64), *map(memory.addresses, names)])
