"""A `Network` as a Brian2 `Network`."""

import re
from typing import Any

import numpy as np

from leakybayes.circuits.engines.brian.groups import (
    neuron_group,
    shared_names_used,
    term,
    with_constants,
)
from leakybayes.circuits.engines.brian.library import NeuronGroup, Synapses, brian2, explained
from leakybayes.circuits.network import SIGNALS, Network, Projection, Signal, Values, names_in

_UNFLAGGED_EQUATION = r"(?m)^(\s*d\w+/dt[^:]*:[^(\n#]*)$"

# Within the schedule's last slot: sum the activity, change the weights, then move the filters.
_SUM, _LEARN, _FILTER = range(3)


def brian_network(network: Network, codeobj_class: Any = None) -> Any:
    """Build the Brian2 objects, each under its name in the description."""
    options = {
        "clock": brian2.Clock(network.dt * brian2.ms, "clock"),
        "codeobj_class": codeobj_class,
    }
    built = {SIGNALS: _signal_group(network, options)}
    for order, group in enumerate(network.groups):
        with explained(f"group {group.name!r}"):
            cells = built[group.name] = neuron_group(
                network, group, linked=True, order=order, **options
            )
            _set_values(cells, group.values)
            for name in shared_names_used(network, group):
                setattr(cells, name, brian2.linked_var(built[SIGNALS], name))
            if group.each_step:
                code = _with_copies(group.each_step, cells, built[SIGNALS], network.shared_names)
                _every_step(cells, code, f"{group.name}_each_step", "after_groups", order)
    for signal in network.signals:
        with explained(f"signal {signal.name!r}"):
            built[signal.name] = _signal_synapses(signal, built, options)
    for link in network.projections:
        with explained(f"projection {link.name!r}"):
            built[link.name] = _projection_synapses(network, link, built, options)
    return brian2.Network(*built.values())


def _with_copies(code: str, cells: Any, signals: Any, shared_names: list[str]) -> str:
    """Give each cell its own view of the signals that some statements read.

    The NumPy target masks every name in a statement by refractoriness, and cannot mask a scalar.
    """
    cells.variables.add_array("_signal_index", size=len(cells), dtype=np.int32, constant=True)
    for name in names_in(code).intersection(shared_names):
        cells.variables.add_reference(f"{name}_copy", signals, name, index="_signal_index")
        code = re.sub(rf"\b{name}\b", f"{name}_copy", code)
    return code


def _signal_group(network: Network, options: dict[str, Any]) -> Any:
    names = network.shared_names + [f"{signal.name}_sum" for signal in network.signals]
    equations = "\n".join(f"{name} : 1" for name in names)
    signals = NeuronGroup(1, equations, name=SIGNALS, **options)
    _set_values(signals, {signal.name: signal.initial for signal in network.signals})
    if network.signals:
        filters = "\n".join(_filter(network, signal) for signal in network.signals)
        _every_step(signals, filters, "signal_filters", "end", _FILTER)
    return signals


def _signal_synapses(signal: Signal, built: dict[str, Any], options: dict[str, Any]) -> Any:
    source = built[signal.source]
    equations = f"{signal.name}_sum_post = {term(signal.name)}_pre : 1 (summed)"
    synapses = _summing_synapses(signal.name, source, built[SIGNALS], equations, options)
    synapses.connect(i=np.arange(len(source)), j=0)
    return synapses


def _projection_synapses(
    network: Network, link: Projection, built: dict[str, Any], options: dict[str, Any]
) -> Any:
    source, target = built[link.source], built[link.target]
    _every_step(target, _filter(network, link), f"{link.name}_filter", "end", _FILTER)

    summed = f"{link.name}_sum_post = w * {term(link.name)}_pre : 1 (summed)"
    rule = re.sub(_UNFLAGGED_EQUATION, r"\1 (clock-driven)", link.plasticity or "w : 1")
    equations = with_constants(rule, link.values, [summed])
    synapses = _summing_synapses(link.name, source, target, equations, options)
    if link.dense:
        sources, targets = np.indices(np.shape(link.weights)).reshape(2, -1)
    else:
        sources = targets = np.arange(len(source))
    synapses.connect(i=sources, j=targets)
    _set_values(synapses, {"w": link.weights, **link.values})
    for name in names_in(link.plasticity).intersection(network.shared_names):
        synapses.variables.add_reference(name, built[SIGNALS], index="0")
    if synapses.state_updater is not None:
        synapses.state_updater.when, synapses.state_updater.order = "end", _LEARN
    return synapses


def _summing_synapses(
    name: str, source: Any, target: Any, equations: Any, options: dict[str, Any]
) -> Any:
    synapses = Synapses(source, target, equations, method="euler", name=name, **options)
    for updater in synapses.summed_updaters.values():
        updater.when, updater.order = "end", _SUM
    return synapses


def _filter(network: Network, link: Signal | Projection) -> str:
    decay = network.decay(link)
    return f"{link.name} = {decay!r} * {link.name} + {1 - decay!r} * {link.name}_sum"


def _every_step(owner: Any, code: str, name: str, when: str, order: int) -> None:
    owner.run_regularly(code, when=when, order=order, name=name, codeobj_class=owner.codeobj_class)


def _set_values(owner: Any, values: Values) -> None:
    for name, value in values.items():
        owner.variables[name].set_value(np.ravel(np.asarray(value)))
