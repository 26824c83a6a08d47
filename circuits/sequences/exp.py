"""The circuit that computes EXP."""

import functools
import math
from typing import Any, Literal, Self

import numpy as np
import pydantic

from leakybayes.circuits.engines import Simulator
from leakybayes.circuits.inputs import Steps, pulses
from leakybayes.circuits.memory.block import Memory
from leakybayes.circuits.memory.circuit import LEAST_KEPT, SILENT_SYNAPSES, MemoryCircuit
from leakybayes.circuits.network import Network
from leakybayes.circuits.sequences.base import Readings, note_fault
from leakybayes.claims import Claim, Manipulation
from leakybayes.model import Output, RunOptions
from leakybayes.observers.sequences.base import prediction_output
from leakybayes.observers.sequences.exp import ROUNDING
from leakybayes.observers.sequences.gains import GAINS, LeakyIntegrator
from leakybayes.parameters import parameter

#: How long an outcome drives the circuit at each level, and the least time after that, in ms.
WINDOW, SETTLING = {"rate": 100.0, "spiking": 130.0}, 20.0

# NumPy's own power may round a lone number and an array differently.
_power = np.vectorize(math.pow, otypes=[float])

_LEAST_GAP = 150.0
_LEAST_CLOCK_GAIN = 0.05
# Under a clock leak the memory overshoots just after an outcome, and needs room for that.
_CLOCK_MEMORY = {"scale": 0.7, "rest": 1.0, "self_tuning": False}


