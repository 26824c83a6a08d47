"""Running a network in Brian2."""

import contextlib
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from leakybayes.circuits.engines.brian.groups import kind_of, unit_of
from leakybayes.circuits.engines.brian.library import InTurn, Operation, brian2, explained
from leakybayes.circuits.engines.brian.links import queue_state
from leakybayes.circuits.engines.brian.objects import brian_network
from leakybayes.circuits.engines.brian.synapses import own_variables
from leakybayes.circuits.engines.kinds import as_kind
from leakybayes.circuits.engines.recording import chosen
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
        if brian2.prefs.codegen.target in ("auto", "numpy"):
            for link in network.projections:
                for pathway in filter(_reads_what_it_changes, self._brian[link.name]._pathways):
                    pathway.codeobj_class = InTurn
        self._seed = seed
        self.reseed(0)
        self._variables, shapes = _variables(network, self._brian)
        self._arrays = {name: variable.get_value() for name, variable in self._variables.items()}
        for group in network.spiking_groups:
            self._arrays[f"{group.name}.spike_count"] = np.zeros(1)
            shapes[f"{group.name}.spike_count"] = ()
        self._initial = {name: array.copy() for name, array in self._arrays.items()}
        units = {name: unit_of(variable) for name, variable in self._variables.items()}
        super().__init__(network, shapes, units, record)
        self._before_step: Callable[[], None] = lambda: None
        self._brian.add(
            Operation(
                lambda: self._before_step(), clock=self._brian[SIGNALS].clock, name="run__inputs"
            ),
            Operation(
                self._after_step,
                clock=self._brian[SIGNALS].clock,
                when="after_end",
                name="run__end",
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
        inputs = [self._arrays[name] for name in (*self.network.inputs, *plan.event_variables)]
        places = [(array, place) for array in inputs for place in range(array.size)]

        def read_then_set_inputs() -> None:
            nonlocal next_read, next_event
            while next_read < len(plan.read_steps) and plan.read_steps[next_read] == self.step:
                readings[next_read] = self._row(read)
                next_read += 1
                on_reads(1)
            while next_event < len(plan.event_steps) and plan.event_steps[next_event] == self.step:
                array, place = places[plan.event_inputs[next_event]]
                array[place] = plan.event_values[next_event]
                next_event += 1

        def before_step() -> None:
            read_then_set_inputs()
            if self.recording.traced.width and self.step % self.recording.every == 0:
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
        for group in self.network.spiking_groups:
            self._arrays[f"{group.name}.spike_count"] += self._brian[group.name].spikes.size
        if watched := self.recording.watched.items():
            fired = [np.isin(cells, self._brian[name].spikes) for name, cells in watched]
            neurons = np.flatnonzero(np.concatenate(fired)).astype(np.int32)
            self.recording.add_spikes(np.array([self.step]), np.array([neurons.size]), neurons)
        self.step += 1
        responded = self._until_response and self._arrays[str(self.network.response)][0] > 0
        if responded or self._interrupts:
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
        parts = [np.empty(0)]
        for name, places in (chosen(text, self.shapes) for text in names):
            parts.append(self._arrays[name] if places is None else self._arrays[name][places])
        return np.concatenate(parts)

    def _get(self, name: str) -> np.ndarray:
        return self._row([name])

    def _set(self, name: str, values: np.ndarray) -> None:
        kind = kind_of(self._variables[name]) if name in self._variables else None
        self._arrays[name][:] = as_kind(name, values, kind)

    def _restore(self) -> None:
        for name, values in self._initial.items():
            self._arrays[name][:] = values
        for link in self.network.projections:
            if "pre" in self._brian[link.name]._synaptic_updaters:
                queue = self._brian[link.name].pre.queue
                queue._restore_from_full_state(queue_state(self.network, link))


def _reads_what_it_changes(pathway: Any) -> bool:
    """Say whether statements read a cell's variable that another synapse may just have changed."""
    variables, changed, read = pathway.synapses.variables, set(), set()
    for line in filter(str.strip, re.split(r"[;\n]", re.sub("#.*", "", pathway.code))):
        name, _, value, _ = brian2.parsing.statements.parse_statement(line.strip())
        if name in variables and variables.indices[name] != "_idx":
            changed.add(variables[name])
        read |= brian2.codegen.translation.get_identifiers_recursively([value], variables)
    return any(variables.get(name) in changed for name in read)


def _variables(network: Network, brian: Any) -> tuple[dict[str, Any], dict[str, tuple[int, ...]]]:
    """Return Brian2's variables that hold state, and the shape of each that users can name."""
    variables = {name: brian[SIGNALS].variables[name] for name in network.shared_names}
    shapes: dict[str, tuple[int, ...]] = dict.fromkeys(variables, ())

    def add(name: str, variable: Any, shape: tuple[int, ...] | None) -> None:
        variables[name] = variable
        if shape is not None:
            shapes[name] = () if variable.scalar else shape

    hidden = {"not_refractory", *(f"{link.name}_sum" for link in network.projections)}
    for group in network.groups:
        cells = brian[group.name]
        stored = cells.equations.diff_eq_names | cells.equations.parameter_names
        for name in sorted(stored.difference(network.shared_names)):
            add(
                f"{group.name}.{name}",
                cells.variables[name],
                None if name in hidden else (group.size,),
            )
    for link in network.projections:
        synapses, shape = brian[link.name], link.shape(network.group(link.target).size)
        for name, inner in own_variables(link, synapses).items():
            add(f"{link.name}.{name}", synapses.variables[inner], shape)
    for part in brian.objects:
        if part.name.endswith("__delay"):
            add(f"{part.name}.past", part.variables["past"], None)
    return variables, shapes
