"""The phases that follow each outcome: learn, update each store in turn, and commit the new α."""

from dataclasses import dataclass

import numpy as np

from leakybayes.circuits.adaptive.rules import Store
from leakybayes.circuits.inputs import Steps, pulses

#: The error cells recover from inhibition for this long before learning starts, in ms.
RECOVERY = 40.0
#: How long α learns from the error cells, in ms.
LEARNING = 60.0
#: How long the update of one store takes, in ms.
UPDATE = 50.0
#: From the end of the last update until the circuit can be read, in ms.
SETTLING = 50.0


@dataclass(frozen=True)
class Schedule:
    """The phases, each rounded to whole steps of `dt` ms."""

    stores: tuple[Store, ...]
    dt: float

    def steps(self, phase: float) -> int:
        return round(phase / self.dt)

    @property
    def busy(self) -> float:
        """From an outcome to the end of the last update, in ms."""
        return RECOVERY + LEARNING + len(self.stores) * UPDATE

    def gates(self, onsets: np.ndarray) -> dict[str, Steps]:
        """Return the inputs that mark the phases. They are the same after every outcome."""
        recovery, learning, update = (self.steps(p) * self.dt for p in (RECOVERY, LEARNING, UPDATE))
        gates = {
            "compare": pulses(onsets, recovery + learning),
            "learn": pulses(onsets + recovery, learning),
        }
        start = onsets + recovery + learning
        for store in self.stores:
            gates[f"update_{store.name}"] = pulses(start, update)
            start = start + update
        return gates | {"commit": pulses(start, self.dt)}
