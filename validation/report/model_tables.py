"""Tables that describe a model, generated from the network that it simulates."""

import inspect
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from leakybayes.circuits.circuit import Circuit
from leakybayes.circuits.inputs import TimeCourse
from leakybayes.circuits.network import Group, Network, Projection, Signal, Values, names_in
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
                tables += _network_tables(model.simulated_network(seed))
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
        (s.name, s.source, _readers(network, s.name), "Summed to one number", _sent(s), s.synapse)
        for s in network.signals
    ] + [
        (p.name, p.source, p.target, _weights(p), _sent(p), p.synapse)
        for p in network.projections
        if p.filtered
    ]
    if links:
        yield _table(
            "Connectivity. Each synapse follows τ·ds/dt = Σ activity − s, with spikes in Hz; "
            "τ = 0 passes the sum on at once.",
            ["Name", "From", "To", "Weights", "Activity", "τ (ms)"],
            links,
        )
    acting = [
        (p.name, p.source, p.target, _weights(p), _statements(p), _span(p.delay))
        for p in network.projections
        if not p.filtered
    ]
    if acting:
        yield _table(
            "Synapses that act on the cells' own variables.",
            ["Name", "From", "To", "Weights", "Statements", "Delay (ms)"],
            acting,
        )
    rules = [
        (p.name, inspect.cleandoc(p.plasticity or ""), _values(p.values))
        for p in network.projections
        if p.plasticity or p.values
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
    pause = group.refractory
    drives = [
        (f"Poisson input, {drive.sources:,} × {drive.rate:g} Hz", drive.statement("count"))
        for drive in group.poisson
    ]
    for heading, code in (
        *drives,
        ("each step", group.each_step),
        ("spike if", group.threshold),
        ("then", group.reset),
        ("refractory", pause if isinstance(pause, str) else pause and f"{pause:g} ms"),
    ):
        if code:
            lines.append(f"{heading}: {_one_line(code)}")
    return "\n".join([*lines, f"method: {group.method}"] if "/dt" in group.equations else lines)


def _readers(network: Network, name: str) -> str:
    """Name the parts of the network whose equations use a signal or an input."""
    code = {g.name: names_in(g.code) for g in network.groups}
    code |= {s.name: names_in(s.activity) for s in network.signals}
    code |= {p.name: names_in(p.activity, p.code) for p in network.projections}
    return ", ".join(part for part, used in code.items() if name in used) or "(read out)"


def _weights(projection: Projection) -> str:
    if projection.layout == "blocks":
        pattern = "By blocks, {} to {}".format(*projection.weights.runs)
    elif projection.sparse:
        pattern = f"{projection.w.size:,} synapses"
    else:
        pattern = "All to all" if np.ndim(projection.w) == 2 else "One to one"
    return f"{pattern}, {_span(projection.w)}"


def _sent(link: Signal | Projection) -> str:
    return link.activity + f", {_span(link.delay)} ms earlier" * bool(np.any(link.delay))


def _statements(projection: Projection) -> str:
    pathways = {"on arrival": projection.on_pre, "when the target fires": projection.on_post}
    return "\n".join(f"{when}: {_one_line(code)}" for when, code in pathways.items() if code)


def _one_line(code: str) -> str:
    return "; ".join(map(str.strip, code.strip().splitlines()))


def _values(values: Values) -> str:
    return "; ".join(f"{name} = {_span(value)}" for name, value in values.items())


def _span(value: object) -> str:
    if isinstance(value, TimeCourse):
        return f"a time course, {_span(value.samples)}"
    numbers = np.asarray(value, dtype=float)
    if not numbers.size:
        return "none"
    unit = getattr(value, "dim", "")  # A Brian2 quantity converts to SI units.
    ends = dict.fromkeys(f"{end:.4g}".replace("-", "−") for end in (numbers.min(), numbers.max()))
    return f"{' to '.join(ends)} {unit}".strip()
