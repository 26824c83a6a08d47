"""The EXP circuits of `exp_job` in Nengo: one ensemble in float32, with sparse weights.

Nengo's own LIF integrates differently, which would mistune the weights; `EulerLIF` is cheaper.
"""

from typing import ClassVar

import nengo
import numpy as np
import scipy.sparse

from benchmarks.harness import Timing, time_call
from benchmarks.peers.process import Job


class EulerLIF(nengo.neurons.NeuronType):
    state: ClassVar = {"voltage": nengo.dists.Choice([0])}
    spiking = True
    leak = nengo.params.NumberParam("leak")
    noise = nengo.params.NumberParam("noise")

    def __init__(self, leak: float, noise: float, voltage: np.ndarray) -> None:
        super().__init__(initial_state={"voltage": voltage})
        self.leak, self.noise, self.rng = leak, noise, np.random.default_rng(0)

    def max_rates_intercepts(self, gain: np.ndarray, bias: np.ndarray) -> tuple:
        """Nengo asks for these, but needs them only to solve weights, which are given."""
        return np.zeros_like(gain), np.zeros_like(gain)

    def step(self, dt: float, current: np.ndarray, output: np.ndarray, voltage: np.ndarray) -> None:
        voltage += self.leak * (current - voltage)
        if self.noise:
            voltage += self.noise * self.rng.standard_normal(voltage.shape, np.float32)
        np.maximum(voltage, -1, out=voltage)
        voltage *= 1 - output  # Both the reset and the refractory step of a cell that just fired.
        np.greater(voltage, 1, out=output)


def run(job: Job) -> Timing:
    nengo.rc["precision"]["bits"] = "32"
    nengo.rc["decoder_cache"]["enabled"] = "False"
    dt, steps = job["dt"] / 1000, round(job["window"] / job["dt"])
    with nengo.Network() as network:
        shown = np.column_stack([job["target"], job["gate"]])
        inputs = nengo.Node(lambda t: shown[(round(t / dt) - 1) // steps])
        u = (_spiking if job["spiking"] else _rate)(job, inputs)
        probe = nengo.Probe(u, sample_every=job["window"] / 1000)
    with nengo.Simulator(network, dt=dt, progress_bar=False) as simulator:
        timing = time_call(lambda: simulator.run(job["duration"] / 1000), runs=1, warm=False)
        return Timing(timing.seconds, np.vstack([job["u"], simulator.data[probe][:-1]]))


def _rate(job: Job, inputs: nengo.Node) -> nengo.Node:
    u, pull, reach = job["u"].copy(), job["gain"] * job["dt"] / job["tau"], job["reach"]

    def step(t: float, shown: np.ndarray) -> np.ndarray:
        u[:] += pull * shown[1] * (reach * shown[0] - u)
        return u

    units = nengo.Node(step, size_in=2, size_out=len(u))
    nengo.Connection(inputs, units, synapse=None)
    return units


def _spiking(job: Job, inputs: nengo.Node) -> nengo.Node:
    leak, size = job["dt"] / job["tau"], job["v"].size
    cells = nengo.Ensemble(
        size,
        1,
        neuron_type=EulerLIF(leak, job["noise"] * (2 * leak) ** 0.5, job["v"].ravel()),
        gain=np.ones(size),
        bias=(job["bias"] - job["blocked"]).ravel(),
        n_eval_points=2,
    ).neurons
    outside = np.column_stack([job["from_target"].ravel(), job["blocked"].ravel()])
    nengo.Connection(inputs, cells, transform=outside, synapse=None)
    u = nengo.Node(size_in=len(job["u"]))
    synapse = -job["dt"] / 1000 / np.log(job["decay"])
    nengo.Connection(cells, u, transform=_blocks(job["kick"] / (1 - job["decay"])), synapse=synapse)
    nengo.Connection(u, cells, transform=_blocks(job["from_u"], transposed=True), synapse=None)
    return u


def _blocks(rows: np.ndarray, transposed: bool = False) -> np.ndarray | nengo.Sparse:
    """Return the matrix that joins each circuit's cells to its own u."""
    if len(rows) == 1:
        return rows.T if transposed else rows
    matrix = scipy.sparse.block_diag(rows[:, None], dtype=np.float32)
    matrix = scipy.sparse.csr_matrix(matrix.T if transposed else matrix)
    return nengo.Sparse(matrix.shape, init=matrix)
