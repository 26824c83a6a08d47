"""A `Group` as a Brian2 `NeuronGroup`. Both engines take their equations from here."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from leakybayes.circuits.engines.brian.library import NeuronGroup, brian2
from leakybayes.circuits.engines.kinds import as_kind
from leakybayes.circuits.inputs import numbers_in
from leakybayes.circuits.network import Group, Network, Values, names_in
from leakybayes.errors import ParameterError

#: Variables that Brian2 declares itself, and that may be given initial values.
_BRIANS_OWN = ("lastspike", "not_refractory", "lastupdate")


def term(link_name: str) -> str:
    """Name the subexpression that holds each cell's activity for a signal or projection."""
    return f"{link_name}_term"


def poisson_count(number: int) -> str:
    """Name the number of spikes that a Poisson input brings a cell in a step."""
    return f"poisson{number}_count"


def unit_of(variable: Any) -> str:
    """Return the symbol of a variable's SI unit, or nothing if it has none."""
    return "" if variable.dim.is_dimensionless else str(brian2.get_unit(variable.dim))


def kind_of(variable: Any) -> str | None:
    return "boolean" if variable.is_boolean else "integer" if variable.is_integer else None


def timed_arrays(network: Network) -> dict[str, Any]:
    """Return the namespace that holds a network's time courses."""
    return {
        name: brian2.TimedArray(course.samples, course.dt * brian2.ms)
        for name, course in network.courses.items()
    }


def every_step(owner: Any, code: str, name: str, when: str, order: int) -> None:
    owner.run_regularly(code, when=when, order=order, name=name, codeobj_class=owner.codeobj_class)


def set_values(owner: Any, values: Values) -> None:
    for name, value in values.items():
        variable = owner.variables[name]
        numbers = as_kind(f"{owner.name}.{name}", np.asarray(value), kind_of(variable))
        variable.set_value(numbers.ravel())


def declaration(name: str, dimensions: Any, flags: str = "") -> str:
    """Return the line of equations that declares a variable."""
    unit = "1" if dimensions.is_dimensionless else repr(dimensions)
    return f"{name} : {unit} ({flags})" if flags else f"{name} : {unit}"


def with_constants(equations: str, values: Values, others: Iterable[str]) -> Any:
    """Parse equations, with the `others` lines and a constant for each value they leave out."""
    parsed = brian2.Equations("\n".join([equations, *others]))
    values = {name: value for name, value in numbers_in(values).items() if name not in _BRIANS_OWN}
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
    if "spikes" in names_in(group.code):
        raise ParameterError(
            f"group {group.name!r}: 'spikes' is for signals and projections; "
            "within a group, change a variable in `reset`"
        )
    _check_values_are_used(network, group)
    flag = "linked" if linked else "shared"
    lines = [f"{name} : 1 ({flag})" for name in shared_names_used(network, group)]
    arriving = [
        link.name for link in network.projections if link.filtered and link.target == group.name
    ]
    lines += [f"{name} : 1" for name in arriving]
    lines += [f"{name}_sum : 1" for name in arriving if linked]
    lines += [f"{term(link.name)} = 1.0 * ({link.activity}) : 1" for link in network.leaving(group)]
    lines += [f"{poisson_count(number)} : 1" for number in range(len(group.poisson)) if not linked]
    if group.threshold:
        pause = group.refractory
        fired = "int(t - lastspike < dt/2) * second/dt"
        lines.append(f"spikes = {fired} : 1" if linked else "spikes : 1")
        options |= {
            "threshold": group.threshold,
            "reset": group.reset,
            "refractory": pause if isinstance(pause, str) else pause * brian2.ms,
        }
    equations = with_constants(group.equations, group.values, lines)
    options |= {"method": group.method, "name": group.name, "namespace": timed_arrays(network)}
    return NeuronGroup(group.size, equations, **options)


def _names_used(network: Network, group: Group) -> set[str]:
    activities = [link.activity for link in network.leaving(group)]
    return names_in(group.code, *activities)


def _check_values_are_used(network: Network, group: Group) -> None:
    """Refuse a value that nothing reads, since it is most likely a misspelt initial value."""
    in_rules = names_in(*(link.code for link in network.projections))
    used = _names_used(network, group) | {name.rpartition("_")[0] for name in in_rules}
    used |= {*in_rules, *_BRIANS_OWN}
    if unused := group.values.keys() - used:
        raise ParameterError(f"group {group.name!r}: no equation uses the value {min(unused)!r}")
