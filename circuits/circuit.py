"""What every circuit is: a model that describes a network and reads its answers from it."""

import abc
from dataclasses import replace
from typing import Any, Self

import numpy as np

from leakybayes.circuits.engines import Simulator, start
from leakybayes.circuits.network import Network
from leakybayes.claims import Manipulation
from leakybayes.errors import ParameterError
from leakybayes.model import Model, Output, RunOptions
from leakybayes.parameters import parameter
from leakybayes.seeds import resolve_seed


class Circuit(Model):
    """A model whose answers come from a simulated network.

    A subclass writes `describe`, and a `run` that begins with `start` and ends with `finish`.
    """

    dt: float = parameter(1.0, "Time step", unit="ms", ge=0.01, le=2, fit=False)

    @abc.abstractmethod
    def describe(self, seed: int) -> Network:
        """Return the network that a run with this seed simulates."""

    def simulated_network(self, seed: int) -> Network:
        """Return what `describe` gives, at this circuit's `dt`.

        A network that states a step of its own keeps it, unless the circuit was given another.
        """
        network = self.describe(seed)
        if network.dt == self.dt:
            return network
        if network.dt == Network.dt:
            return replace(network, dt=self.dt)
        if "dt" in self.model_fields_set or self.dt != Circuit.model_fields["dt"].default:
            raise ParameterError(
                f"{type(self).__name__}: dt is {self.dt:g} ms, but describe() gives a network with "
                f"dt={network.dt:g}; build it with dt=self.dt"
            )
        return network

    def check_record(self, names: tuple[str, ...]) -> None:
        """Accept any names here: the engine checks them against the network."""

    def noise_free(self) -> Self:
        """Return this circuit tuned for no noise. It is run with any that is left switched off."""
        return self

    def silenced(self, every: int = 1) -> Self | None:
        """Return this circuit silenced after every nth trial, for long enough to erase activity."""
        return None

    def manipulations(self) -> list[Manipulation]:
        """Return what the report should plot this circuit's error against."""
        return []

    def start(self, options: RunOptions) -> Simulator:
        """Set the network up on the chosen engine."""
        network = self.simulated_network(options.seed)
        network = network if options.noise else network.without_noise()
        return start(network, seed=options.seed, engine=options.engine, record=options.record)

    def finish(self, simulator: Simulator, output: Output, trial_times: np.ndarray) -> Output:
        """Add the recordings, when each trial began and the run ended (ms), and any divergence."""
        output.add("trial_time", trial_times, unit="ms")
        output.attrs["duration"] = simulator.time
        output.attrs["dt"] = simulator.network.dt
        simulator.recording.write(output)
        if simulator.diverged:
            output.faults.insert(0, "diverged: a variable became infinite or NaN")
        return output


def to_brian2(circuit: Circuit | Network, *, seed: int = 0) -> Any:
    """Return a circuit as a plain ``brian2.Network``, to run or extend in Brian2.

    Its objects bear the description's names. Inputs and signals are variables of the one-cell
    group ``"signals"``. `seed` draws the cells, as in `simulate`; ``brian2.seed`` fixes the noise.

    >>> from leakybayes.circuits import ExpCircuit
    >>> network = to_brian2(ExpCircuit(neurons=100), seed=1)
    >>> network["signals"].gate = 1
    >>> len(network["memory1"])
    50
    """
    from leakybayes.circuits.engines.brian.objects import brian_network

    network = (
        circuit if isinstance(circuit, Network) else circuit.simulated_network(resolve_seed(seed))
    )
    return brian_network(network)
