"""Running a network in Brian2."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from leakybayes.circuits.engines.brian.library import brian2, explained
from leakybayes.circuits.engines.brian.objects import brian_network
from leakybayes.circuits.engines.simulator import Plan, Simulator
from leakybayes.circuits.network import SIGNALS, Network
from leakybayes.seeds import random_stream


class BrianSimulator(Simulator):
    """The reference engine, on the target that ``brian2.prefs.codegen.target`` names.

    Where that is ``"auto"`` the target is NumPy, which needs no compiler and starts at once.
    """

    def __init__(self, network: Network, seed: int, record: Sequence[str]) -> None:
        target = brian2.NumpyCodeObject if brian2.prefs.codegen.target == "auto" else None
        self._brian = brian_network(network, target)
        self._seed = seed
        self.reseed(0)
        self._arrays, shapes = _variables(network, self._brian)
        self._initial = {name: array.copy() for name, array in self._arrays.items()}
        super().__init__(network, shapes, record)
        self._before_step: Callable[[], None] = lambda: None
        self._brian.add(
            brian2.NetworkOperation(
                lambda: self._before_step(), clock=self._brian[SIGNALS].clock, name="inputs"
            ),
            brian2.NetworkOperation(
                self._after_step, clock=self._brian[SIGNALS].clock, when="after_end", name="spiked"
            ),
        )
        self._until_response = False

    def reseed(self, stream: int) -> None:
        self._seeds = random_stream(self._seed, "noise", stream)

    def _run(
        self,
        plan: Plan,
        read: tuple[str, ...],
        readings: np.ndarray,
        on_reads: Callable[[int], None],
    ) -> None:
        next_read = next_event = 0

        def read_then_set_inputs() -> None:
            nonlocal next_read, next_event
            while next_read < len(plan.read_steps) and plan.read_steps[next_read] == self.step:
                readings[next_read] = self._row(read)
                next_read += 1
                on_reads(1)
            while next_event < len(plan.event_steps) and plan.event_steps[next_event] == self.step:
                name = self.network.inputs[plan.event_inputs[next_event]]
                self._arrays[name][:] = plan.event_values[next_event]
                next_event += 1

        def before_step() -> None:
            read_then_set_inputs()
            if self.recording.traced.width:
                self.recording.add_traces(self._row(self.recording.traced.names)[None])

        self._before_step, self._until_response = before_step, plan.until_response
        duration = (plan.stop - self.step) * self.network.dt * brian2.ms
        with explained("the network"), self._own_noise(), np.errstate(all="ignore"):
            self._brian.run(duration, namespace={})
        read_then_set_inputs()
        self.diverged |= any(
            (np.isfinite(self._initial[name]) & ~np.isfinite(array)).any()
            for name, array in self._arrays.items()
        )

    def _after_step(self) -> None:
        first_neuron = 0
        for group in self.network.spiking_groups:
            fired = self._brian[group.name].spikes + first_neuron
            self._arrays[f"{group.name}.spike_count"] += fired.size
            if self.recording.wants_spikes:
                self.recording.add_spikes(np.column_stack([np.full(fired.size, self.step), fired]))
            first_neuron += group.size
        self.step += 1
        if self._until_response and self._arrays[str(self.network.response)][0] > 0:
            self._brian.stop()

    @contextlib.contextmanager
    def _own_noise(self) -> Iterator[None]:
        """Seed Brian2, which draws from NumPy's global generator, and hand that back unchanged."""
        users_state = np.random.get_state()  # noqa: NPY002
        brian2.seed(int(self._seeds.integers(2**32)))
        try:
            yield
        finally:
            np.random.set_state(users_state)  # noqa: NPY002

    def _row(self, names: Sequence[str]) -> np.ndarray:
        return np.concatenate([np.empty(0), *(self._arrays[name] for name in names)])

    def _get(self, name: str) -> np.ndarray:
        return self._row([name])

    def _set(self, name: str, values: np.ndarray) -> None:
        self._arrays[name][:] = values

    def _restore(self) -> None:
        for name, values in self._initial.items():
            self._set(name, values)


def _variables(
    network: Network, brian: Any
) -> tuple[dict[str, np.ndarray], dict[str, tuple[int, ...]]]:
    """Return the array in which Brian2 keeps each variable, and the variable's shape."""
    arrays = {name: brian[SIGNALS].variables[name].get_value() for name in network.shared_names}
    shapes: dict[str, tuple[int, ...]] = dict.fromkeys(arrays, ())
    owners: dict[str, tuple[int, ...]] = {group.name: (group.size,) for group in network.groups}
    for link in network.projections:
        owners[link.name] = np.shape(link.weights) if link.dense else owners[link.target]
    hidden = {"not_refractory", *arrays, *(f"{link.name}_sum" for link in network.projections)}
    for owner, shape in owners.items():
        equations = brian[owner].equations
        stored = equations.diff_eq_names | equations.parameter_names
        for name in sorted(stored - hidden):
            variable = brian[owner].variables[name]
            arrays[f"{owner}.{name}"] = variable.get_value()
            shapes[f"{owner}.{name}"] = () if variable.scalar else shape
    for group in network.spiking_groups:
        arrays[f"{group.name}.spike_count"] = np.zeros(1)
        shapes[f"{group.name}.spike_count"] = ()
    return arrays, shapes
