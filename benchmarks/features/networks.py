"""Networks of a lab's own.

Our time is `start` and `run`, so it includes sorting the synapses. Brian2's is its simulation loop
alone, with hand-written `Synapses` at dt = 0.1 ms. Everything is in double precision. The benchmark
fails if mean rates (in the note: ours, then Brian2's) differ by 25%, or final states from NumPy's
and JAX's by 10⁻⁶. Memory is the peak above that of importing the engine and Brian2.
"""

import subprocess
import sys
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from benchmarks.harness import Row, Timing, time_call
from benchmarks.peers import networks_job as job_of
from benchmarks.peers.process import CHECKOUT, run_peer
from leakybayes.circuits import Group, Network, PoissonInput, Projection, poisson_cells, start
from leakybayes.model import Output

#: Name, model, cells, share of pairs that are joined, shortest and longest delay, and ms to run.
SPIKING = [
    ("CUBA", "cuba", 4000, 0.02, 0, 0, 5000),
    ("CUBA, delays of 0.1–5 ms", "cuba", 4000, 0.02, 0.1, 5, 5000),
    ("Brunel", "brunel", 12_500, 0.1, 1.5, 1.5, 1000),
    ("Brunel, delays of 1–2 ms", "brunel", 12_500, 0.1, 1, 2, 1000),
    ("Hodgkin–Huxley network", "traub", 4000, 0.02, 0, 0, 300),
    ("STDP, 1,000 inputs", "song", 1, 1, 0, 0, 20_000),
    ("STDP, 1,000 inputs", "song", 100, 1, 0, 0, 5000),
]
_FIELDS = ("model", "cells", "density", "shortest", "longest", "duration")


def rows(long: bool) -> Iterator[Row]:
    for number, (case, *values) in enumerate(SPIKING):
        job = dict(zip(_FIELDS, values, strict=True))
        network = spiking_network(**job)
        ours = time_call(lambda: mean_rate(network, job["duration"]))
        peer = run_peer("networks_brian2:run", job | {"name": f"network-{number}"})
        if abs(ours.result / peer.result - 1) > 0.25:
            raise RuntimeError(f"{case}: {ours.result:.1f} Hz against {peer.result:.1f} Hz")
        size = f"{job['cells']:,} cell{'s' * (job['cells'] > 1)}, {job['duration'] / 1000:g} s"
        note = f"{ours.result:.1f} Hz; {peer.result:.1f} Hz"
        yield Row(case, size, ours, {"Brian2 standalone": peer}, note)
    yield from _growth()
    yield from _against_arrays()


