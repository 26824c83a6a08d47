"""What one cell or one synapse does in a step, derived by Brian2 from the equations."""

import ast
import re
from typing import Any

from leakybayes.circuits.engines.brian.groups import (
    declaration,
    neuron_group,
    poisson_count,
    term,
    timed_arrays,
    unit_of,
    with_constants,
)
from leakybayes.circuits.engines.brian.library import NeuronGroup, brian2, explained
from leakybayes.circuits.engines.fast.collect import without_factor
from leakybayes.circuits.engines.fast.precision import in_single_precision
from leakybayes.circuits.engines.fast.slots import is_staged
from leakybayes.circuits.engines.fast.synapses import listed_body
from leakybayes.circuits.engines.fast.translate import Body, Translator, checked, local, refuse
from leakybayes.circuits.network import SIGNALS, Group, Network, Projection, Signal, names_in


def bodies(network: Network) -> dict[str, Body]:
    """Return the body of each group and projection."""
    cells, found = {}, {}
    for group in network.groups:
        with explained(f"group {group.name!r}"):
            cells[group.name] = neuron_group(network, group, linked=False)
            found[group.name] = _group_body(network, group, cells[group.name])
    for link in network.projections:
        with explained(f"projection {link.name!r}"):
            if link.layout == "listed":
                found[link.name] = listed_body(network, link, cells, found)
            else:
                found[link.name] = _synapse_body(network, link, cells)
    return found


def exported(name: str) -> str:
    """Name the copy of a group's variable or subexpression that its projections read."""
    return f"_exported_{name}"


def partner_names(link: Projection, side: str) -> list[str]:
    """Return each x that a plasticity rule reads as ``x_pre``, or as ``x_post``."""
    names = sorted(names_in(link.plasticity) - link.values.keys()) if link.layout == "dense" else []
    return [name.removesuffix(f"_{side}") for name in names if name.endswith(f"_{side}")]


def _group_body(network: Network, group: Group, cells: Any) -> Body:
    signals = {name: local(SIGNALS, name) for name in network.shared_names}
    translator = Translator(cells, signals)
    timed = not isinstance(group.refractory, str)
    lines = _integration(cells, translator, own_refractoriness=timed)
    lines += translator.statements(checked(cells, group.each_step or ""))
    stages = {"advance": lines, "poisson": [], "reset": []}
    if group.threshold:
        stages |= _with_threshold(group, cells, translator, lines)
    for number, drive in enumerate(group.poisson):
        count, table = (
            local(group.name, poisson_count(number)),
            local(group.name, f"_counts{number}"),
        )
        drawn = translator.expression("rand()")
        stages["poisson"].append(f"{count} = count_below(onward(memory, {table}), {drawn})")
        code = drive.statement(poisson_count(number))
        stages["poisson"] += translator.statements(checked(cells, code))
    if group.single_precision and not is_staged(network, group) and not network.courses:
        shared = [name for name, variable in cells.variables.items() if variable.scalar]
        for stage, lines in stages.items():
            stages[stage] = list(in_single_precision(lines, group.name, shared))

    per_spike: set[str] = set()
    stages["send"] = []
    for link in network.leaving(group):
        activity = translator.parsed(term(link.name))
        if isinstance(link, Signal) and group.threshold:
            weight = without_factor(activity, local(group.name, "spikes"))
            activity, per_spike = weight or activity, per_spike | ({link.name} if weight else set())
        stages["send"].append(f"{local(link.name, 'term')} = {ast.unparse(activity)}")
    exports: set[str] = set()
    for link in network.projections:
        for side, owner in (("pre", link.source), ("post", link.target)):
            exports.update(partner_names(link, side) if owner == group.name else ())
    for name in sorted(exports):
        stages["send"].append(
            f"{local(group.name, exported(name))} = {translator.expression(name)}"
        )

    supplied = {*signals, "spikes", *map(poisson_count, range(len(group.poisson)))}
    body = _body(cells, translator, stages, supplied | ({"not_refractory"} if timed else set()))
    body.per_cell += map(exported, sorted(exports))
    body.written.update(map(exported, exports))
    body.per_spike = per_spike
    if group.single_precision and group.size > 1 and not is_staged(network, group):
        terms = dict(line.split(" = ") for line in stages["send"])
        constants = {local(group.name, name) for name in body.shared}
        weights = {name: terms[local(name, "term")] for name in per_spike}
        body.counted = {name: w for name, w in weights.items() if names_in(w) <= constants}
    return body


