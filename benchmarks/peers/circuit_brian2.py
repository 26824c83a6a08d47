"""The circuits of `circuit_job` in Brian2: float32, with event-driven decoders.

One group holds the numbers of every circuit, and one holds all their cells. Several circuits read
their noise from a third, which draws it once.
"""

import json

import brian2
import numpy as np
from brian2 import ms

from benchmarks.harness import Timing
from benchmarks.peers.process import Job
from benchmarks.peers.standalone import time_standalone


def standalone(job: Job) -> Timing:
    about = json.loads(job["description"])
    timing = time_standalone(job["name"], lambda: _network(job, about), job["duration"])
    readings = np.array([getattr(timing.result["readings"], name) for name in about["read"]])
    return Timing(timing.seconds, readings.transpose(2, 0, 1))


def _network(job: Job, about: dict) -> brian2.Network:
    brian2.prefs.core.default_float_dtype = np.float32
    np.seterr(over="ignore")  # Brian2 checks its results against 1e50, which float32 cannot hold.
    brian2.BrianLogger.suppress_name("only_threshold")
    brian2.defaultclock.dt = dt = job["dt"] * ms
    names = about["constants"] | {
        f"{name}_at": brian2.TimedArray(job[name], dt, name=f"{name}_at")
        for name in about["inputs"]
    }
    outputs = [f"{pool}_output" for pool in about["pools"]]
    drives = [line.split()[0] for line in about["drives"]]
    equations = "\n".join(f"{name} : 1" for name in (*about["state"], *outputs, *drives))
    state = brian2.NeuronGroup(job["circuits"], equations, namespace=names, name="state")
    state.set_states(about["state"])
    shown = [f"{name} = {name}_at(t)" for name in about["inputs"]]
    state.run_regularly("\n".join([*shown, *about["drives"]]), name="drives")
    step = [*shown, *about["step"], *(f"{name} = 0" for name in outputs)]
    state.run_regularly("\n".join(step), when="end", name="signals")
    readings = brian2.StateMonitor(
        state, about["read"], True, dt=job["period"] * ms, name="readings"
    )
    network = brian2.Network(state, readings)
    for pool in about["pools"]:
        network.add(_pool(job, pool, state, f"{pool}_offset" in drives))
    return network


def _pool(job: Job, name: str, state: brian2.NeuronGroup, offset: bool) -> list:
    circuits, size = job["circuits"], job[f"{name}_v"].size
    circuit_of, cell_of = np.divmod(np.arange(circuits * size), size)
    shared = circuits > 1 and job["noise"]
    links = ["x", *["offset"] * offset]
    lines = ["v : 1", "bias : 1 (constant)", "encoder : 1 (constant)"]
    lines += [f"{link} : 1 (linked)" for link in (*links, *["normal"] * bool(shared))]
    noise = f" + {job['noise']} * {'normal' if shared else 'randn()'}" if job["noise"] else ""
    new = f"v + {job['leak']} * (bias + encoder * x{' + offset' * offset} - v){noise}"
    cells = brian2.NeuronGroup(circuits * size, "\n".join(lines), threshold="v > 1", name=name)
    # A cell that has just fired is reset by its refractory step.
    cells.run_regularly(f"v = int(v <= 1) * clip({new}, -1, inf)", when="groups", name=f"{name}_v")
    for link in links:
        index = circuit_of if circuits > 1 else None
        setattr(cells, link, brian2.linked_var(state, f"{name}_{link}", index=index))
    cells.set_states({key: job[f"{name}_{key}"][cell_of] for key in ("v", "bias", "encoder")})
    kick = f"{name}_output_post += {job[f'{name}_kick']}"
    decoders = brian2.Synapses(cells, state, on_pre=kick, name=f"{name}_decoders")
    decoders.connect(i=np.arange(circuits * size), j=circuit_of)
    if not shared:
        return [cells, decoders]
    source = brian2.NeuronGroup(size, "normal : 1", name=f"{name}_noise")
    source.run_regularly("normal = randn()", name=f"{name}_draws")
    cells.normal = brian2.linked_var(source, "normal", index=cell_of)
    return [cells, decoders, source]
