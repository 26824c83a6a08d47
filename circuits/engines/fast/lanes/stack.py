"""Many copies of a small network, which differ in a few values, as one simulator."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from leakybayes.circuits.engines.fast.lanes.running import Lockstep
from leakybayes.circuits.engines.simulator import Plan
from leakybayes.circuits.network import Network


class Stack(Lockstep):
    """`values` gives each copy's own value of some variables, each of which is a single number.

    `run` reads single numbers, over (time, copy). A copy that diverges raises `FloatingPointError`.
    """

    def __init__(self, network: Network, seed: int, values: Mapping[str, np.ndarray]) -> None:
        super().__init__(network, seed, ())
        (count,) = np.broadcast_shapes(*map(np.shape, values.values()))
        self._first_states = self._memory.values[:, None].repeat(count, axis=1)
        for name, each in values.items():
            self._first_states[self._addresses((name,))] = each
        self._states = self._first_states.copy()

    def run(self, *given: Any, **named: Any) -> dict[str, np.ndarray]:
        names = super().run(*given, **named)
        return {name: each.T for name, each in zip(names, self._readings, strict=True)}

    def _run(
        self,
        plan: Plan,
        read: tuple[str, ...],
        readings: np.ndarray,
        on_reads: Callable[[int], None],
    ) -> None:
        shared = plan._replace(event_values=plan.event_values[:, None])
        found = self.advance_copies(self._states, shared, read)
        self._readings = self._one_by_one(plan, read, readings) if found is None else found
        self._memory.values[:], self.step = self._states[:, 0], plan.stop
        if not np.isfinite(self._states[: self._memory.changing][self._finite_at_first]).all():
            raise FloatingPointError("one of the copies diverged")

    def _one_by_one(self, plan: Plan, read: tuple[str, ...], readings: np.ndarray) -> np.ndarray:
        found, step, generator = [], self.step, self._generator.copy()
        for state in self._states.T:
            self._memory.values[:], self.step, self._generator[:] = state, step, generator
            super()._run(plan, read, readings, lambda count: None)
            state[:] = self._memory.values
            found.append(readings.T.copy())
        return np.stack(found, axis=1)

    def _restore(self) -> None:
        super()._restore()
        self._states[:] = self._first_states
