"""The circuits of `circuit_job` in Nengo: one ensemble in float32, with sparse weights.

Nengo's own LIF integrates differently, which would mistune the weights; `EulerLIF` is cheaper.
One node holds the numbers of every circuit.
"""

import json
from typing import ClassVar

import nengo
import numpy as np
import scipy.sparse

from benchmarks.harness import Timing, time_call
from benchmarks.peers.process import Job

FUNCTIONS = {name: getattr(np, name) for name in ("abs", "clip", "sqrt", "exp", "log", "inf")}
FUNCTIONS["int"] = np.float32


class EulerLIF(nengo.neurons.NeuronType):
    state: ClassVar = {"voltage": nengo.dists.Choice([0])}
    spiking = True
    leak = nengo.params.NumberParam("leak")
    noise = nengo.params.NumberParam("noise")

    def __init__(self, leak: float, noise: float, voltage: np.ndarray) -> None:
        """`voltage` is over (circuit, cell)."""
        super().__init__(initial_state={"voltage": voltage.ravel()})
        self.leak, self.noise, self.shape = leak, noise, voltage.shape
        self.rng = np.random.default_rng(0)

    def max_rates_intercepts(self, gain: np.ndarray, bias: np.ndarray) -> tuple:
        """Nengo asks for these, but needs them only to solve weights, which are given."""
        return np.zeros_like(gain), np.zeros_like(gain)

    def step(self, dt: float, current: np.ndarray, output: np.ndarray, voltage: np.ndarray) -> None:
        voltage += self.leak * (current - voltage)
        if self.noise:
            by_circuit = voltage.reshape(self.shape)
            by_circuit += self.noise * self.rng.standard_normal(self.shape[1], np.float32)
        np.maximum(voltage, -1, out=voltage)
        voltage *= 1 - output  # Both the reset and the refractory step of a cell that just fired.
        np.greater(voltage, 1, out=output)


def run(job: Job) -> Timing:
    nengo.rc["precision"]["bits"] = "32"
    nengo.rc["decoder_cache"]["enabled"] = "False"
    about, circuits, dt = json.loads(job["description"]), job["circuits"], job["dt"] / 1000
    pools, period, readings = about["pools"], round(job["period"] / job["dt"]), []
    names = FUNCTIONS | about["constants"] | {k: np.array(v) for k, v in about["state"].items()}
    step, drives = (compile("\n".join(about[part]), part, "exec") for part in ("step", "drives"))

    def synapses(t: float, outputs: np.ndarray) -> np.ndarray:
        """Finish the step before with its spikes, and return this step's drives."""
        if (now := round(t / dt) - 1) > 0:
            names.update({f"{p}_output": outputs[k :: len(pools)] for k, p in enumerate(pools)})
            exec(step, names)
        if now >= 0 and now % period == 0:
            readings.append(np.array([names[name] for name in about["read"]]))
        names.update({name: job[name][max(now, 0)] for name in about["inputs"]})
        exec(drives, names)
        return np.column_stack([names[f"{pool}_x"] for pool in pools]).ravel()

    def joined(part: str) -> np.ndarray:
        return np.tile(np.concatenate([job[f"{pool}_{part}"] for pool in pools]), (circuits, 1))

    def blocks(part: str) -> scipy.sparse.csr_matrix:
        rows = [
            np.ones((1, job[f"{pool}_v"].size)) * job[f"{pool}_{part}"] for pool in pools
        ] * circuits
        return scipy.sparse.block_diag(rows, "csr", np.float32)

    with nengo.Network() as network:
        neuron, size = EulerLIF(job["leak"], job["noise"], joined("v")), joined("v").size
        tuning = {"gain": np.ones(size), "bias": joined("bias").ravel(), "n_eval_points": 2}
        cells = nengo.Ensemble(size, 1, neuron_type=neuron, **tuning).neurons
        node = nengo.Node(synapses, size_in=circuits * len(pools), size_out=circuits * len(pools))
        nengo.Connection(cells, node, transform=_transform(blocks("kick")), synapse=0)
        nengo.Connection(node, cells, transform=_transform(blocks("encoder").T), synapse=None)
    with nengo.Simulator(network, dt=dt, progress_bar=False) as simulator:
        timing = time_call(lambda: simulator.run(job["duration"] / 1000), runs=1, warm=False)
    return Timing(timing.seconds, np.array(readings))


def _transform(matrix: scipy.sparse.spmatrix) -> np.ndarray | nengo.Sparse:
    if min(matrix.shape) < 8:
        return matrix.toarray()
    return nengo.Sparse(matrix.shape, init=scipy.sparse.csr_matrix(matrix))
