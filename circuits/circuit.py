"""What every circuit is: a model that describes a network and reads its answers from it."""

import abc
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np

from leakybayes.circuits.engines import Simulator, start
from leakybayes.circuits.network import Network
from leakybayes.claims import Manipulation
from leakybayes.errors import ParameterError
from leakybayes.model import Model, Output, RunOptions
from leakybayes.parameters import parameter
from leakybayes.seeds import resolve_seed
from leakybayes.trials import Trials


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
                f"dt={network.dt:g}; give it dt=self.dt, as with dataclasses.replace"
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

    @classmethod
    def run_many(
        cls, models: Sequence[Self], trials: Trials, options: RunOptions
    ) -> Iterator[Output | Exception]:
        """Call each circuit's own `run`, and advance side by side the networks that are alike."""
        if len(models) < 2 or not _may_join(options):
            yield from super().run_many(models, trials, options)
            return
        from leakybayes.circuits.engines.fast.lanes import kernels, together

        for first in range(0, len(models), kernels.WIDEST):
            some = models[first : first + kernels.WIDEST]
            yield from together.run_together(partial(each.run, trials, options) for each in some)

    def runs_at_once(self, options: RunOptions) -> int:
        if not _may_join(options):
            return 1
        from leakybayes.circuits.engines.fast.lanes import kernels

        network = self.describe(options.seed)
        return kernels.widest(network) if kernels.gains_from_lanes(network) else 1

    def start(self, options: RunOptions) -> Simulator:
        """Set the network up on the chosen engine."""
        network = self.simulated_network(options.seed)
        network = network if options.noise else network.without_noise()
        if _may_join(options):
            from leakybayes.circuits.engines.fast.lanes import kernels, together

            if together.among_others() and kernels.gains_from_lanes(network):
                return together.Copy(network, options.seed, ())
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


def _may_join(options: RunOptions) -> bool:
    return options.engine == "fast" and not options.record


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
