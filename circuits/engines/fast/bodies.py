"""What one cell or one plastic synapse does in a step, derived by Brian2 from the equations."""

import ast
import re
from dataclasses import dataclass, field
from typing import Any

from leakybayes.circuits.engines.brian.groups import (
    declaration,
    neuron_group,
    term,
    with_constants,
)
from leakybayes.circuits.engines.brian.library import NeuronGroup, brian2, explained
from leakybayes.circuits.engines.fast.collect import without_factor
from leakybayes.circuits.engines.fast.translate import Translator, local, refuse
from leakybayes.circuits.network import SIGNALS, Group, Network, Projection, names_in


@dataclass
class Body:
    """Statements on local variables, and the variables that must be kept between steps."""

    lines: list[str]
    per_cell: list[str]
    shared: list[str]
    truths: set[str]
    read: set[str]
    written: set[str]
    draws: dict[str, list[str]]
    #: The signals whose term is the weight of one spike, to be summed over the cells that fired.
    per_spike: set[str] = field(default_factory=set)


def bodies(network: Network) -> dict[str, Body]:
    """Return the body of each group and projection."""
    cells, found = {}, {}
    for group in network.groups:
        with explained(f"group {group.name!r}"):
            cells[group.name] = neuron_group(network, group, linked=False)
            found[group.name] = _group_body(network, group, cells[group.name])
    for link in network.projections:
        with explained(f"projection {link.name!r}"):
            found[link.name] = _synapse_body(network, link, cells)
    return found


def exported(name: str) -> str:
    """Name the copy of a group's variable or subexpression that its projections read."""
    return f"_exported_{name}"


def partner_names(link: Projection, side: str) -> list[str]:
    """Return each x that a plasticity rule reads as ``x_pre``, or as ``x_post``."""
    names = sorted(names_in(link.plasticity))
    return [name.removesuffix(f"_{side}") for name in names if name.endswith(f"_{side}")]


def _group_body(network: Network, group: Group, cells: Any) -> Body:
    signals = {name: local(SIGNALS, name) for name in network.shared_names}
    translator = Translator(cells, signals)
    lines = _integration(cells, translator)
    lines += translator.statements(_checked(cells, group.each_step or ""))
    if group.threshold:
        lines = _with_threshold(group, cells, translator, lines)
    per_spike = set()
    for signal in network.signals:
        if signal.source == group.name:
            activity = translator.parsed(term(signal.name))
            if weight := group.threshold and without_factor(activity, local(group.name, "spikes")):
                per_spike.add(signal.name)
            lines.append(f"{local(signal.name, 'term')} = {ast.unparse(weight or activity)}")

    exports = set()
    for link in network.projections:
        if link.source == group.name:
            exports |= {term(link.name), *partner_names(link, "pre")}
        if link.target == group.name:
            exports |= {*partner_names(link, "post")}
    for name in sorted(exports):
        lines.append(f"{local(group.name, exported(name))} = {translator.expression(name)}")
    body = _body(cells, translator, lines, {*signals, "spikes", "not_refractory"})
    body.per_cell += map(exported, sorted(exports))
    body.written.update(map(exported, exports))
    body.per_spike = per_spike
    return body


def _with_threshold(
    group: Group, cells: Any, translator: Translator, lines: list[str]
) -> list[str]:
    last, awake, fired, spikes, pause = (
        local(group.name, name)
        for name in ("lastspike", "not_refractory", "_fired", "spikes", "_refractory")
    )
    cells.thresholder["spike"].update_abstract_code({})
    _checked(cells, f"_fired = {group.threshold}")
    translator.read.add("lastspike")
    translator.written.add("lastspike")
    return [
        f"{awake} = {last} < t - {pause}",
        *lines,
        f"{fired} = ({translator.expression(str(group.threshold))}) & {awake}",
        f"{awake} = {awake} ^ {fired}",
        f"{last} = where({fired}, t, {last})",
        f"{spikes} = where({fired}, 1.0 / dt, 0.0)",
        *translator.statements(_checked(cells, group.reset or ""), only_if=fired),
    ]


def _synapse_body(network: Network, link: Projection, groups: dict[str, Any]) -> Body:
    """Derive the rule as if a row of synapses were a group, with one presynaptic cell."""
    rule = re.sub(r"\(\s*clock-driven\s*\)", "", link.plasticity or "w : 1")
    if "event-driven" in rule:
        raise refuse(link.name, "event-driven equations")
    if indices := names_in(rule) & {"i", "j", "N", "N_pre", "N_post"}:
        raise refuse(link.name, f"the index {min(indices)} in a plasticity rule")
    outside = {name: local(SIGNALS, name) for name in network.shared_names}
    lines = [f"{name} : 1 (shared)" for name in names_in(rule).intersection(outside)]
    # A group's variables may not end in _pre or _post.
    for side, owner, flag in (("pre", link.source, "shared"), ("post", link.target, "")):
        for name in partner_names(link, side):
            rule = re.sub(rf"\b{name}_{side}\b", f"{side}_{name}", rule)
            outside[f"{side}_{name}"] = local(link.name, f"{side}_{name}")
            lines.append(declaration(f"{side}_{name}", groups[owner].variables[name].dim, flag))
    equations = with_constants(rule, link.values, lines)
    if "w" not in equations.diff_eq_names | equations.parameter_names:
        raise ValueError("plasticity should declare the weight, w")
    row = NeuronGroup(1, equations, method="euler", name=link.name)
    translator = Translator(row, outside)
    body = _body(row, translator, _integration(row, translator), set(outside))
    if any(body.draws.values()):
        raise refuse(link.name, "noise in a plasticity rule")
    body.read.add("w")
    return body


def _integration(cells: Any, translator: Translator) -> list[str]:
    for equation in cells.user_equations.values():
        for flag in {"constant over dt", "linked"}.intersection(equation.flags):
            raise refuse(cells.name, f"the flag ({flag}) of {equation.varname}")
    if str(cells.method_choice).startswith("gsl"):
        raise refuse(cells.name, f"the method {cells.method_choice}")
    cells.equations.check_units(cells, {})
    cells.state_updater.update_abstract_code({})
    # The kernel keeps refractoriness itself, so that its length is a value and not code.
    code = re.sub(r"^not_refractory = .*", "", cells.state_updater.abstract_code)
    if cells.method_choice == "euler":
        # A refractory cell's new value is thrown away, so this factor only costs time.
        for name in cells.equations.diff_eq_names:
            if cells.variables[name].conditional_write is not None:
                code = re.sub(
                    rf"(?m)^_{name} = .*",
                    lambda line: line[0].replace("int(not_refractory)", "1"),
                    code,
                )
    return list(translator.statements(code, collect=True))


def _checked(cells: Any, code: str) -> str:
    _, known, unknown = brian2.codegen.translation.analyse_identifiers(code, cells.variables)
    brian2.equations.unitcheck.check_units_statements(code, cells.resolve_all(known | unknown, {}))
    return code


def _body(cells: Any, translator: Translator, lines: list[str], supplied: set[str]) -> Body:
    declared = cells.equations.diff_eq_names | cells.equations.parameter_names
    stored = sorted((declared - supplied) | (translator.read & {"i", "N"}))
    return Body(
        lines,
        per_cell=[name for name in stored if not cells.variables[name].scalar],
        shared=[name for name in stored if cells.variables[name].scalar],
        truths={name for name in stored if cells.variables[name].is_boolean},
        read=translator.read,
        written=translator.written,
        draws=translator.draws,
    )
