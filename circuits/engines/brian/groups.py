"""A `Group` as a Brian2 `NeuronGroup`. Both engines take their equations from here."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from leakybayes.circuits.engines.brian.library import NeuronGroup, brian2
from leakybayes.circuits.network import Group, Network, Values, names_in
from leakybayes.errors import ParameterError


def term(link_name: str) -> str:
    """Name the subexpression that holds each cell's activity for a signal or projection."""
    return f"{link_name}_term"


def declaration(name: str, dimensions: Any, flags: str = "") -> str:
    """Return the line of equations that declares a variable."""
    unit = "1" if dimensions.is_dimensionless else repr(dimensions)
    return f"{name} : {unit} ({flags})" if flags else f"{name} : {unit}"


def with_constants(equations: str, values: Values, others: Iterable[str]) -> Any:
    """Parse equations, with the `others` lines and a constant for each value they leave out."""
    parsed = brian2.Equations("\n".join([equations, *others]))
    for name in parsed.names.intersection(values):
        if not brian2.have_same_dimensions(values[name], parsed[name].dim):
            raise ValueError(f"the value of {name} should have the unit {parsed[name].dim!r}")
    constants = [
        declaration(
            name, brian2.get_dimensions(value), "constant" if np.ndim(value) else "constant, shared"
        )
        for name, value in values.items()
        if name not in parsed.names
    ]
    return parsed + brian2.Equations("\n".join(constants))


def shared_names_used(network: Network, group: Group) -> list[str]:
    """Return the signals and inputs that a group reads."""
    used = _names_used(network, group)
    return [name for name in network.shared_names if name in used]


def neuron_group(network: Network, group: Group, *, linked: bool, **options: Any) -> Any:
    """Build a group, without its values.

    With `linked`, signals and inputs are linked variables and ``spikes`` is a subexpression.
    Without, they are plain parameters, which the fast engine supplies.
    """
    if "spikes" in names_in(group.equations, group.threshold, group.reset, group.each_step):
        raise ParameterError(
            f"group {group.name!r}: 'spikes' is for signals and projections; "
            "within a group, change a variable in `reset`"
        )
    _check_values_are_used(network, group)
    flag = "linked" if linked else "shared"
    lines = [f"{name} : 1 ({flag})" for name in shared_names_used(network, group)]
    arriving = [link.name for link in network.projections if link.target == group.name]
    lines += [f"{name} : 1" for name in arriving]
    lines += [f"{name}_sum : 1" for name in arriving if linked]
    lines += [f"{term(link.name)} = 1.0 * ({link.activity}) : 1" for link in network.leaving(group)]
    if group.threshold:
        fired = "int(t - lastspike < dt/2) * second/dt"
        lines.append(f"spikes = {fired} : 1" if linked else "spikes : 1")
        options |= {
            "threshold": group.threshold,
            "reset": group.reset,
            "refractory": group.refractory * brian2.ms,
        }
    equations = with_constants(group.equations, group.values, lines)
    return NeuronGroup(group.size, equations, method=group.method, name=group.name, **options)


def _names_used(network: Network, group: Group) -> set[str]:
    activities = [link.activity for link in network.leaving(group)]
    return names_in(group.equations, group.threshold, group.reset, group.each_step, *activities)


def _check_values_are_used(network: Network, group: Group) -> None:
    """Refuse a value that nothing reads, since it is most likely a misspelt initial value."""
    in_rules = names_in(*(link.plasticity for link in network.projections))
    used = _names_used(network, group) | {name.rpartition("_")[0] for name in in_rules}
    if unused := group.values.keys() - used:
        raise ParameterError(f"group {group.name!r}: no equation uses the value {min(unused)!r}")