class ExpCircuit(MemoryCircuit, LeakyIntegrator):
    """A recurrent network whose persistent activity is the EXP prediction.

    With y = P − P₀, each outcome x should give y ← β·y + κ·(x − P₀). One pool of inhibitory cells
    for each category holds P between trials. For a short window after an outcome a gate opens two
    synapses: each pool inhibits itself with a weight set by β, and the outcome excites its pool
    with a weight set by κ. So the leak comes with the outcomes, and the time between them does not
    matter. P is read from the pools' filtered spikes, in the same way whatever the gains.

    At the rate level one unit stands for each pool. A spiking run also returns `firing_rate` (Hz,
    the mean over cells) for each trial.

    >>> import leakybayes as lb
    >>> trials = lb.tasks.ChangePoint(alpha=0.7).sample(100, seed=1)
    >>> run = lb.simulate(ExpCircuit(alpha=0.7), trials, seed=1)
    >>> exp = lb.simulate(lb.observers.EXP(alpha=0.7), trials)
    >>> bool(abs(run.prediction - exp.prediction).mean() < 0.01)
    True
    """

    leak: Literal["gated", "clock"] = parameter(
        "gated", "Leak at each outcome, or all the time as in the paper"
    )
    period: float = parameter(
        1000.0, "The gap between onsets that a clock leak is tuned to", unit="ms", ge=300, le=60_000
    )
    silence_delay: float = parameter(300.0, "From an outcome to the silence", unit="ms", ge=0)
    silence_every: int = parameter(1, "Silence after every nth outcome of a sequence", ge=1)

    @pydantic.model_validator(mode="after")
    def _can_be_built(self) -> Self:
        if self.leak == "clock" and self.effective_gains.recurrent < _LEAST_CLOCK_GAIN:
            raise ValueError(
                f"leak='clock' needs a recurrent gain of {_LEAST_CLOCK_GAIN} or more: raise alpha"
            )
        if self.leak == "clock" and self.period < self.window + SETTLING:
            raise ValueError(f"period should be {self.window + SETTLING:g} ms or more")
        return self

    @property
    def window(self) -> float:
        """How long an outcome drives the circuit, in ms. Slower synapses need longer."""
        slowest = self.synapse / 3 if self.level == "spiking" else 0
        return max(WINDOW[self.level], slowest) // self.dt * self.dt

    @property
    def least_gap(self) -> float:
        silent = self.silence and self.silence_delay + self.silence
        return max(_LEAST_GAP, self.window + SETTLING, silent)

    @property
    def final_wait(self) -> float:
        return max(self.period, self.least_gap) if self.leak == "clock" else super().final_wait

    @property
    def readouts(self) -> list[str]:
        return [f"held{suffix}" for suffix in self.channels]

    @property
    def only_gap(self) -> float | None:
        return self.period if self.leak == "clock" else None

    @property
    def undisturbed(self) -> bool:
        return super().undisturbed and self.leak == "gated"

    def claims(self) -> set[Claim]:
        claims = super().claims()
        if not self.manipulations():
            return claims
        guarded = self.feedback is None and self.self_tuning and self.leak == "gated"
        robust = guarded and Claim.CORTICAL in claims and not self.delay
        return claims | {Claim.AVERAGES_NOISE} | ({Claim.ROBUST} if robust else set())

    def without_effect(self) -> dict[str, str]:
        idle = {"period": "the leak is gated"}
        if self.leak == "clock":
            idle = {"self_tuning": "it would undo a clock leak, and so is off"}
        if not self.silence:
            idle |= dict.fromkeys(("silence_delay", "silence_every"), "silence is 0")
        return super().without_effect() | idle

    def silenced(self, every: int = 1) -> Self | None:
        if self.effective_gains.input == 0:  # There is no memory to erase.
            return None
        return self.replace(silence=SILENT_SYNAPSES * self.synapse, silence_every=every)

    def manipulations(self) -> list[Manipulation]:
        return super().manipulations() if self.effective_gains.input else []

    def gain_weights(self) -> dict[str, Any]:
        """Return the two weights which, applied in each step, add up to β and κ.

        They are all that the gains change in the network.
        """
        (recurrent, gain), steps = self.effective_gains, round(self.window / self.dt)
        if self.leak == "gated":
            least = LEAST_KEPT if self.level == "spiking" else 0.0
            leak = 1 - _power(np.maximum(recurrent, least), 1 / steps)
            return {"leak_weight": leak, "input_weight": leak * gain / (1 - recurrent)}
        leak = 1 - recurrent ** (self.dt / self.period)
        kept_until_read = recurrent ** (1 - self.window / self.period)
        summed = kept_until_read * (1 - (1 - leak) ** steps) / leak
        return {"leak_weight": leak, "input_weight": gain / summed}

    def stackable(self) -> tuple[str, ...]:
        plain = type(self) is ExpCircuit and self.undisturbed and not self.damage_at
        return GAINS if plain else ()

    def start(self, options: RunOptions) -> Simulator:
        if not self.is_stack:
            return super().start(options)
        from leakybayes.circuits.engines.fast.lanes.stack import Stack

        network = self.model_copy(update=dict.fromkeys(GAINS, 0.0)).simulated_network(options.seed)
        weights = self.gain_weights().items()
        values = {f"{unit.name}.{name}": each for unit in network.groups for name, each in weights}
        return Stack(network, options.seed, values)

    def memories(self, seed: int = 0) -> list[Memory]:
        start = self.prior_mean - 1 / len(self.prior)
        clock = _CLOCK_MEMORY if self.leak == "clock" else {}
        return [self.memory("memory", start.tolist(), seed, prefix="", **clock)]

    def intact(self, seed: int) -> Network:
        (memory,), changes, values = self.memories(seed), {}, self.gain_weights()
        for k in memory.driven:
            news = f"input_weight * ({self.shown(k)} - prior{k})"
            leak = f"leak_weight * ({memory.value(k)} - start{k})"
            gated = self.leak == "gated"
            changes[k] = f"gate * ({news} - {leak})" if gated else f"gate * {news} - {leak}"
            values |= {f"prior{k}": self.prior[k] / sum(self.prior), f"start{k}": memory.start[k]}
        inputs = ["gate", *(f"target{suffix}" for suffix in self.channels)]
        return Network(*memory.build(changes, values, busy="gate"), inputs=inputs, dt=self.dt)

    def stimulus(self, outcomes: np.ndarray, onsets: np.ndarray) -> dict[str, Steps]:
        inputs = {"gate": pulses(onsets, self.window)}
        for suffix, category in self.channels.items():
            inputs[f"target{suffix}"] = Steps(onsets, 1.0 * (outcomes == category))
        if self.silence:
            chosen = onsets[self.silence_every - 1 :: self.silence_every]
            inputs["silence"] = pulses(chosen + self.silence_delay, self.silence)
        return inputs

    def decode(self, before: Readings, after: Readings) -> Output:
        # As in EXP, gains that take P out of range are reported, not hidden.
        in_range = sum(self.effective_gains) < 1 + ROUNDING
        output = prediction_output(
            *(
                self.probabilities(
                    [1 / len(self.prior) + readings[name] for name in self.readouts], clip=in_range
                )
                for readings in (before, after)
            )
        )
        note_fault(
            output,
            functools.reduce(np.logical_or, (output["updated_prediction"] < -ROUNDING).T).T,
            "predictions leave 0 to 1, as recurrent_gain + input_gain is above 1,",
        )
        return output