def _with_threshold(
    group: Group, cells: Any, translator: Translator, lines: list[str]
) -> dict[str, list[str]]:
    last, awake, fired, spikes, pause = (
        local(group.name, name)
        for name in ("lastspike", "not_refractory", "_fired", "spikes", "_refractory")
    )
    cells.thresholder["spike"].update_abstract_code({})
    checked(cells, f"_fired = {group.threshold}")
    translator.read.add("lastspike")
    translator.written.add("lastspike")
    advance = [
        *([] if isinstance(group.refractory, str) else [f"{awake} = {last} < t - {pause}"]),
        *lines,
        f"{fired} = ({translator.expression(str(group.threshold))}) & {awake}",
        f"{awake} = {awake} ^ {fired}",
        f"{last} = where({fired}, t, {last})",
        f"{spikes} = where({fired}, 1.0 / dt, 0.0)",
    ]
    reset = translator.statements(checked(cells, group.reset or ""), only_if=fired)
    return {"advance": advance, "reset": list(reset)}


def _synapse_body(network: Network, link: Projection, groups: dict[str, Any]) -> Body:
    """Derive the rule as if a row of synapses were a group, with one presynaptic cell."""
    rule = re.sub(r"\(\s*clock-driven\s*\)", "", link.plasticity or "w : 1")
    if indices := names_in(rule) & {"i", "j", "N", "N_pre", "N_post"}:
        raise refuse(link.name, f"the index {min(indices)} in the rule of a dense matrix")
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
    row = NeuronGroup(
        1, equations, method=link.method, name=link.name, namespace=timed_arrays(network)
    )
    translator = Translator(row, outside)
    body = _body(row, translator, {"learn": _integration(row, translator)}, set(outside))
    if any(body.draws.values()):
        raise refuse(link.name, "noise in the rule of a dense matrix")
    body.read.add("w")
    return body


def _integration(
    cells: Any, translator: Translator, *, own_refractoriness: bool = True
) -> list[str]:
    for equation in cells.user_equations.values():
        for flag in {"constant over dt", "linked"}.intersection(equation.flags):
            raise refuse(cells.name, f"the flag ({flag}) of {equation.varname}")
    if str(cells.method_choice).startswith("gsl"):
        raise refuse(cells.name, f"the method {cells.method_choice}")
    cells.equations.check_units(cells, {})
    brian2.equations.equations.check_subexpressions(cells, cells.equations, {})
    cells.state_updater.update_abstract_code({})
    code = cells.state_updater.abstract_code
    if own_refractoriness:
        # The kernel keeps a refractory period itself, so that its length is a value and not code.
        code = re.sub(r"^not_refractory = .*", "", code)
    # A refractory cell's new value is thrown away, so this factor only costs time.
    for name in cells.equations.diff_eq_names:
        if cells.variables[name].conditional_write is not None:
            code = re.sub(
                rf"(?m)^_{name} = .*",
                lambda line: line[0].replace("int(not_refractory)", "1"),
                code,
            )
    return list(translator.statements(code, collect=True))


def _body(
    cells: Any, translator: Translator, stages: dict[str, list[str]], supplied: set[str]
) -> Body:
    declared = cells.equations.diff_eq_names | cells.equations.parameter_names
    stored = sorted((declared - supplied) | (translator.read & {"i", "N"}))
    return Body(
        stages,
        per_cell=[name for name in stored if not cells.variables[name].scalar],
        shared=[name for name in stored if cells.variables[name].scalar],
        truths={name for name in stored if cells.variables[name].is_boolean},
        read=translator.read,
        written=translator.written,
        draws=translator.draws,
        units={name: unit_of(cells.variables[name]) for name in stored},
        integers={name for name in declared - supplied if cells.variables[name].is_integer},
    )
