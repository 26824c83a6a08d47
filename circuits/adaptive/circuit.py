"""The circuit that computes adaptive EXP."""

from dataclasses import replace
from typing import Self

import numpy as np

from leakybayes.circuits.adaptive import error
from leakybayes.circuits.adaptive.phases import Phases
from leakybayes.circuits.adaptive.plasticity import SYNAPSE, plastic_gains
from leakybayes.circuits.adaptive.rules import HeldValue, Rule, rule_for
from leakybayes.circuits.inputs import Steps, pulses
from leakybayes.circuits.memory.block import Memory, Part, used
from leakybayes.circuits.memory.circuit import LEAST_KEPT, SILENT_SYNAPSES, MemoryCircuit
from leakybayes.circuits.memory.pools import Pool, share_out
from leakybayes.circuits.memory.spiking import FAST
from leakybayes.circuits.network import Group, Network, Signal
from leakybayes.circuits.sequences.base import Readings
from leakybayes.model import Output
from leakybayes.observers.sequences.base import prediction_output
from leakybayes.observers.sequences.gains import AdaptiveIntegrator
from leakybayes.parameters import parameter

# How far a held value moves a pool's activity, from one end of its range to the other. The pool
# must be able to fall that far during one update.
_SWING = 1.1


class AdaptiveCircuit(MemoryCircuit, AdaptiveIntegrator):
    """A network whose plastic synaptic gain α learns the volatility, as `AdaptiveEXP` does.

    Persistent activity holds the eligibility e = dP/dα. After each outcome x, error cells carry
    x − P for 60 ms, and α changes by ε·(x − P)·e. The held values are then updated in turn,
    through synapses whose gains are fixed functions of α.

    With ``gains="paper"``, P = P₀ + α·e: α is the gain from the eligibility cells to the error
    cells. With ``gains="optimal"``, a second memory holds P − P₀. The outputs are those of
    `AdaptiveEXP`, and a spiking run also returns `firing_rate` (Hz) for each trial.

    >>> import leakybayes as lb
    >>> trials = lb.tasks.ChangePoint(alpha=0.9).sample(300, seed=1)
    >>> run = lb.simulate(AdaptiveCircuit(alpha=0.3, learning_rate=0.05), trials, seed=1)
    >>> rule = lb.simulate(lb.observers.AdaptiveEXP(alpha=0.3, learning_rate=0.05), trials)
    >>> bool(run.alpha[-1] > 0.4), bool(abs(run.alpha - rule.alpha).max() < 0.05)
    (True, True)
    """

    synapse: float = parameter(
        100.0, "Time constant of the slow recurrent synapses", unit="ms", ge=20, le=1000
    )
    silence: float = parameter(
        0.0, "How long all cells are silenced after each update", unit="ms", ge=0, le=60_000
    )

    @property
    def least_gap(self) -> float:
        return self._phases.duration + self.silence

    @property
    def readouts(self) -> list[str]:
        decoded = [name + suffix for name in ("predicted", "eligible") for suffix in self.channels]
        return [f"{SYNAPSE}.alpha", *decoded]

    def silenced(self, every: int = 1) -> Self | None:
        return self.replace(silence=SILENT_SYNAPSES * self.synapse) if every == 1 else None

    def memories(self, seed: int = 0) -> list[Memory]:
        """Return a memory for each held value. It holds that value over its range, plus `start`."""

        def memory(value: HeldValue) -> Memory:
            # The value lies where x − P₀ does, unless a gain can be negative and mirror it.
            if not value.relayed:
                start = (self.prior_mean - 1 / len(self.prior)).tolist()
                return self.memory(value.name, start, seed, share=value.share, scale=_SWING)
            scale = _SWING / 2 / (1 - self.prior_mean.min())
            start = [0.0] * len(self.prior)
            return self.memory(value.name, start, seed, share=value.share, scale=scale, rest=1.0)

        return [memory(value) for value in self._rule.held]

    def intact(self, seed: int) -> Network:
        memories, least_kept = self.memories(seed), LEAST_KEPT * (self.level == "spiking")
        values = {f"prior{k}": share for k, share in enumerate(self.prior_mean)}
        for memory in memories:
            values |= {f"{memory.name}_start{k}": z for k, z in enumerate(memory.start)}
            values |= memory.constants
        parts = [
            memory.build(
                {k: self._change(value, memory, memories[-1], k) for k in memory.driven},
                values,
                busy=f"update_{memory.name}",
            )
            for value, memory in zip(self._rule.held, memories, strict=True)
        ]
        parts += [
            self._error_cells(memories[-1], values, seed),
            self._read_outs(memories, values),
            plastic_gains(self, self._rule, self._phases, [*self.channels], least_kept),
        ]
        return Network(
            [group for part in parts for group in part.groups],
            [signal for part in parts for signal in part.signals],
            inputs=[*self.stimulus(np.empty(0), np.empty(0))],
            dt=self.dt,
        )

    def after_damage(self, network: Network, seed: int) -> Network:
        network = super().after_damage(network, seed)
        if not (self.lesion and self.retune and self.level == "spiking"):
            return network
        pools = {pool.name: pool for pool in self._error_pools(seed)}
        groups = [pools[g.name].retuned(g) if g.name in pools else g for g in network.groups]
        return replace(network, groups=groups)

    def stimulus(self, outcomes: np.ndarray, onsets: np.ndarray) -> dict[str, Steps]:
        inputs = self._phases.gates(onsets)
        inputs["silence"] = pulses(onsets + self._phases.duration, self.silence)
        for suffix, category in self.channels.items():
            inputs[f"target{suffix}"] = Steps(onsets, 1.0 * (outcomes == category))
        return inputs

    def decode(self, before: Readings, after: Readings) -> Output:
        def channels(readings: Readings, name: str) -> list[np.ndarray]:
            return [readings[name + suffix] for suffix in self.channels]

        predictions = (self.probabilities(channels(at, "predicted")) for at in (before, after))
        output = prediction_output(*predictions).add("alpha", before[f"{SYNAPSE}.alpha"][:, 0])
        traces = channels(before, "eligible")
        eligibility = np.column_stack([-traces[0], traces[0]] if len(traces) == 1 else traces)
        eligibility -= eligibility.mean(axis=1, keepdims=True)
        return output.add("eligibility", eligibility, ("trial", "category"))

    @property
    def _rule(self) -> Rule:
        return rule_for(self.gains, self.alpha, self.prior_gain)

    @property
    def _phases(self) -> Phases:
        rule, slowest = self._rule, self.synapse / 2 if self.level == "spiking" else 0.0
        return Phases(rule.held, max(rule.update, slowest), self.dt)

    def _change(self, value: HeldValue, memory: Memory, of_y: Memory, k: int) -> str:
        """Return what an update adds in each step. Its gains are 0 at other times."""
        name = value.name
        change = f"{name}_news * ({self.shown(k)} - prior{k}) - {name}_leak * {_held(memory, k)}"
        return change + (f" + {name}_relay * {_held(of_y, k, sign=1)}" if value.relayed else "")

    def _error_cells(self, of_y: Memory, values: dict[str, float], seed: int) -> Part:
        errors = {
            k: f"compare * ({self.shown(k)} - prior{k} - output_gain * {_held(of_y, k)})"
            for k in of_y.driven
        }
        if self.level == "rate":
            return error.rate_units(errors, self.channels, values)
        pools = self._error_pools(seed)
        # As strong, for its faster synapse, as the inhibition in a memory of this size.
        strength = self.feedback_for(sum(pool.size for pool in pools))
        feedback = strength * error.ERROR_SYNAPSE * (1 + 1 / FAST) / self.synapse
        return error.spiking_pools(errors, self.channels, values, pools, feedback)

    def _error_pools(self, seed: int) -> list[Pool]:
        cells = self.neurons - sum(round(value.share * self.neurons) for value in self._rule.held)
        whole = Pool(error.ERROR, cells, self.neuron, self.dt, seed)
        return share_out(whole, range(len(self.prior)))

    def _read_outs(self, memories: list[Memory], values: dict[str, float]) -> Part:
        signals = []
        for suffix, k in self.channels.items():
            e, y = (f"({m.held[k]} - {m.name}_start{k})" for m in (memories[0], memories[-1]))
            prediction, first = f"prior{k} + output_gain * {y}", values[f"prior{k}"]
            signals.append(Signal(f"predicted{suffix}", "port", prediction, initial=first))
            signals.append(Signal(f"eligible{suffix}", "port", f"trace_gain * {e}"))
        constants = used(values, *(signal.activity for signal in signals))
        return Part([Group("port", 1, values=constants)], signals)


def _held(memory: Memory, k: int, sign: int = -1) -> str:
    """Return a memory's value over its range, for a synapse whose weight has this sign."""
    return f"({memory.value(k, sign)} - {memory.name}_start{k})"
