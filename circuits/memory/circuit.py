"""What the sequence circuits that are made of memories have in common."""

import abc
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

from leakybayes.circuits.manipulations import Manipulable
from leakybayes.circuits.memory.block import Memory, Readings
from leakybayes.circuits.memory.rate import RateMemory
from leakybayes.circuits.memory.spiking import SpikingMemory, usual_feedback
from leakybayes.circuits.network import Network
from leakybayes.circuits.sequences.base import SequenceCircuit, note_fault
from leakybayes.claims import Claim, Manipulation
from leakybayes.model import Output
from leakybayes.parameters import Search, parameter

#: A silence of this many time constants of the recurrent synapses erases their activity.
SILENT_SYNAPSES = 5
#: Spiking cells cannot be reset in a single step, so an update keeps at least this share.
LEAST_KEPT = 0.02
#: With this much noise or more, the cells fire about as irregularly as Poisson.
CORTICAL_NOISE = 0.8


class MemoryCircuit(Manipulable, SequenceCircuit):
    """A sequence circuit that keeps what it knows in one or more `Memory` blocks.

    A subclass lists its `memories`, each made by `memory`, and joins them up in `intact`. It then
    has the manipulations, the faults and the claims of those memories.
    """

    noise: float = parameter(
        1.0, "SD of a spiking cell's potential", unit="thresholds", ge=0, le=1.5, fit=Search(high=1)
    )
    rate_noise: float = parameter(
        0.0, "SD that a rate unit's value drifts by in a second", ge=0, le=1, fit=Search(high=0.2)
    )
    synapse: float = parameter(
        150.0, "Time constant of the slow recurrent synapses", unit="ms", ge=20, le=1000
    )
    feedback: float | None = parameter(
        None,
        "G, the strength of the derivative feedback; left out, as much as noise and delay allow",
        ge=0,
        le=10_000,
        fit=False,
        synaptic=True,
    )
    dale: bool = parameter(True, "Give all of a cell's outputs one sign")
    self_tuning: bool = parameter(True, "Let drift between outcomes retune the weights")
    retune: bool = parameter(False, "Solve the weights again after the lesion")

    spiking_only: ClassVar[tuple[str, ...]] = (
        *SequenceCircuit.spiking_only,
        *("feedback", "dale", "self_tuning", "jitter", "delay"),
    )
    tuned_weights: ClassVar[tuple[str, ...]] = ("recurrent_weight",)

    @abc.abstractmethod
    def memories(self, seed: int = 0) -> Sequence[Memory]:
        """Return the circuit's memories. The seed only draws their cells."""

    def memory(
        self,
        name: str,
        start: Sequence[float],
        seed: int,
        *,
        share: float = 1.0,
        prefix: str | None = None,
        **spiking: Any,
    ) -> Memory:
        """Return a memory at this circuit's level, with a `share` of its cells.

        Its `held` signals begin with its name, unless a `prefix` is given. `spiking` sets other
        fields of `SpikingMemory`.
        """
        common: dict[str, Any] = {
            "name": name,
            "start": start,
            "prefix": f"{name}_" if prefix is None else prefix,
            "synapse": self.synapse,
            "dt": self.dt,
        }
        if self.level == "rate":
            return RateMemory(**common, noise=self.rate_noise)
        cells = round(share * self.neurons)
        usual: dict[str, Any] = {"dale": self.dale, "self_tuning": self.self_tuning}
        usual |= {"feedback": self.feedback_for(cells), "neuron": self.neuron}
        return SpikingMemory(**common, cells=cells, seed=seed, **usual | spiking)

    def feedback_for(self, cells: int) -> float:
        """Return G for a memory of this many cells."""
        if self.feedback is not None:
            return self.feedback
        timing = {"synapse": self.synapse, "dt": self.dt, "delay": self.delay}
        return usual_feedback(noise=self._cell_noise, cells=cells, pools=len(self.prior), **timing)

    def shown(self, category: int) -> str:
        """Return an expression that is 1 while the inputs ``target`` show this category, else 0."""
        return f"target{category}" if len(self.prior) > 2 else ("(1 - target)", "target")[category]

    @property
    def gauges(self) -> list[str]:
        memories = self.memories()
        return [name for memory in memories for name in (*memory.held.values(), *memory.gauges)]

    @property
    def persistent_groups(self) -> list[str]:
        spiking = [memory for memory in self.memories() if isinstance(memory, SpikingMemory)]
        return [pool.name for memory in spiking for pool in memory.pools]

    @property
    def undisturbed(self) -> bool:
        """Whether it is made of rate units, and nothing is done to them."""
        harm = self.lesion or self.mistuning or self.silence or self.rate_noise
        return self.level == "rate" and not harm

    def diagnose(self, output: Output, before: Readings, after: Readings) -> None:
        for memory in self.memories():
            for fault, failed in memory.faults(before, after).items():
                note_fault(output, failed, fault)

    def after_damage(self, network: Network, seed: int) -> Network:
        if not self.lesion:
            return network
        groups = network.groups
        for memory in self.memories(seed):
            groups = [memory.lesioned(group, self.lesion, self.retune) for group in groups]
        return replace(network, groups=groups)

    def claims(self) -> set[Claim]:
        if self.level == "rate":
            return set()
        held = {Claim.DALE: self.dale, Claim.CORTICAL: self._cell_noise >= CORTICAL_NOISE}
        return {claim for claim, holds in held.items() if holds}

    def without_effect(self) -> dict[str, str]:
        idle = {"rate_noise": "the cells spike"} if self.level == "spiking" else {}
        return super().without_effect() | idle

    def manipulations(self) -> list[Manipulation]:
        if self.level == "rate":
            return []
        varied = [
            Manipulation("noise", "Membrane noise (thresholds)", (0, 0.1, 0.5, 1)),
            Manipulation("lesion", "Fraction of cells lost", (0, 0.2, 0.5, 0.8)),
            Manipulation("mistuning", "Error of the slow weights", (-0.1, -0.05, 0, 0.05, 0.1)),
            Manipulation("jitter", "Relative SD of each weight", (0, 0.05, 0.2)),
            Manipulation("delay", "Transmission delay (ms)", (0, 1, 2, 5)),
        ]
        return [
            *varied,
            *(one._replace(changes={"feedback": 0}, case="feedback=0") for one in varied),
        ]

    @property
    def _cell_noise(self) -> float:
        """A `neuron` with no value of this name counts as quiet, which is the safe guess."""
        return self.neuron.values.get("noise", 0.0)
