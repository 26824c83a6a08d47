"""How a kind of cell fires under a steady current, measured by simulating it."""

import dataclasses
import functools

import numpy as np

from leakybayes.circuits.engines import start
from leakybayes.circuits.network import Network
from leakybayes.circuits.populations.neuron import Neuron
from leakybayes.errors import ParameterError

# Close together near threshold, and reaching from -2 to 22.
_CURRENTS = 1 + np.sinh(np.linspace(-1.8, 3.75, 512))
_CELLS_PER_CURRENT = 32
_SETTLE = 500.0
_DURATION = 6000.0


@dataclasses.dataclass(frozen=True, eq=False)
class Response:
    """At each current, the mean rate and the growth of the spike count's variance, both in Hz."""

    currents: np.ndarray
    rates: np.ndarray
    variances: np.ndarray

    def rate(self, current: np.ndarray) -> np.ndarray:
        return np.interp(current, self.currents, self.rates)

    def variance(self, current: np.ndarray) -> np.ndarray:
        return np.interp(current, self.currents, self.variances)

    def current_for(self, rates: np.ndarray) -> np.ndarray:
        """Return the currents that give these rates."""
        rising = np.maximum.accumulate(self.rates)
        at_threshold = float(self.rate(np.array(1.0)))
        if not at_threshold < rates.min() <= rates.max() < rising[-1]:
            raise ParameterError(
                f"the circuit needs peak rates of {rates.min():.0f} to {rates.max():.0f} Hz, but "
                f"these cells fire at {at_threshold:.0f} Hz at threshold and {rising[-1]:.0f} Hz "
                "at most: check the neuron's equations, noise and dt"
            )
        return np.interp(rates, rising, self.currents)


@functools.lru_cache(maxsize=256)
def response_of(neuron: Neuron, dt: float) -> Response:
    """Measure the cell as it is simulated: in steps of `dt` ms, with its noise.

    The textbook curve of the continuous, noise-free cell is too far off to hold a memory.
    """
    counting = dataclasses.replace(
        neuron, equations=f"{neuron.equations}\ntally : 1", reset=f"{neuron.reset}\ntally += 1"
    )
    currents = _CURRENTS.repeat(_CELLS_PER_CURRENT)
    phases = np.resize(np.linspace(0, 1, _CELLS_PER_CURRENT, endpoint=False), currents.size)
    cells = counting.group("cells", currents.size, "bias", {"bias": currents, "v": phases})
    simulator = start(Network([cells], dt=dt), seed=0)
    end = _SETTLE + _DURATION
    tallies = simulator.run(end, read=["cells.tally"], at=[_SETTLE, end])["cells.tally"]
    if simulator.diverged:
        raise ParameterError(f"the neuron's equations diverge under a steady current at dt={dt}")
    counts = (tallies[1] - tallies[0]).reshape(-1, _CELLS_PER_CURRENT)
    seconds = _DURATION / 1000
    return Response(_CURRENTS, counts.mean(axis=1) / seconds, counts.var(axis=1) / seconds)
