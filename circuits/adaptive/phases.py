"""The phases that follow each outcome: learn, update each held value in turn, commit the new α."""

from dataclasses import dataclass

import numpy as np

from leakybayes.circuits.adaptive.rules import HeldValue
from leakybayes.circuits.inputs import Steps, pulses

#: In ms: the error cells take up the error, α learns from them, and the circuit can be read again.
RISE, LEARNING, SETTLING = 20.0, 40.0, 10.0


@dataclass(frozen=True)
class Phases:
    """The phases, each cut to whole steps of `dt` ms."""

    held: tuple[HeldValue, ...]
    #: How long the update of one held value takes, in ms.
    update: float
    dt: float

    def steps(self, phase: float) -> int:
        return int(phase / self.dt)

    @property
    def duration(self) -> float:
        """From an outcome until the circuit can be read, in ms."""
        return RISE + LEARNING + len(self.held) * self.update + SETTLING

    def gates(self, onsets: np.ndarray) -> dict[str, Steps]:
        """Return the inputs that mark the phases. They are the same after every outcome."""
        rise, learning, update = (self.steps(p) * self.dt for p in (RISE, LEARNING, self.update))
        gates = {
            "compare": pulses(onsets, rise + learning),
            "learn": pulses(onsets + rise, learning),
        }
        start = onsets + rise + learning
        for value in self.held:
            gates[f"update_{value.name}"] = pulses(start, update)
            start = start + update
        return gates | {"commit": pulses(start, self.dt)}