def spiking_network(
    model: str, cells: int, density: float, shortest: float, longest: float, **_: Any
) -> Network:
    from brian2 import mV, nS

    rng = np.random.default_rng(1)

    def group(equations: dict, values: dict, **options: Any) -> Group:
        rest = {name: value for name, value in equations.items() if name != "model"}
        return Group("cells", cells, equations["model"], values=values, **rest, **options)

    def recurrent(population: Group, statements: Sequence[str]) -> Network:
        links = []
        for name, on_pre, senders in zip(
            ("exciting", "inhibiting"),
            statements,
            np.split(np.arange(cells), [cells * 4 // 5]),
            strict=True,
        ):
            counts = np.zeros(cells + 1, np.int32)
            counts[senders + 1] = rng.binomial(cells, density, senders.size)
            targets = [
                np.sort(rng.choice(cells, n, replace=False)).astype(np.int32) for n in counts
            ]
            parts = (
                np.ones(counts.sum(), np.int8),
                np.concatenate(targets),
                counts.cumsum(dtype=np.int32),
            )
            delay = (
                shortest if shortest == longest else rng.uniform(shortest, longest, counts.sum())
            )
            weights = sparse.csr_array(parts, shape=(cells, cells))
            links.append(Projection(name, "cells", "cells", weights, on_pre=on_pre, delay=delay))
        return Network([population], projections=links, dt=0.1)

    if model == "cuba":
        values = {"v": rng.uniform(-60, -50, cells) * mV}
        return recurrent(group(job_of.CUBA, values, refractory=5), job_of.CUBA_SYNAPSES)
    if model == "brunel":
        values = {"v": rng.uniform(0, 20, cells) * mV}
        drive = PoissonInput("v", 20, "0.1*mV", sources=1000)
        population = group(job_of.BRUNEL, values, refractory=2, poisson=[drive])
        return recurrent(population, job_of.BRUNEL_SYNAPSES)
    if model == "traub":
        values = {"v": rng.normal(-65, 5, cells) * mV, "ge": rng.uniform(0, 80, cells) * nS}
        values["gi"] = rng.uniform(0, 400, cells) * nS
        return recurrent(group(job_of.TRAUB, values, refractory=3), job_of.TRAUB_SYNAPSES)
    weights = rng.uniform(0, 0.01, (1000, cells))
    learning = Projection(
        "learning", "inputs", "cells", weights, plasticity=job_of.STDP, **job_of.STDP_STATEMENTS
    )
    groups = [poisson_cells("inputs", 1000, 15), group(job_of.SONG, {"v": -60 * mV})]
    return Network(groups, projections=[learning], dt=0.1)


def mean_rate(network: Network, duration: float, record: Sequence[str] = ()) -> float:
    simulator = start(network, seed=1, record=record)
    simulator.run(duration)
    simulator.recording.write(Output())
    return float(simulator["cells.spike_count"]) / network.group("cells").size / duration * 1000


_PEAK = """
import re, sys
from pathlib import Path
def peak():
    return int(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1]) / 1000
from benchmarks.features.networks import mean_rate, spiking_network
import brian2, leakybayes.circuits.engines.fast.simulator
bare = peak()
mean_rate(spiking_network("cuba", int(sys.argv[1]), float(sys.argv[2]), 0, 0), 1000)
print(f"; {peak() - bare:.0f} MB", end="")
"""


def _growth() -> Iterator[Row]:
    """Time CUBA as it grows and as it is recorded."""
    for cells, each in ((4000, 80), (4000, 800), (40_000, 80)):
        network = spiking_network("cuba", cells, each / cells, 0, 0)
        plain = time_call(lambda: mean_rate(network, 1000))
        recorded = time_call(lambda: mean_rate(network, 1000, ["spikes"]))
        command = [sys.executable, "-c", _PEAK, str(cells), str(each / cells)]
        note = (
            f"{plain.result:.1f} Hz; {recorded.seconds / plain.seconds:.2f}× with spikes recorded"
        )
        if sys.platform == "linux":
            note += subprocess.check_output(command, cwd=CHECKOUT, text=True)
        yield Row(f"CUBA, {each} synapses a cell", f"{cells:,} cells, 1 s", plain, note=note)


def _against_arrays() -> Iterator[Row]:
    rng = np.random.default_rng(1)
    for size, steps in ((200, 20_000), (1000, 500)):
        # Just below the edge of chaos, so that rounding does not grow.
        weights, x = rng.normal(0, 0.9 / size**0.5, (size, size)), rng.normal(size=size)
        units = Group("cells", size, "dv/dt = (drive - v) / (10*ms) : 1", values={"v": x})
        link = Projection("drive", "cells", "cells", weights, activity="tanh(v)")
        job = {"weights": weights, "x": x, "steps": steps, "dt": 0.1}
        first = {"cells.drive": np.tanh(x) @ weights}
        yield _row("Dense rate network", Network([units], [], [link], dt=0.1), job, first)
    drive = rng.uniform(0, 20, 1000)
    cells = Group("cells", 1000, job_of.SQUID, values={"drive": drive, **job_of.SQUID_REST})
    job = {"drive": drive, "steps": 5000, "dt": 0.01}
    yield _row("Hodgkin–Huxley cells", Network([cells], dt=0.01), job, {})


def _row(case: str, network: Network, job: dict, first: dict) -> Row:
    def run() -> np.ndarray:
        simulator = start(network, seed=1)
        for name, values in first.items():
            simulator[name] = values
        simulator.run(job["steps"] * job["dt"])
        return simulator["cells.v"]

    ours = time_call(run)
    peers: dict[str, Timing] = {
        name: run_peer(f"networks_arrays:in_{name.lower()}", job) for name in ("NumPy", "JAX")
    }
    for name, peer in peers.items():
        np.testing.assert_allclose(ours.result, peer.result, atol=1e-6, err_msg=f"{case}, {name}")
    return Row(case, f"{network.groups[0].size:,} cells, {job['steps']:,} steps", ours, peers)
