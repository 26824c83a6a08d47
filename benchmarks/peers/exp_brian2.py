"""The EXP circuits of `exp_job` in Brian2: one group in float32, with the recurrence factored."""

import brian2
import numpy as np
from brian2 import ms

from benchmarks.harness import Timing, clock
from benchmarks.peers.process import ENVIRONMENT, Job
from benchmarks.peers.standalone import FLAGS, time_standalone

_CONSTANTS = ("bias", "from_u", "from_target", "blocked")


def standalone(job: Job) -> Timing:
    timing = time_standalone(job["name"], lambda: _network(job), job["duration"])
    return Timing(timing.seconds, timing.result["readings"].u.T)


def cython(job: Job) -> Timing:
    brian2.prefs.codegen.target = "cython"
    brian2.prefs.codegen.cpp.extra_compile_args_gcc = FLAGS
    brian2.prefs.codegen.runtime.cython.cache_dir = str(ENVIRONMENT / "builds" / "cython")
    network, reports = _network(job), []
    # Reports come just before the first step and after the last: code generation is left out.
    network.run(job["duration"] * ms, report=lambda *_: reports.append(clock()), namespace={})
    return Timing(reports[-1] - reports[0], network["readings"].u.T)


def _network(job: Job) -> brian2.Network:
    brian2.prefs.core.default_float_dtype = np.float32
    np.seterr(over="ignore")  # Brian2 checks its results against 1e50, which float32 cannot hold.
    brian2.defaultclock.dt = job["dt"] * ms
    names = {key: job[key] for key in ("noise", "decay", "reach") if key in job}
    names |= {
        key: brian2.TimedArray(job[key], job["window"] * ms, name=key) for key in ("target", "gate")
    }
    names["tau"] = job["tau"] * ms
    state, *others = _spiking(job, names) if job["spiking"] else _rate(job, names)
    state.u = job["u"]
    readings = brian2.StateMonitor(state, "u", True, dt=job["window"] * ms, name="readings")
    return brian2.Network(state, readings, *others)


def _rate(job: Job, names: dict) -> list:
    equations = "du/dt = gain * gate(t) * (reach * target(t) - u) / tau : 1\ngain : 1 (constant)"
    state = brian2.NeuronGroup(
        len(job["u"]), equations, method="euler", namespace=names, name="state"
    )
    state.gain = job["gain"]
    return [state]


def _spiking(job: Job, names: dict) -> list:
    circuits, size = job["v"].shape
    circuit_of = np.repeat(np.arange(circuits), size)
    state = brian2.NeuronGroup(circuits, "u : 1", namespace=names, name="state")
    state.run_regularly("u *= decay", when="thresholds", name="decay")

    noise = "+ noise * sqrt(2 / tau) * xi" if job["noise"] else ""
    equations = f"""
        dv/dt = (bias + from_u * u + outside - v) / tau {noise} : 1 (unless refractory)
        outside = from_target * target(t) - blocked * (1 - gate(t)) : 1
        u : 1 (linked)
    """ + "\n".join(f"{name} : 1 (constant)" for name in _CONSTANTS)
    cells = brian2.NeuronGroup(
        circuits * size,
        equations,
        threshold="v > 1",
        reset="v = 0",
        refractory=2 * ms,
        method="euler",
        namespace=names,
        name="cells",
    )
    cells.run_regularly("v = clip(v, -1, inf)", when="after_groups", name="lower_bound")
    cells.u = brian2.linked_var(state, "u", index=circuit_of if circuits > 1 else None)
    cells.set_states({name: job[name].ravel() for name in ("v", *_CONSTANTS)})

    decoders = brian2.Synapses(
        cells, state, "kick : 1 (constant)", on_pre="u_post += kick", name="decoders"
    )
    decoders.connect(i=np.arange(circuits * size), j=circuit_of)
    decoders.kick = job["kick"].ravel()
    return [state, cells, decoders]
