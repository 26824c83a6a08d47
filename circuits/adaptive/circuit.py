"""The circuit that computes adaptive EXP."""

from typing import Self

import numpy as np

from leakybayes.circuits.adaptive.channel import Wiring
from leakybayes.circuits.adaptive.plasticity import SYNAPSE, plastic_gains
from leakybayes.circuits.adaptive.rules import Rule, rule_for
from leakybayes.circuits.adaptive.schedule import SETTLING, Schedule
from leakybayes.circuits.inputs import Steps, pulses
from leakybayes.circuits.memory.circuit import SILENT_SYNAPSES
from leakybayes.circuits.network import Network
from leakybayes.circuits.sequences.base import (
    Readings,
    SequenceCircuit,
    note_fault,
)
from leakybayes.circuits.sequences.cells import Cells
from leakybayes.model import Output
from leakybayes.observers.sequences.base import prediction_output
from leakybayes.observers.sequences.gains import AdaptiveIntegrator
from leakybayes.parameters import parameter

# Spiking cells cannot be reset in a single step, so an update keeps at least this share.
_LEAST_KEPT = 0.005


class AdaptiveCircuit(SequenceCircuit, AdaptiveIntegrator):
    """A network whose plastic synaptic gain α learns the volatility, as `AdaptiveEXP` does.

    Persistent activity holds the eligibility e = dP/dα. After each outcome x, error cells carry
    x − P for 100 ms, and α changes by ε·(x − P)·e. The held values are then updated, in 50 ms
    each, through synapses whose gains are fixed functions of α.

    With ``gains="paper"``, P = P₀ + α·e: α is the gain from the eligibility cells to the error
    cells. With ``gains="optimal"``, a second population holds P − P₀. The outputs are those of
    `AdaptiveEXP`, and a spiking run also returns `firing_rate` (Hz) for each trial.

    >>> import leakybayes as lb
    >>> trials = lb.tasks.ChangePoint(alpha=0.9).sample(300, seed=1)
    >>> run = lb.simulate(AdaptiveCircuit(alpha=0.3, learning_rate=0.05), trials, seed=1)
    >>> rule = lb.simulate(lb.observers.AdaptiveEXP(alpha=0.3, learning_rate=0.05), trials)
    >>> bool(run.alpha[-1] > 0.4), bool(abs(run.alpha - rule.alpha).max() < 0.05)
    (True, True)
    """

    synapse: float = parameter(
        100.0, "Time constant of the recurrent synapses", unit="ms", ge=20, le=1000
    )
    silence: float = parameter(
        0.0, "How long all cells are silenced after each update", unit="ms", ge=0, le=60_000
    )

    @property
    def least_gap(self) -> float:
        return self._schedule.busy + self.silence + SETTLING

    @property
    def readouts(self) -> list[str]:
        decoded = [name + suffix for name in ("predicted", "eligible") for suffix in self.channels]
        return [f"{SYNAPSE}.alpha", *decoded, *(name for u in self._held for name in u)]

    @property
    def persistent_groups(self) -> list[str]:
        return [store.name + suffix for suffix in self.channels for store in self._rule.stores]

    def silenced(self, every: int = 1) -> Self | None:
        return self.replace(silence=SILENT_SYNAPSES * self.synapse) if every == 1 else None

    def describe(self, seed: int) -> Network:
        least_kept = _LEAST_KEPT if self.level == "spiking" else 0.0
        parts = [wiring.build() for wiring in self._wirings(seed)]
        parts.append(plastic_gains(self, self._rule, self._schedule, [*self.channels], least_kept))
        return Network(
            [group for part in parts for group in part.groups],
            [signal for part in parts for signal in part.signals],
            inputs=[*self.stimulus(np.empty(0), np.empty(0))],
            dt=self.dt,
        )

    def stimulus(self, outcomes: np.ndarray, onsets: np.ndarray) -> dict[str, Steps]:
        # Rounded phases, and gains that lag their gates, can end a few steps after `busy`.
        shown = self._schedule.busy + SETTLING / 2
        inputs = self._schedule.gates(onsets)
        inputs["silence"] = pulses(onsets + shown, self.silence)
        for suffix, category in self.channels.items():
            inputs[f"target{suffix}"] = pulses(onsets, shown, outcomes == category)
        return inputs

    def decode(self, before: Readings, after: Readings) -> Output:
        def channels(readings: Readings, name: str) -> list[np.ndarray]:
            return [readings[name + suffix] for suffix in self.channels]

        predictions = (self.probabilities(channels(at, "predicted")) for at in (before, after))
        output = prediction_output(*predictions).add("alpha", before[f"{SYNAPSE}.alpha"][:, 0])
        traces = channels(before, "eligible")
        eligibility = np.column_stack([-traces[0], traces[0]] if len(traces) == 1 else traces)
        eligibility -= eligibility.mean(axis=1, keepdims=True)
        output.add("eligibility", eligibility, ("trial", "category"))
        held = np.array([sum(after[name] for name in u) for u in self._held])
        saturated = (np.abs(held) > 1).any(axis=0)
        note_fault(output, saturated, "saturated: a held value left the range its cells represent")
        return output

    @property
    def _rule(self) -> Rule:
        return rule_for(self.gains, self.alpha, self.prior_gain)

    @property
    def _schedule(self) -> Schedule:
        return Schedule(self._rule.stores, self.dt)

    @property
    def _held(self) -> list[list[str]]:
        """For each store of each channel, the signals whose sum it encodes."""
        wirings = self._wirings(seed=0)
        return [wiring.inputs_to(store) for wiring in wirings for store in wiring.stores]

    def _wirings(self, seed: int) -> list[Wiring]:
        def cells(category: int) -> Cells | None:
            if self.level == "rate":
                return None
            return Cells(self.neuron, self.dt, self.channel_size(category), seed, category)

        return [
            Wiring(suffix, self._rule.stores, self.prior_mean[k], self.synapse, self.dt, cells(k))
            for suffix, k in self.channels.items()
        ]
