"""Four classic networks as a Brian2 user would write them, timed as C++ standalone."""

import brian2
import numpy as np
from brian2 import Hz, NeuronGroup, PoissonGroup, PoissonInput, SpikeMonitor, Synapses, ms, mV

from benchmarks.harness import Timing
from benchmarks.peers import networks_job as job_of
from benchmarks.peers.process import Job
from benchmarks.peers.standalone import time_standalone


def run(job: Job) -> Timing:
    """Run ``job["model"]``; the result is its cells' mean rate in Hz."""

    def build() -> brian2.Network:
        brian2.seed(1)
        cells, *others = _MODELS[job["model"]](job)
        return brian2.Network(cells, *others, SpikeMonitor(cells, record=False, name="counts"))

    timing = time_standalone(job["name"], build, job["duration"])
    return Timing(timing.seconds, np.mean(timing.result["counts"].count[:]) / job["duration"] * 1e3)


def _recurrent(cells: NeuronGroup, job: Job, excite: str, inhibit: str) -> list[Synapses]:
    """Join four excitatory cells to each inhibitory one, at random."""
    split, shortest, longest = len(cells) * 4 // 5, job["shortest"], job["longest"]
    delay = shortest * ms if shortest == longest else None
    links = [
        Synapses(cells[:split], cells, on_pre=excite, delay=delay, name="exciting"),
        Synapses(cells[split:], cells, on_pre=inhibit, delay=delay, name="inhibiting"),
    ]
    for link in links:
        link.connect(p=job["density"], namespace={})
        if delay is None:
            link.delay = f"({shortest} + {longest - shortest} * rand()) * ms"
    return links


def _cuba(job: Job) -> list:
    cells = NeuronGroup(job["cells"], **job_of.CUBA, refractory=5 * ms, name="cells")
    cells.v = "(-60 + 10 * rand()) * mV"
    return [cells, *_recurrent(cells, job, *job_of.CUBA_SYNAPSES)]


def _brunel(job: Job) -> list:
    cells = NeuronGroup(job["cells"], **job_of.BRUNEL, refractory=2 * ms, name="cells")
    cells.v = "20 * rand() * mV"
    drive = PoissonInput(cells, "v", 1000, 20 * Hz, 0.1 * mV)
    return [cells, drive, *_recurrent(cells, job, *job_of.BRUNEL_SYNAPSES)]


def _hodgkin_huxley(job: Job) -> list:
    cells = NeuronGroup(job["cells"], **job_of.TRAUB, refractory=3 * ms, name="cells")
    cells.v, cells.ge = "(-65 + 5 * randn()) * mV", "80 * rand() * nS"
    cells.gi = "400 * rand() * nS"
    return [cells, *_recurrent(cells, job, *job_of.TRAUB_SYNAPSES)]


def _song(job: Job) -> list:
    cells = NeuronGroup(job["cells"], **job_of.SONG, name="cells")
    cells.v = -60 * mV
    inputs = PoissonGroup(1000, 15 * Hz, name="inputs")
    link = Synapses(inputs, cells, job_of.STDP, **job_of.STDP_STATEMENTS, name="learning")
    link.connect()
    link.w = "0.01 * rand()"
    return [cells, inputs, link]


_MODELS = {"cuba": _cuba, "brunel": _brunel, "traub": _hodgkin_huxley, "song": _song}
