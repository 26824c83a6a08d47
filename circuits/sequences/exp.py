"""The circuit that computes EXP."""

import math
from typing import Literal, Self

import numpy as np
import pydantic

from leakybayes.circuits.inputs import Steps, pulses
from leakybayes.circuits.network import Network
from leakybayes.circuits.sequences.base import (
    SILENT_SYNAPSES,
    Readings,
    SequenceCircuit,
    note_fault,
)
from leakybayes.circuits.sequences.calibration import error_drive
from leakybayes.circuits.sequences.cells import Cells
from leakybayes.circuits.sequences.integrator import REACH, WINDOW, Integrator, rate_channel
from leakybayes.circuits.sequences.spiking import spiking_channel
from leakybayes.claims import Claim, Manipulation
from leakybayes.model import Output
from leakybayes.observers.sequences.base import prediction_output
from leakybayes.observers.sequences.exp import ROUNDING
from leakybayes.observers.sequences.gains import LeakyIntegrator
from leakybayes.parameters import parameter

_LEAST_CLOCK_GAIN = 0.05


class ExpCircuit(SequenceCircuit, LeakyIntegrator):
    """A recurrent network whose persistent activity is the EXP prediction.

    With y = P − P₀, each outcome x should give y ← β·y + κ·(x − P₀). A memory population holds y
    between trials. For w = 100 ms after an outcome, an error population is released from
    inhibition and drives dy/dt = k·(y* − y), with y* = κ(x − P₀)/(1 − β) and k = −ln β / w.
    So the leak comes with the outcomes, and the time between them does not matter.

    At the rate level one noise-free unit follows that equation. A spiking run also returns
    `firing_rate` (Hz, the mean over cells) for each trial.

    >>> import leakybayes as lb
    >>> trials = lb.tasks.ChangePoint(alpha=0.7).sample(100, seed=1)
    >>> run = lb.simulate(ExpCircuit(alpha=0.7), trials, seed=1)
    >>> exp = lb.simulate(lb.observers.EXP(alpha=0.7), trials)
    >>> bool(abs(run.prediction - exp.prediction).mean() < 0.01)
    True
    """

    leak: Literal["gated", "clock"] = parameter(
        "gated", "Leak at each outcome, or all the time in one population as in the paper"
    )
    period: float = parameter(
        1000.0, "The gap between onsets that a clock leak is tuned to", unit="ms", ge=300, le=60_000
    )
    synapse: float = parameter(
        100.0, "Time constant of the recurrent synapses", unit="ms", ge=20, le=1000
    )
    dale: bool = parameter(False, "Make every cell either excitatory or inhibitory")
    mistuning: float = parameter(0.0, "Relative error of the recurrent weights", ge=-1, le=1)
    lesion: float = parameter(0.0, "Fraction of the cells lost", ge=0, lt=1)
    retune: bool = parameter(False, "Solve the weights again after the lesion")
    silence: float = parameter(0.0, "How long all cells are silenced", unit="ms", ge=0, le=60_000)
    silence_delay: float = parameter(300.0, "From an outcome to the silence", unit="ms", ge=0)
    silence_every: int = parameter(1, "Silence after every nth outcome of a sequence", ge=1)

    @pydantic.model_validator(mode="after")
    def _can_be_built(self) -> Self:
        if self.dale and self.level == "rate":
            raise ValueError("dale needs level='spiking'")
        if self.leak == "clock" and self.effective_gains.recurrent < _LEAST_CLOCK_GAIN:
            raise ValueError(
                f"leak='clock' needs a recurrent gain of {_LEAST_CLOCK_GAIN} or more: raise alpha"
            )
        return self

    @property
    def least_gap(self) -> float:
        return max(1.5 * WINDOW, self.silence and self.silence_delay + self.silence)

    @property
    def final_wait(self) -> float:
        return max(self.period, self.least_gap) if self.leak == "clock" else super().final_wait

    @property
    def readouts(self) -> list[str]:
        parts = ("held", "update") if self.level == "spiking" else ("held",)
        return [part + suffix for suffix in self.channels for part in parts]

    @property
    def persistent_groups(self) -> list[str]:
        return [f"memory{suffix}" for suffix in self.channels]

    @property
    def only_gap(self) -> float | None:
        return self.period if self.leak == "clock" else None

    def claims(self) -> set[Claim]:
        held = {Claim.DALE: self.dale, Claim.AVERAGES_NOISE: bool(self.manipulations())}
        return {claim for claim, holds in held.items() if holds}

    def without_effect(self) -> dict[str, str]:
        idle = {} if self.leak == "clock" else {"period": "the leak is gated"}
        if not self.silence:
            idle |= dict.fromkeys(("silence_delay", "silence_every"), "silence is 0")
        return super().without_effect() | idle

    def silenced(self, every: int = 1) -> Self | None:
        if self.effective_gains.input == 0:  # There is no memory to erase.
            return None
        return self.replace(silence=SILENT_SYNAPSES * self.synapse, silence_every=every)

    def manipulations(self) -> list[Manipulation]:
        if self.level == "rate" or self.effective_gains.input == 0:
            return []
        lesion = Manipulation("lesion", "Fraction of cells lost", (0, 0.01, 0.05, 0.2, 0.5))
        return [
            Manipulation("noise", "Membrane noise (thresholds)", (0.02, 0.1, 0.2, 0.4)),
            Manipulation(
                "mistuning",
                "Relative error of the recurrent weights",
                (-0.03, -0.01, -0.003, 0, 0.003, 0.01, 0.03),
            ),
            lesion._replace(changes={"retune": False}, case="Weights kept"),
            lesion._replace(changes={"retune": True}, case="Weights solved again"),
        ]

    def describe(self, seed: int) -> Network:
        groups, signals, inputs = [], [], ["gate", "silence"]
        surviving = 1 if self.retune else 1 - self.lesion
        for suffix, category in self.channels.items():
            integrator = self._integrator(category)
            if self.level == "rate":
                parts = rate_channel(suffix, integrator, surviving)
            else:
                cells = self._cells(category, seed)
                parts = spiking_channel(suffix, integrator, cells, error_drive(integrator, cells))
            groups += parts.groups
            signals += parts.signals
            inputs.append(f"target{suffix}")
        return Network(groups, signals, inputs=inputs, dt=self.dt)

    def stimulus(self, outcomes: np.ndarray, onsets: np.ndarray) -> dict[str, Steps]:
        inputs = {"gate": pulses(onsets, round(WINDOW / self.dt) * self.dt)}
        for suffix, category in self.channels.items():
            inputs[f"target{suffix}"] = Steps(onsets, np.where(outcomes == category, 1.0, -1.0))
        if self.silence:
            chosen = onsets[self.silence_every - 1 :: self.silence_every]
            inputs["silence"] = pulses(chosen + self.silence_delay, self.silence)
        return inputs

    def decode(self, before: Readings, after: Readings) -> Output:
        recurrent, gain = self.effective_gains
        # The memory runs from -reach to reach as P runs between its two fixed points.
        span = gain / (1 - recurrent)
        starts = self.prior_mean[list(self.channels.values())][:, None]
        reach = np.array([[self._integrator(k).reach] for k in self.channels.values()])
        memories = [self._memory(readings) for readings in (before, after)]
        estimates = [starts + span * ((memory / reach + 1) / 2 - starts) for memory in memories]
        output = prediction_output(
            *(self.probabilities(p, clip=span < 1 + ROUNDING) for p in estimates)
        )
        saturated = np.max(np.abs(memories[1]) / reach, axis=0) > 1 / REACH
        note_fault(output, saturated, "saturated: the memory left the range its cells represent")
        note_fault(
            output,
            output["updated_prediction"].min(axis=1) < -ROUNDING,
            "predictions leave 0 to 1, as recurrent_gain + input_gain is above 1,",
        )
        return output

    def _memory(self, readings: Readings) -> np.ndarray:
        """Return the synaptic input to the memory cells, one row for each channel."""
        parts = np.array([readings[name] for name in self.readouts])
        return parts.reshape(len(self.channels), -1, parts.shape[1]).sum(axis=1)

    def _cells(self, category: int, seed: int) -> Cells:
        return Cells(
            self.neuron,
            self.dt,
            self.channel_size(category),
            seed,
            channel=category,
            gated=self.leak == "gated",
            dale=self.dale,
            lesion=self.lesion,
            retune=self.retune,
        )

    def _integrator(self, category: int) -> Integrator:
        return Integrator(
            recurrent_gain=self.effective_gains.recurrent,
            start=2 * self.prior_mean[category] - 1,
            period=self.period if self.leak == "clock" else math.inf,
            synapse=self.synapse,
            mistuning=self.mistuning,
            dt=self.dt,
        )
