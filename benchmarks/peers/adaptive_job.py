"""Our adaptive circuit as text and arrays for Brian2, in the form that runs fastest there.

Each population sends its spikes, through event-driven synapses, to one cell that holds every
signal and the plastic gain. A peer returns α, read every `period` ms from time 0.
"""

import json
from typing import Any

import numpy as np

from leakybayes.circuits import AdaptiveCircuit
from leakybayes.circuits.network import names_in
from leakybayes.trials import DEFAULT_ONSET_SPACING


def adaptive_job(circuit: AdaptiveCircuit, outcomes: np.ndarray, seed: int) -> dict[str, Any]:
    """Describe a spiking circuit with two categories."""
    network, duration = circuit.describe(seed), DEFAULT_ONSET_SPACING * len(outcomes)
    synapse, populations = network.group("synapse"), network.spiking_groups
    numbers = {n: v for group in network.groups for n, v in group.values.items() if not np.ndim(v)}
    state = {name: numbers.pop(name, 0.0) for name in synapse.equations.replace(": 1", "").split()}
    state |= {signal.name: signal.initial for signal in network.signals}
    state |= dict.fromkeys([*network.inputs, *(f"{p.name}_output" for p in populations)], 0.0)

    step = [synapse.each_step]
    for signal in network.signals:
        activity = signal.activity.replace("decoder * spikes", f"{signal.source}_output")
        decay = network.decay(signal)
        step.append(f"new_{signal.name} = {decay} * {signal.name} + {1 - decay} * ({activity})")
    step += [f"{signal.name} = new_{signal.name}" for signal in network.signals]
    step += [f"{population.name}_output = 0" for population in populations]

    cells = {
        p.name: {"equations": p.equations, "reads": sorted(names_in(p.equations) & state.keys())}
        for p in populations
    }
    description = {"numbers": numbers, "state": state, "step": "\n".join(step), "cells": cells}
    job = {
        "name": f"adaptive-{circuit.gains}-{circuit.neurons}",
        "description": json.dumps(description | {"inputs": network.inputs}),
        "dt": circuit.dt,
        "period": DEFAULT_ONSET_SPACING,
        "duration": duration,
    }
    for population in populations:
        for name in ("v", "bias", "encoder", "decoder"):
            job[f"{population.name}_{name}"] = population.values[name]
    clock = np.arange(0, duration, circuit.dt)
    onsets = DEFAULT_ONSET_SPACING * np.arange(len(outcomes))
    for name, (times, values) in circuit.stimulus(outcomes, onsets).items():
        job[name] = np.r_[0.0, values][np.searchsorted(times, clock, side="right")]
    return job
