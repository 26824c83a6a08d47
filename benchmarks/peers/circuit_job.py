"""Our spiking sequence circuits as text and arrays for the other simulators.

The circuits of a job differ only in a few weights. They share their cells and their noise, as the
cells of a sweep do. Each pool of cells follows

    τ·dv/dt = bias + encoder·<pool>_x + <pool>_offset − a − v + noise·√(2τ)·ξ,  v ≥ −1

A spike at v > 1 sets v = 0, holds it for one step, adds `kick` to <pool>_output and adds
`adaptation` to a. All else is a few numbers for each circuit, which the statements `drives` and
`step` update before and after the cells. Whatever the read-out does not need is left out.
A peer returns ``readings[trial, name, circuit]``, one every `period` ms from time 0.
"""

import ast
import json
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from leakybayes.circuits import Group, Network, SequenceCircuit
from leakybayes.circuits.network import names_in
from leakybayes.circuits.sequences.base import LEAD_IN
from leakybayes.trials import DEFAULT_ONSET_SPACING

#: The time constants of the cells and of the adaptation in examples/own_circuit.py, in ms.
TAU, ADAPTATION_TAU = 20.0, 30.0


def circuit_job(circuits: Sequence[SequenceCircuit], outcomes: np.ndarray, seed: int) -> dict:
    """Describe circuits that differ only in their weights, and a trial a second."""
    first, networks = circuits[0], [circuit.describe(seed) for circuit in circuits]
    network, pools = networks[0], networks[0].spiking_groups
    read = [name.replace(".", "_") for name in first.readouts]
    drives = [line for pool in pools for line in _drives(pool)]
    step = _needed(_step(network), names_in(*read, *drives))
    used = names_in(*read, *drives, *step)
    numbers = [_numbers(each) for each in networks]
    values = {name: [each[name] for each in numbers] for name in sorted(used & numbers[0].keys())}
    assigned = {line.split()[0] for line in step}
    state = {name: row for name, row in values.items() if name in assigned or len(set(row)) > 1}
    description = {
        "pools": [pool.name for pool in pools],
        "constants": {name: row[0] for name, row in values.items() if name not in state},
        "state": state,
        "changing": [name for name in state if name in assigned],
        "inputs": [name for name in network.inputs if name in used],
        "drives": drives,
        "step": step,
        "read": read,
    }
    job: dict[str, Any] = {
        "name": f"{type(first).__name__}-{len(circuits)}-{first.neurons}-{first.noise}",
        "description": json.dumps(description),
        "circuits": len(circuits),
        "dt": first.dt,
        "leak": first.dt / TAU,
        "noise": first.noise * (2 * first.dt / TAU) ** 0.5,
        "adaptation": pools[0].values.get("adaptation", 0.0),
        "adaptation_kept": 1 - first.dt / ADAPTATION_TAU,
        "period": DEFAULT_ONSET_SPACING,
        "duration": DEFAULT_ONSET_SPACING * len(outcomes),
    }
    for pool in pools:
        job |= {f"{pool.name}_{name}": pool.values[name] for name in ("v", "bias", "encoder")}
        job[f"{pool.name}_kick"] = pool.values["decoder"] * 1000 / first.dt
    clock = np.arange(0, job["duration"], first.dt)
    shown = first.stimulus(outcomes, LEAD_IN + DEFAULT_ONSET_SPACING * np.arange(len(outcomes)))
    for name in network.inputs:
        times, levels = np.broadcast_arrays(*shown.get(name, ((), ())))
        job[name] = np.r_[0.0, levels][np.searchsorted(times, clock, side="right")]
    return job


def decoded(circuits: Sequence[SequenceCircuit], readings: np.ndarray, output: str) -> np.ndarray:
    """Turn a peer's readings into one of our outputs, over (circuit, trial, ...)."""
    found = []
    for index, circuit in enumerate(circuits):
        columns = zip(circuit.readouts, readings[:, :, index].T.astype(float), strict=True)
        named = {name: column[:, None] if "." in name else column for name, column in columns}
        found.append(circuit.decode(named, named)[output])
    return np.array(found)


def _numbers(network: Network) -> dict[str, float]:
    """Return the first value of each signal and of all that a group holds only one of."""
    numbers = {signal.name: float(signal.initial) for signal in network.signals}
    for group in network.groups:
        own = dict.fromkeys(_declared(group), 0.0) | dict(group.values)
        numbers |= {f"{group.name}_{n}": float(v) for n, v in own.items() if not np.ndim(v)}
    return numbers


def _declared(group: Group) -> list[str]:
    return re.findall(r"(?m)^\s*(\w+)\s*:", group.equations)


def _renamed(group: Group, code: str) -> str:
    """Put the group's name before each of its own variables."""
    assigned = re.findall(r"(?m)^\s*(\w+)\s*[-+*/]?=", f"{group.equations}\n{group.each_step}")
    own = {*group.values, *_declared(group), *assigned}
    return re.sub(r"\b\w+\b", lambda name: f"{group.name}_" * (name[0] in own) + name[0], code)


def _drives(pool: Group) -> list[str]:
    """Split ``bias + encoder * (x) + offset``."""
    current = re.findall(r"current = (.*) : 1", pool.equations)[0]
    tree = ast.parse(current.replace("bias", "0", 1), mode="eval")
    (encoded,) = (
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.BinOp) and ast.unparse(node.left) == "encoder"
    )
    x, encoded.left, encoded.right = ast.unparse(encoded.right), ast.Constant(0), ast.Constant(0)
    offset = ast.unparse(tree)
    lines = [f"{pool.name}_x = {_renamed(pool, x)}"]
    return lines + [f"{pool.name}_offset = {_renamed(pool, offset)}"] * bool(names_in(offset))


def _step(network: Network) -> list[str]:
    lines = []
    for group in network.groups:
        if not group.threshold:
            defined = re.findall(r"(?m)^\s*(\w+ = .*?)\s*:", group.equations)
            own = [*defined, *filter(None, (group.each_step or "").splitlines())]
            lines += [_renamed(group, line.strip()) for line in own]
    for signal in network.signals:
        activity = signal.activity.replace("decoder * spikes", f"{signal.source}_output")
        activity, kept = _renamed(network.group(signal.source), activity), network.decay(signal)
        filtered = f"{signal.name} + {1 - kept} * ({activity} - {signal.name})"
        lines.append(f"new_{signal.name} = {filtered if kept else activity}")
    return lines + [f"{signal.name} = new_{signal.name}" for signal in network.signals]


def _needed(lines: list[str], wanted: set[str]) -> list[str]:
    """Return the statements on which the `wanted` names depend."""
    while True:
        kept = [line for line in lines if line.split()[0] in wanted]
        if (more := wanted | names_in(*kept)) == wanted:
            return kept
        wanted = more
