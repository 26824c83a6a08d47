"""The circuit that follows a quadratic flow."""

from dataclasses import replace
from typing import ClassVar, Self

import numpy as np

from leakybayes.circuits.bayes.flow import FIRST, RETURN, SECOND
from leakybayes.circuits.bayes.formula import FlowModel
from leakybayes.circuits.bayes.update import UpdatePool
from leakybayes.circuits.inputs import Steps, pulses
from leakybayes.circuits.memory.block import Memory, Part
from leakybayes.circuits.memory.circuit import SILENT_SYNAPSES, MemoryCircuit
from leakybayes.circuits.network import Network
from leakybayes.circuits.sequences.base import Readings
from leakybayes.claims import Claim
from leakybayes.model import Output, RunOptions
from leakybayes.observers.sequences.base import prediction_output
from leakybayes.parameters import parameter
from leakybayes.trials import Trials

#: How long an outcome drives the circuit at each level, and the least time after that, in ms.
WINDOW, SETTLING = {"rate": 100.0, "spiking": 300.0}, 20.0
#: The memory of each dimension, and its cells for each one in an update pool.
MEMORIES = {"memory": 1.0, "variance": 0.5, "skew": 0.5}

_BUSY = "(shown0 + shown1)"


class BayesCircuit(MemoryCircuit, FlowModel):
    """A network that comes nearer to exact Bayes than any one leaky integrator can.

    Three memories like that of `ExpCircuit` hold z: the prediction P, and two numbers that stand
    for the variance and the skew of the belief. Each outcome x releases its own pool of update
    cells from inhibition for 300 ms. They are tuned to z, and their spikes move it along
    dz/ds = f_x(z), the flow of `QuadraticFlow`. So the circuit learns faster after a surprise, as
    the `DBM` does. α and the prior set the update cells' weights; P is read from the first
    memory's filtered spikes, in the same way whatever they are.

    At the rate level one unit stands for each memory, and the formula f_x for each update pool.
    A spiking run also returns `firing_rate` (Hz, the mean over cells) for each trial.

    >>> import leakybayes as lb
    >>> trials = lb.tasks.ChangePoint(alpha=0.9).sample(50, seed=1)
    >>> run = lb.simulate(BayesCircuit(alpha=0.9), trials, seed=1)
    >>> exact = lb.simulate(lb.observers.DBM(alpha=0.9), trials)
    >>> bool(abs(run.prediction - exact.prediction).mean() < 0.012)
    True
    """

    neurons: int = parameter(2400, "Spiking cells in all", ge=200, le=50_000)
    update_noise: float = parameter(
        0.1, "SD of an update cell's potential", unit="thresholds", ge=0, le=1, fit=False
    )
    silence_every: int = parameter(1, "Silence after every nth update of a sequence", ge=1)

    spiking_only: ClassVar[tuple[str, ...]] = (*MemoryCircuit.spiking_only, "update_noise")

    @property
    def window(self) -> float:
        """How long an outcome drives the circuit, in ms. Slower synapses need longer."""
        slowest = 2 * self.synapse if self.level == "spiking" else 0
        return max(WINDOW[self.level], slowest) // self.dt * self.dt

    @property
    def least_gap(self) -> float:
        return self.window + SETTLING + self.silence

    @property
    def readouts(self) -> list[str]:
        return ["held"]

    def claims(self) -> set[Claim]:
        # Its update cells fire in regular bursts, and not at all while it holds.
        return (super().claims() - {Claim.CORTICAL}) | self.formula().claims()

    def without_effect(self) -> dict[str, str]:
        idle = {} if self.silence else {"silence_every": "silence is 0"}
        return super().without_effect() | idle

    def noise_free(self) -> Self:
        return super().noise_free().replace(update_noise=0)

    def silenced(self, every: int = 1) -> Self | None:
        if self.alpha == 0:  # There is no memory to erase.
            return None
        return self.replace(silence=SILENT_SYNAPSES * self.synapse, silence_every=every)

    def memories(self, seed: int = 0) -> list[Memory]:
        """Return a memory for each dimension. The first holds P − ½, as the signal ``held``."""
        starts = (self._origin + self.flow.start[: self.dimensions]).tolist()
        return [
            self.memory(name, (-z, z), seed, share=share, prefix=None if d else "")
            for d, ((name, share), z) in enumerate(zip(self._shares.items(), starts, strict=True))
        ]

    def intact(self, seed: int) -> Network:
        memories = self.memories(seed)
        parts = self._rate_parts(memories) if self.level == "rate" else self._spiking_parts(seed)
        return Network(
            [group for part in parts for group in part.groups],
            [signal for part in parts for signal in part.signals],
            inputs=["shown0", "shown1"],
            dt=self.dt,
        )

    def after_damage(self, network: Network, seed: int) -> Network:
        network = super().after_damage(network, seed)
        if not (self.lesion and self.retune and self.level == "spiking"):
            return network
        solved: dict[str, np.ndarray] = {}
        for pool in self._update_pools(seed):
            lost = np.flatnonzero(~self.survivors(seed, pool.name, pool.size))
            part = replace(pool, lost=tuple(lost.tolist())).build(self.memories(seed), self._origin)
            solved |= {f"{pool.name}.{name}": v for name, v in part.groups[0].values.items()}
        return network.with_values(solved)

    def run(self, trials: Trials, options: RunOptions) -> Output:
        output = super().run(trials, options)
        output.faults += self.formula().run(trials, RunOptions(options.seed)).faults
        return output

    def stimulus(self, outcomes: np.ndarray, onsets: np.ndarray) -> dict[str, Steps]:
        inputs = {f"shown{x}": pulses(onsets, self.window, 1.0 * (outcomes == x)) for x in (0, 1)}
        if self.silence:
            chosen = onsets[self.silence_every - 1 :: self.silence_every]
            inputs["silence"] = pulses(chosen + self.window + SETTLING, self.silence)
        return inputs

    def decode(self, before: Readings, after: Readings) -> Output:
        return prediction_output(
            *(self.probabilities([0.5 + at["held"]]) for at in (before, after))
        )

    @property
    def _origin(self) -> np.ndarray:
        """What the memories hold at z = 0."""
        return np.array([self.prior_mean[1] - 0.5, 0, 0][: self.dimensions])

    @property
    def _shares(self) -> dict[str, float]:
        sizes = dict(list(MEMORIES.items())[: self.dimensions])
        return {name: size / (sum(sizes.values()) + 2) for name, size in sizes.items()}

    def _update_pools(self, seed: int) -> list[UpdatePool]:
        cells = self.neurons - sum(round(share * self.neurons) for share in self._shares.values())
        neuron = self.replace(noise=self.update_noise).neuron
        alike = neuron, self.window, self.dt, seed, self.dale
        return [UpdatePool(self.formula(), x, (cells + x) // 2, *alike) for x in (0, 1)]

    def _spiking_parts(self, seed: int) -> list[Part]:
        memories, pools = self.memories(seed), self._update_pools(seed)
        parts = []
        for memory in memories:
            inflows = {k: " + ".join(p.inflow(memory, k) for p in pools) for k in memory.driven}
            parts.append(memory.build(inflows=inflows, busy=_BUSY))
        return parts + [pool.build(memories, self._origin) for pool in pools]

    def _rate_parts(self, memories: list[Memory]) -> list[Part]:
        flow, values, z, factors = self.flow, {"step": self.dt / self.window}, [], ["1"]
        for d, memory in enumerate(memories):
            values |= {f"origin{d}": self._origin[d], f"reach{d}": flow.reach[d]}
            z.append(f"({memory.value(1)} - origin{d})")
            factors.append(f"clip({z[d]}, -reach{d}, reach{d})")
        parts = []
        for d, memory in enumerate(memories):
            terms = [f"{RETURN} * {_BUSY} * ({factors[d + 1]} - {z[d]})"]
            for m in np.flatnonzero(self.dimensions >= SECOND):
                values |= {f"weight{x}_{m}": flow.coefficients[x, d, m] for x in (0, 1)}
                weight = f"(shown0 * weight0_{m} + shown1 * weight1_{m})"
                terms.append(f"{weight} * {factors[FIRST[m]]} * {factors[SECOND[m]]}")
            parts.append(memory.build({1: f"step * ({' + '.join(terms)})"}, values, busy=_BUSY))
        return parts
