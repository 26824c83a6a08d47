"""The adaptive circuit of `adaptive_job` in Brian2."""

import json

import brian2
from brian2 import ms

from benchmarks.harness import Timing
from benchmarks.peers.process import Job
from benchmarks.peers.standalone import time_standalone


def standalone(job: Job) -> Timing:
    timing = time_standalone(job["name"], lambda: _network(job), job["duration"])
    return Timing(timing.seconds, timing.result["readings"].alpha[0])


def _network(job: Job) -> brian2.Network:
    brian2.defaultclock.dt = job["dt"] * ms
    described = json.loads(job["description"])
    inputs = described["inputs"]
    names = described["numbers"] | {
        f"{name}_at": brian2.TimedArray(job[name], job["dt"] * ms, name=f"{name}_at")
        for name in inputs
    }
    equations = "\n".join(f"{name} : 1" for name in described["state"])
    state = brian2.NeuronGroup(1, equations, namespace=names, name="state")
    state.set_states(described["state"])
    state.run_regularly("\n".join(f"{name} = {name}_at(t)" for name in inputs), name="inputs")
    state.run_regularly(described["step"], when="end", name="signals")
    readings = brian2.StateMonitor(state, "alpha", True, dt=job["period"] * ms, name="readings")
    network = brian2.Network(state, readings)

    for name, population in described["cells"].items():
        lines = [population["equations"], "bias : 1 (constant)", "encoder : 1 (constant)"]
        cells = brian2.NeuronGroup(
            job[f"{name}_v"].size,
            "\n".join([*lines, *(f"{read} : 1 (linked)" for read in population["reads"])]),
            threshold="v > 1",
            reset="v = 0",
            refractory=2 * ms,
            method="euler",
            namespace=names,
            name=name,
        )
        cells.run_regularly("v = clip(v, -1, inf)", when="after_groups", name=f"{name}_floor")
        cells.set_states({key: job[f"{name}_{key}"] for key in ("v", "bias", "encoder")})
        for read in population["reads"]:
            setattr(cells, read, brian2.linked_var(state, read))
        decoders = brian2.Synapses(
            cells,
            state,
            "kick : 1 (constant)",
            on_pre=f"{name}_output_post += kick",
            name=f"{name}_decoders",
        )
        decoders.connect()
        decoders.kick = job[f"{name}_decoder"] * 1000 / job["dt"]
        network.add(cells, decoders)
    return network
