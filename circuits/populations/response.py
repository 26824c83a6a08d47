"""How a kind of cell fires under a steady current, measured by simulating it."""

import dataclasses
import functools
from typing import NamedTuple

import numpy as np

from leakybayes.circuits.engines import start
from leakybayes.circuits.network import Network
from leakybayes.circuits.populations.neuron import Neuron
from leakybayes.errors import ParameterError


class _Effort(NamedTuple):
    #: Close together near threshold, and reaching to 22.
    currents: np.ndarray
    cells_per_current: int
    #: In ms.
    settle: float
    duration: float


_FINE = _Effort(1 + np.sinh(np.linspace(-1.8, 3.75, 512)), 32, 500.0, 6000.0)
_ROUGH = _Effort(1 + np.sinh(np.linspace(-5.4, 6.7, 112)) / 20, 24, 200.0, 1500.0)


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

    def current_for(self, rates: np.ndarray, above: float = 1.0) -> np.ndarray:
        """Return the currents that give these rates. They must lie `above` this current."""
        rising = np.maximum.accumulate(self.rates)
        least = float(self.rate(np.array(above)))
        if not least < rates.min() <= rates.max() < rising[-1]:
            raise ParameterError(
                f"the circuit needs peak rates of {rates.min():.0f} to {rates.max():.0f} Hz, but "
                f"these cells can give {least:.0f} to {rising[-1]:.0f} Hz: "
                "check the neuron's equations, noise and dt"
            )
        return np.interp(rates, rising, self.currents)


@functools.lru_cache(maxsize=256)
def response_of(neuron: Neuron, dt: float, rough: bool = False) -> Response:
    """Measure the cell as it is simulated: in steps of `dt` ms, with its noise.

    The textbook curve of the continuous, noise-free cell is too far off to hold a memory.
    A `rough` curve is right to a few percent, and takes a twentieth of the time.
    """
    levels, repeats, settle, duration = _ROUGH if rough else _FINE
    counting = dataclasses.replace(
        neuron, equations=f"{neuron.equations}\ntally : 1", reset=f"{neuron.reset}\ntally += 1"
    )
    currents = levels.repeat(repeats)
    phases = np.resize(np.linspace(0, 1, repeats, endpoint=False), currents.size)
    cells = counting.group("cells", currents.size, "bias", {"bias": currents, "v": phases})
    simulator = start(Network([cells], dt=dt), seed=0)
    end = settle + duration
    tallies = simulator.run(end, read=["cells.tally"], at=[settle, end])["cells.tally"]
    if simulator.diverged:
        raise ParameterError(f"the neuron's equations diverge under a steady current at dt={dt}")
    counts = (tallies[1] - tallies[0]).reshape(-1, repeats)
    seconds = duration / 1000
    return Response(levels, counts.mean(axis=1) / seconds, counts.var(axis=1) / seconds)
