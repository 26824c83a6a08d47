"""The two engines. Each runs any `Network`, and neither knows a particular circuit."""

from collections.abc import Sequence

from leakybayes.circuits.engines.simulator import Simulator
from leakybayes.circuits.network import Network
from leakybayes.errors import ParameterError
from leakybayes.model import Engine
from leakybayes.parameters import unknown_name

__all__ = ["Simulator", "start"]


def start(
    network: Network, *, seed: int, engine: Engine = "fast", record: Sequence[str] = ()
) -> Simulator:
    """Set a network up at its start.

    `record` holds ``"spikes"``, ``"traces"`` (every signal and input), or names such as
    ``"cells.v"`` and ``"cells.spikes"``. ``"cells.v[0, 10:20]"`` chooses cells, and the entry
    ``"every 5 ms"`` spaces all traces.
    """
    if engine == "fast":
        from leakybayes.circuits.engines.fast.simulator import FastSimulator

        return FastSimulator(network, seed, record)
    if engine == "brian2":
        from leakybayes.circuits.engines.brian.simulator import BrianSimulator

        return BrianSimulator(network, seed, record)
    raise ParameterError(unknown_name("engine", engine, ("fast", "brian2")))
