"""The phases that follow each outcome: learn, update each store in turn, and commit the new α."""

from dataclasses import dataclass

import numpy as np

from leakybayes.circuits.adaptive.rules import Store
from leakybayes.circuits.inputs import Steps, pulses
from leakybayes.circuits.sequences.integrator import WINDOW

#: The error cells recover from inhibition for this long before learning starts, in ms.
RECOVERY = 40.0
#: From the end of the last phase until the circuit can be read, in ms.
SETTLING = 50.0


@dataclass(frozen=True)
class Schedule:
    """Every phase lasts one `WINDOW`, rounded to whole steps of `dt` ms."""

    stores: tuple[Store, ...]
    dt: float

    @property
    def window_steps(self) -> int:
        return round(WINDOW / self.dt)

    @property
    def learning_steps(self) -> int:
        return round((WINDOW - RECOVERY) / self.dt)

    @property
    def busy(self) -> float:
        """From an outcome to the step after the commit, in ms."""
        return ((1 + len(self.stores)) * self.window_steps + 1) * self.dt

    def gates(self, onsets: np.ndarray) -> dict[str, Steps]:
        """Return the inputs that mark the phases. They are the same after every outcome."""
        window, learning = self.window_steps * self.dt, self.learning_steps * self.dt
        gates = {
            "compare": pulses(onsets, window),
            "learn": pulses(onsets + window - learning, learning),
            "commit": pulses(onsets + self.busy - self.dt, self.dt),
        }
        for phase, store in enumerate(self.stores, 1):
            gates[f"update_{store.name}"] = pulses(onsets + phase * window, window)
        return gates
