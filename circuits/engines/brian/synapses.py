"""A `Projection` as Brian2 `Synapses`. Both engines take its statements from here."""

import re
from collections.abc import Mapping
from typing import Any

from leakybayes.circuits.engines.brian.groups import declaration, timed_arrays, with_constants
from leakybayes.circuits.engines.brian.library import Synapses, brian2
from leakybayes.circuits.inputs import numbers_in
from leakybayes.circuits.network import Network, Projection
from leakybayes.circuits.values import names_in, renamed

_UNFLAGGED_EQUATION = r"(?m)^(\s*d\w+/dt[^:]*:(?![^\n#]*-driven)[^\n#]*)"
_DECLARED = r"(?m)^\s*(?:d(\w+)\s*/\s*dt\s*=|(\w+)\s*[=:])"


def inner_names(link: Projection, source: Any, target: Any) -> dict[str, str]:
    """Return Brian2's name for each of a projection's own names.

    It differs where a cell has a variable of that name, or where it looks like a cell's.
    """
    rule = re.sub(r"(?m)^.*\(\s*summed\s*\).*$", "", link.plasticity or "")
    own = {"".join(found) for found in re.findall(_DECLARED, rule)}
    own |= {"w", *numbers_in(link.values)} - {"lastupdate"}
    taken = {*source.variables, *target.variables}
    return {
        name: f"{name}_synaptic" if name in taken or name.endswith(("_pre", "_post")) else name
        for name in own
    }


def own_variables(link: Projection, synapses: Any) -> dict[str, str]:
    """Return Brian2's name for each variable that a projection stores."""
    inner = inner_names(link, synapses.source, synapses.target) | {"lastupdate": "lastupdate"}
    stored = brian2.core.variables.ArrayVariable
    return {
        name: inner[name]
        for name in sorted(inner)
        if isinstance(synapses.variables.get(inner[name]), stored)
    }


def synapse_group(
    network: Network,
    link: Projection,
    groups: Mapping[str, Any],
    signals: Any,
    *,
    equations: str = "",
    on_pre: str | None = None,
    **options: Any,
) -> Any:
    """Build the `Synapses`, unconnected and without values, with any further code.

    Without a group of `signals`, these are plain numbers that the fast engine supplies.
    """
    source, target = groups[link.source], groups[link.target]
    names = inner_names(link, source, target)
    on_pre, on_post = (
        code and renamed(code, names) for code in (on_pre or link.on_pre, link.on_post)
    )
    rule = re.sub(_UNFLAGGED_EQUATION, r"\1 (clock-driven)", link.plasticity or "")
    rule = renamed(f"{rule}\n{equations}", names)
    wanted = link.filtered or "w" in names_in(link.code)
    undeclared = wanted and names["w"] not in brian2.Equations(rule).names
    weight = [declaration(names["w"], brian2.get_dimensions(link.w))] if undeclared else []
    if unused := link.values.keys() - names_in(link.code) - {"lastupdate"}:
        raise ValueError(f"no equation uses the value {min(unused)!r}")
    values = {names.get(name, name): value for name, value in link.values.items()}
    if link.cells and signals is not None:
        target = target[link.cells.start : link.cells.stop]
    synapses = Synapses(
        source,
        target,
        with_constants(rule, values, weight),
        on_pre=on_pre,
        on_post=on_post,
        method=link.method,
        name=link.name,
        namespace=timed_arrays(network),
        **options,
    )
    for name in names_in(link.code).intersection(network.shared_names) - {*synapses.variables}:
        if signals is None:
            synapses.variables.add_array(name, size=1, scalar=True, index="0")
        else:
            synapses.variables.add_reference(name, signals, index="0")
    return synapses
