"""A `Network` as a Brian2 `Network`."""

from typing import Any

import numpy as np

from leakybayes.circuits.engines.brian.groups import (
    every_step,
    neuron_group,
    poisson_count,
    set_values,
    shared_names_used,
)
from leakybayes.circuits.engines.brian.library import NeuronGroup, brian2, explained
from leakybayes.circuits.engines.brian.links import Links
from leakybayes.circuits.inputs import numbers_in
from leakybayes.circuits.network import SIGNALS, Group, Network
from leakybayes.circuits.values import MS, names_in, renamed


def brian_network(network: Network, codeobj_class: Any = None) -> Any:
    """Build the Brian2 objects, each under its name in the description."""
    options = {
        "clock": brian2.Clock(network.dt * brian2.ms, "clock"),
        "codeobj_class": codeobj_class,
    }
    names = network.shared_names + [f"{signal.name}_sum" for signal in network.signals]
    signals = NeuronGroup(1, "\n".join(f"{name} : 1" for name in names), name=SIGNALS, **options)
    set_values(signals, {signal.name: signal.initial for signal in network.signals})
    groups = {SIGNALS: signals}
    for order, group in enumerate(network.groups):
        with explained(f"group {group.name!r}"):
            groups[group.name] = _cells(network, group, signals, order=order, **options)
    built, links = brian2.Network(*groups.values()), Links(network, groups, options)
    for signal in network.signals:
        with explained(f"signal {signal.name!r}"):
            built.add(*links.signal(signal))
    for place, link in enumerate(network.projections):
        with explained(f"projection {link.name!r}"):
            built.add(*links.projection(link, place))
    built.t_ = float(network.steps(network.start) * (network.dt * MS))
    return built


def _cells(network: Network, group: Group, signals: Any, **options: Any) -> Any:
    cells = neuron_group(network, group, linked=True, **options)
    set_values(cells, numbers_in(group.values))
    for name in shared_names_used(network, group):
        setattr(cells, name, brian2.linked_var(signals, name))
    drives = []
    for number, drive in enumerate(group.poisson):
        name, chance = f"{group.name}_{poisson_count(number)}", drive.rate * network.dt * MS
        cells.namespace[name] = brian2.BinomialFunction(drive.sources, chance, False, name)
        drives.append(drive.statement(f"{name}()" if drive.noisy else repr(drive.sources * chance)))

    # The NumPy target masks every name in a statement by refractoriness, and cannot mask a scalar.
    # So each cell gets its own view of the signals that statements read.
    cells.variables.add_array("_signal_index", size=len(cells), dtype=np.int32, constant=True)
    each_step, poisson = (
        _written_out(cells, code) for code in (group.each_step, "\n".join(drives))
    )
    read = names_in(each_step, poisson).intersection(network.shared_names)
    copies = {name: f"{name}_copy" for name in read}
    for name, copy in copies.items():
        cells.variables.add_reference(copy, signals, name, index="_signal_index")
    for name, code, when, order in (
        ("each_step", each_step, "after_groups", options["order"]),
        ("poisson", poisson, "synapses", 0),
    ):
        if code:
            every_step(cells, renamed(code, copies), f"{group.name}__{name}", when, order)
    return cells


def _written_out(cells: Any, code: str | None) -> str:
    """Return statements with each subexpression replaced by what it stands for."""
    equations, code = cells.equations, code or ""
    while used := names_in(code) & equations.subexpr_names:
        code = renamed(code, {name: f"({equations[name].expr.code})" for name in used})
    return code
