"""A memory of spiking cells, held by negative-derivative feedback (Lim & Goldman 2013).

Pool k holds z_k as its activity, rest + scale·z_k. Its spikes pass through a slow synapse, by which
it inhibits the other pools (Cannon, Robinson & Shamma 1983), and a fast one, by which it inhibits
itself. Since the pools' sum is constant, its drive is (G + 1)·slow_k − G·fast_k. That equals its
activity at any steady value, and opposes any change in it. So noise, lost cells and inputs all move
z with the long time constant (G + 1)·τ_slow − G·τ_fast.
"""

import functools
import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from leakybayes.circuits.memory import tuning
from leakybayes.circuits.memory.block import Memory, Part, Readings, used
from leakybayes.circuits.memory.pools import Pool, share_out
from leakybayes.circuits.network import Group, Signal, Values
from leakybayes.circuits.populations.neuron import Neuron

#: The fast synapse's time constant, over the slow one's.
FAST = 1 / 3
#: The activity that z = −1/m leaves a pool, and the activity that each unit of z adds.
FLOOR, SCALE = 0.3, 1.4
#: Beyond these activities a pool no longer answers to its drive as it should.
SATURATED = (0.05, 2.0)


def usual_feedback(
    *, noise: float, cells: int, pools: int, synapse: float, dt: float, delay: float
) -> float:
    """Return a G that leaves the pools asynchronous. Times are in ms.

    The pools' sum oscillates when inhibition is strong and late; noise and numbers put that off.
    The formula was fitted to simulations, and gives about two thirds of the G at which it begins.

    >>> usual_feedback(noise=1, cells=800, pools=2, synapse=150, dt=1, delay=0)
    150.0
    """
    steadiness = (1 + 5 * math.sqrt(min(noise, 1))) / 6 * math.sqrt(min(cells / 800, 1))
    step = max(dt, 1)
    lateness = step * (1 + 2 * delay / step) ** 1.35
    return steadiness * math.sqrt(2 / pools) * synapse / lateness


@dataclass(frozen=True, kw_only=True)
class SpikingMemory(Memory):
    """One pool of cells for each z_k, named by the memory's name and k."""

    neuron: Neuron
    #: In all pools together.
    cells: int
    seed: int
    #: G.
    feedback: float
    #: Without Dale's law the weights act on the pools' differences alone, so have both signs.
    dale: bool = True
    self_tuning: bool = True
    scale: float = SCALE
    #: A pool's activity at z = 0. If left out, it suits a probability less 1/m.
    rest: float | None = None

    @functools.cached_property
    def pools(self) -> list[Pool]:
        """The pools, by k."""
        return share_out(Pool(self.name, self.cells, self.neuron, self.dt, self.seed), self.driven)

    @property
    def time_constant(self) -> float:
        """The time in which a drive of 1 changes a pool's activity by 1, in ms."""
        slow, fast = self._lasts(self.synapse), self._lasts(self.inflow_synapse)
        return (self.feedback + 1) * slow - self.feedback * fast

    @property
    def driven(self) -> range:
        return range(len(self.start))

    @property
    def inflow_synapse(self) -> float:
        return FAST * self.synapse

    @property
    def constants(self) -> dict[str, float]:
        return {f"{self.name}_rest": self._rest, f"{self.name}_scale": self.scale}

    def value(self, k: int, sign: int = -1) -> str:
        rest, scale = self.constants
        if sign < 0:
            return f"(({self.name}{k}_slow - {rest}) / {scale})"
        return f"(({len(self.start) - 1} * {rest} - {self._sum('slow', but=k)}) / {scale})"

    def build(
        self,
        changes: Mapping[int, str] | None = None,
        values: Values | None = None,
        *,
        inflows: Mapping[int, str] | None = None,
        busy: str,
    ) -> Part:
        synapses, count = f"{self.name}_synapses", len(self.start)
        inflow = {"inflow_weight": self.scale * self.time_constant / self.dt}
        weights = {"recurrent_weight": self.feedback + 1.0, "feedback": float(self.feedback)}
        weights["tonic"] = self._rest * ((self.feedback + 1) * count if self.dale else 1)
        part = Part([], [Signal(f"{self.name}_gain", synapses, "1 + gain", initial=1.0)])
        for k, pool in enumerate(self.pools):
            drive = f"tonic + {self._recurrence(k)} + {self.name}_input{k}"
            drive += f" + inflow_weight * ({inflows[k]})" if inflows else ""
            part.groups.append(pool.group(drive, weights | used(inflow, drive)))
            first = self._rest + self.scale * self.start[k]
            for kind, lasts in (("slow", self.synapse), ("fast", self.inflow_synapse)):
                name = f"{pool.name}_{kind}"
                part.signals.append(
                    Signal(name, pool.name, pool.activity, synapse=lasts, initial=first)
                )
            sent = f"offset{k}" + (f" + inflow_weight * ({changes[k]})" if changes else "")
            part.signals.append(
                Signal(f"{self.name}_input{k}", synapses, sent, synapse=self.inflow_synapse)
            )
        for k, name in self.held.items():
            excess = f"({self.name}{k}_slow - slow / {count}) / {self.name}_scale"
            part.signals.append(Signal(name, synapses, excess, initial=self.start[k]))
        sent_on = [signal.activity for signal in part.signals if signal.source == synapses]
        outside = used({**inflow, **self.constants, **(values or {})}, *sent_on)
        part.groups.append(tuning.synapses(self, synapses, self._rest, busy, outside))
        return part

    def lesioned(self, group: Group, lesion: float, retune: bool) -> Group:
        own = [pool for pool in self.pools if pool.name == group.name]
        return own[0].retuned(group) if own and lesion and retune else group

    @property
    def gauges(self) -> list[str]:
        return [f"{self.name}_synapses.{name}" for name in tuning.GAUGES]

    def faults(self, before: Readings, after: Readings) -> dict[str, np.ndarray]:
        activity = self._rest + self.scale * np.array([after[n] for n in self.held.values()])
        if len(self.start) == 2:
            activity = np.vstack([activity, 2 * self._rest - activity])
        outside = ((activity < SATURATED[0]) | (activity > SATURATED[1])).any(axis=0)
        roughness, steps = ((after[name] - before[name])[:, 0] for name in self.gauges)
        counts = [f"{pool.name}.spike_count" for pool in self.pools]
        spikes = np.sum([after[name] - before[name] for name in counts], axis=0)
        return {
            f"saturated: the {self.name} left the range its cells represent": outside,
            f"oscillating: the {self.name} cells fired in volleys (lower feedback)": (
                tuning.oscillates(roughness, steps, spikes, self.dt)
            ),
        }

    @property
    def _rest(self) -> float:
        return FLOOR + SCALE / len(self.start) if self.rest is None else self.rest

    def _recurrence(self, k: int) -> str:
        if self.dale:
            slow, fast = f"-{self._sum('slow', but=k)}", f"{self.name}{k}_fast"
        else:
            slow, fast = (
                f"{self.name}{k}_{kind} - {self._sum(kind)} / {len(self.start)}"
                for kind in ("slow", "fast")
            )
        return f"recurrent_weight * {self.name}_gain * ({slow}) - feedback * ({fast})"

    def _sum(self, kind: str, but: int | None = None) -> str:
        return f"({' + '.join(f'{self.name}{k}_{kind}' for k in self.driven if k != but)})"

    def _lasts(self, synapse: float) -> float:
        """Return the area under a filter's response, as it is simulated in steps, in ms."""
        return -self.dt / math.expm1(-self.dt / synapse)
