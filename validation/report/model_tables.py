"""Tables that describe a model, generated from the network that it simulates."""

import inspect
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from leakybayes.circuits.circuit import Circuit
from leakybayes.circuits.network import Group, Network, Projection, Values, names_in
from leakybayes.discovery import parameter_table
from leakybayes.model import Model
from leakybayes.validation.report.sections import Section, Table


def describe_models(models: Sequence[Model], seed: int) -> list[Section]:
    """Describe each model: its parameters and, for a circuit, its network at this seed.

    The heading says what differs from the defaults, so only a class's first model lists them all.
    """
    sections: dict[str, Section] = {}
    listed = set()
    for model in models:
        changed = ", ".join(f"{name}={value!r}" for name, value in model if _changed(model, name))
        heading = f"{type(model).__name__}({changed})"
        if heading not in sections:
            tables = [] if type(model) in listed else [Table(parameter_table(model), "Parameters")]
            if isinstance(model, Circuit):
                tables += _network_tables(model.describe(seed))
            sections[heading] = Section(heading, tables)
            listed.add(type(model))
    return list(sections.values())


def _changed(model: Model, name: str) -> bool:
    return repr(getattr(model, name)) != repr(type(model).model_fields[name].default)


def _network_tables(network: Network) -> Iterator[Table]:
    groups = network.groups
    yield _table(
        f"Populations and their equations, in Brian2's syntax, at steps of {network.dt:g} ms. "
        "A range spans the cells' values.",
        ["Population", "Cells", "Equations", "Values"],
        [(group.name, group.size, _dynamics(group), _values(group.values)) for group in groups],
    )
    links = [
        (s.name, s.source, _readers(network, s.name), "Summed to one number", s.activity, s.synapse)
        for s in network.signals
    ] + [
        (p.name, p.source, p.target, _weights(p), p.activity, p.synapse)
        for p in network.projections
    ]
    if links:
        yield _table(
            "Connectivity. Each synapse follows τ·ds/dt = Σ activity − s, with spikes in Hz; "
            "τ = 0 passes the sum on at once.",
            ["Name", "From", "To", "Weights", "Activity", "τ (ms)"],
            links,
        )
    rules = [
        (p.name, inspect.cleandoc(p.plasticity), _values(p.values))
        for p in network.projections
        if p.plasticity
    ]
    if rules:
        yield _table("Plasticity of weights", ["Connection", "Equations", "Values"], rules)
    if network.inputs:
        inputs = [(name, _readers(network, name)) for name in network.inputs]
        yield _table("Inputs, which the task sets", ["Input", "To"], inputs)


def _table(caption: str, columns: list[str], rows: list) -> Table:
    return Table(pd.DataFrame(rows, columns=columns), caption)


def _dynamics(group: Group) -> str:
    lines = [line.strip() for line in group.equations.splitlines() if line.strip()]
    for heading, code in (
        ("each step", group.each_step),
        ("spike if", group.threshold),
        ("then", group.reset),
        ("refractory", group.refractory and f"{group.refractory:g} ms"),
    ):
        if code:
            lines.append(f"{heading}: {'; '.join(map(str.strip, code.strip().splitlines()))}")
    return "\n".join([*lines, f"method: {group.method}"] if "/dt" in group.equations else lines)


def _readers(network: Network, name: str) -> str:
    """Name the parts of the network whose equations use a signal or an input."""
    code = {
        g.name: names_in(g.equations, g.each_step, g.threshold, g.reset) for g in network.groups
    }
    code |= {s.name: names_in(s.activity) for s in network.signals}
    code |= {p.name: names_in(p.activity, p.plasticity) for p in network.projections}
    return ", ".join(part for part, used in code.items() if name in used) or "(read out)"


def _weights(projection: Projection) -> str:
    return f"{'All to all' if projection.dense else 'One to one'}, {_span(projection.weights)}"


def _values(values: Values) -> str:
    return "; ".join(f"{name} = {_span(value)}" for name, value in values.items())


def _span(value: object) -> str:
    numbers = np.asarray(value, dtype=float)
    unit = getattr(value, "dim", "")  # A Brian2 quantity converts to SI units.
    ends = dict.fromkeys(f"{end:.4g}".replace("-", "−") for end in (numbers.min(), numbers.max()))
    return f"{' to '.join(ends)} {unit}".strip()
