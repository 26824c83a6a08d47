"""A lab's own Brian2 network as a `Network`."""

import inspect
from collections.abc import Mapping
from typing import Any

from leakybayes.circuits.network import Network


def from_brian2(network: Any, namespace: Mapping[str, Any] | None = None) -> Network:
    """Return a ``brian2.Network``, in its present state, for `start` or a `Circuit` to run.

    It takes ``NeuronGroup`` (subgroups too), ``Synapses``, ``PoissonGroup``, ``PoissonInput``,
    ``SpikeGeneratorGroup`` and ``TimedArray``, under their own names. Monitors are left out, and
    anything else is refused by name. Constants come from `namespace`, or else from the caller's
    variables, and become values that `Network.with_values` can change.

    >>> import brian2
    >>> cells = brian2.NeuronGroup(10, "dv/dt = -v / tau : 1", name="cells")
    >>> network = from_brian2(brian2.Network(cells), {"tau": 10 * brian2.ms})
    >>> slower = network.with_values({"cells.tau": 20 * brian2.ms})
    """
    from leakybayes.circuits.engines.brian.reading import read_network

    if namespace is None:
        caller = inspect.stack(0)[1].frame
        namespace = caller.f_globals | dict(caller.f_locals)
    return read_network(network, namespace)
