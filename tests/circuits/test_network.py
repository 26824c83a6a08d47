from dataclasses import replace

import numpy as np
import pytest

from leakybayes.circuits import (
    Blocks,
    ExpCircuit,
    Group,
    Network,
    PoissonInput,
    Projection,
    Signal,
    SpikeTimes,
    Steps,
    effective_weights,
    pulses,
    spike_source,
    start,
    to_brian2,
)
from leakybayes.circuits.engines.brian.library import brian2
from leakybayes.errors import ParameterError

CELLS = Group("cells", 3, "x : 1")


def joined(weights, **options):
    return Network([CELLS], [], [Projection("link", "cells", "cells", weights, **options)])


@pytest.mark.parametrize(
    ("build", "named"),
    [
        (lambda: Group("cells", 0), "size"),
        (lambda: Group("cells", 3, values={"bias": [1, 2]}), "bias"),
        (lambda: Group("cells", 3, values={"bias": np.nan}), "bias"),
        (lambda: Group("cells", 3, reset="v = 0"), "threshold"),
        (lambda: Signal("pool", "cells", synapse=5 * brian2.mV), "synapse"),
        (lambda: Group("cells", True), "size"),
        (lambda: Group("cells", 3, poisson=[PoissonInput("v", 1, 1, cells=range(4))]), "range"),
        (lambda: Network([replace(CELLS, poisson=[PoissonInput("x", 2000, 1)])]), "more sources"),
        (lambda: joined(Blocks(np.ones(2))), "equal runs"),
        (lambda: joined(np.eye(3), delay=[1, 2]), "delay"),
        (lambda: joined(np.eye(3), delay=-1), "delay"),
        (lambda: joined(np.eye(3), delay=1e9), "100,000,000 at most"),
        (lambda: joined(np.broadcast_to(1.0, (10**6, 10**6))), "at most 100,000,000"),
        (lambda: joined(np.eye(3), on_pre="x += w"), "threshold in 'cells'"),
        (lambda: joined(np.eye(3), on_pre="x += w", synapse=5), "no effect"),
        (lambda: joined(np.eye(3), plasticity="dw/dt = -w/ms : 1 (event-driven)"), "on_pre"),
        (lambda: spike_source("cue", 2, SpikeTimes([2], [1])), "from 0 to 1"),
        (lambda: Network([CELLS, CELLS]), "'cells'"),
        (lambda: Network([CELLS], inputs=["no good"]), "'no good'"),
        (lambda: Network([CELLS], [Signal("pool", "cell")]), "did you mean 'cells'"),
        (lambda: Network([CELLS], response="go"), "'go'"),
        (lambda: Network([CELLS], dt=0), "dt"),
        (lambda: Network([CELLS], [], [Projection("link", "cells", "cells", np.eye(2))]), "shape"),
        (lambda: Projection("link", "cells", "cells", 1, plasticity="w : 1"), "matrix"),
    ],
)
def test_a_faulty_description_names_the_fault(build, named):
    with pytest.raises(ParameterError, match=named):
        build()


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ({"inputs": {"gait": pulses(0, 1)}}, "did you mean 'gate'"),
        ({"inputs": {"gate": Steps([-5], [1])}}, "0 ms or more"),
        ({"read": ["hold"]}, "did you mean 'held'"),
        ({"at": [20]}, "within the run"),
        ({"until_response": True}, "response"),
    ],
)
def test_a_faulty_run_names_the_fault(arguments, named):
    simulator = start(ExpCircuit(level="rate").describe(0), seed=0)
    with pytest.raises(ParameterError, match=named):
        simulator.run(10, **arguments)


def test_effective_weights_add_factored_and_dense_routes():
    encoder, decoder = np.array([1.0, -2.0]), np.array([3.0, 5.0])
    dense = np.array([[0.0, 10.0], [20.0, 0.0]])
    cells = Group(
        "cells",
        2,
        "dv/dt = (current - v) / ms : 1\ncurrent = 1 + encoder * pool + 2 * link : 1",
        threshold="v > 1",
        values={"encoder": encoder, "decoder": decoder},
    )
    network = Network(
        [cells],
        [Signal("pool", "cells", "decoder * spikes")],
        [Projection("link", "cells", "cells", dense)],
    )
    weights = effective_weights(network)["cells", "cells"]
    np.testing.assert_allclose(weights, np.outer(decoder, encoder) + 2 * dense)


def test_the_exported_network_runs_and_extends_in_plain_brian2(monkeypatch):
    monkeypatch.setitem(brian2.prefs, "codegen.target", "numpy")
    circuit = ExpCircuit(neurons=60, noise=0)
    network = to_brian2(circuit, seed=4)
    monitor = brian2.SpikeMonitor(network["memory1"])
    network.add(monitor)
    network["signals"].gate = network["signals"].target = 1
    network.run(100 * brian2.ms)

    simulator = start(circuit.describe(4), seed=4)
    simulator["gate"] = simulator["target"] = 1
    simulator.run(100)
    assert monitor.num_spikes == simulator["memory1.spike_count"] > 50
