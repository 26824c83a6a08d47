"""Reading one of Brian2's groups or `Synapses`: its code, its constants and its state."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from scipy import sparse

from leakybayes.circuits.engines.brian.library import brian2
from leakybayes.circuits.inputs import PoissonInput, SpikeTimes, TimeCourse
from leakybayes.circuits.network import Group, Projection
from leakybayes.circuits.sources import PoissonCells, spike_source
from leakybayes.circuits.values import MS, names_in, renamed
from leakybayes.errors import UnsupportedError

_BUILT_IN = {
    *brian2.DEFAULT_FUNCTIONS,
    *brian2.DEFAULT_CONSTANTS,
    *brian2.core.namespace.DEFAULT_UNITS,
}


def cannot(part: Any, feature: str) -> UnsupportedError:
    return UnsupportedError(
        f"{type(part).__name__} {part.name!r}: from_brian2 cannot take {feature}"
    )


def whole_group(cells: Any) -> Any:
    """Return a subgroup's group, or a group itself."""
    return cells.source if isinstance(cells, brian2.Subgroup) else cells


class Reader:
    """Reads the parts of a network that has come to this `step`."""

    def __init__(self, namespace: Mapping[str, Any], dt: float, step: int) -> None:
        self._namespace, self._dt, self.step = namespace, dt, step
        self._courses: dict[str, TimeCourse] = {}

    def group(self, cells: Any, drives: list[Any]) -> Group:
        if isinstance(cells, brian2.SpikeGeneratorGroup):
            return self._given_spikes(cells)
        if isinstance(cells, brian2.PoissonGroup):
            return self._poisson_cells(cells)
        equations, pause = list(cells.user_equations.values()), cells._refractory
        threshold, reset = cells.events.get("spike"), cells.event_codes.get("spike")
        code = [threshold, reset, pause, *(drive.weight for drive in drives)]
        values, names = self._constants(cells, [*code, *_expressions(equations)])
        stored = [equation.varname for equation in equations if equation.type != "subexpression"]
        stored += [] if pause is False or not threshold else ["lastspike", "not_refractory"]
        text = _text(cells, equations, without="unless refractory" if pause is False else "")

        def own(code: Any) -> Any:
            return renamed(code, names) if isinstance(code, str) else code

        return Group(
            cells.name,
            len(cells),
            own(text),
            values=values | _state(cells, stored),
            threshold=own(threshold),
            reset=own(reset),
            refractory=0.0 if pause is False or not threshold else own(pause),
            method=_method(cells),
            poisson=[_poisson_input(drive, own(drive.weight)) for drive in drives],
        )

    def projection(self, link: Any, *, sums_last: bool) -> Projection:
        pathways = {pathway.prepost: pathway for pathway in link._pathways}
        if not pathways and not link.summed_updaters:
            raise cannot(link, "synapses with no on_pre, on_post or summed variable")
        if "post" in pathways and pathways["post"]._delays.get_value().any():
            raise cannot(link, "a delay of on_post")
        if isinstance(link.source, brian2.Subgroup) and any(
            name.endswith("_pre") for name in link.summed_updaters
        ):
            raise cannot(link, "a sum into the source's subgroup")
        equations = {**link.equations, **(link.event_driven or {})}
        sums = {name: updater.expression.code for name, updater in link.summed_updaters.items()}
        code = [
            *(p.code for p in pathways.values()),
            *sums.values(),
            *_expressions(equations.values()),
        ]
        values, names = self._constants(link, code)
        stored = [name for name, equation in equations.items() if equation.type != "subexpression"]
        values |= _state(link, stored + ["lastupdate"] * bool(link.event_driven))
        for name in sorted(names_in(*code) & _COUNTED.keys()):
            names[name] = f"{name}_value"
            values[names[name]] = np.array(_COUNTED[name](link))

        pairs = [link.variables[f"_synaptic_{end}"].get_value().copy() for end in ("pre", "post")]
        weights = np.ones(len(link), np.int8)
        if "w" in stored and not link.variables["w"].scalar:
            weights = np.asarray(values.pop("w"))
        elif "w" in equations or "w" in values:
            names["w"] = "w_shared"
            values = {names.get(name, name): value for name, value in values.items()}
        elif "w" in link.variables:
            names["w"] = "w_post"
        lines = [_text(link, equations.values())]
        lines += [f"{n} = {sums[n]} : {_unit(link.variables[n].dim)} (summed)" for n in sums]
        statements = {end: renamed(pathway.code, names) for end, pathway in pathways.items()}
        source, target = whole_group(link.source), whole_group(link.target)
        return Projection(
            link.name,
            source.name,
            target.name,
            sparse.coo_array((weights, pairs), shape=(len(source), len(target))),
            plasticity=renamed("\n".join(filter(None, lines)), names) or None,
            values=values,
            method=_method(link),
            sums_last=sums_last,
            cells=_range(link.target) if sums else None,
            on_pre=statements.get("pre"),
            on_post=statements.get("post"),
            **(self._timing(pathways["pre"]) if "pre" in pathways else {}),
        )

    def _timing(self, pathway: Any) -> dict[str, Any]:
        """Return a pathway's delays, and the spikes that are on their way."""
        steps = np.floor(pathway._delays.get_value() / (self._dt * MS) + 0.5)
        longest = steps.max(initial=0)
        timing = {"delay": self._dt * (longest if (steps == longest).all() else steps)}
        now, slots = pathway.queue._full_state()
        if any(slots):
            waits = np.repeat((np.arange(len(slots)) - now) % len(slots), list(map(len, slots)))
            timing["in_flight"] = np.concatenate(slots).astype(int), waits * self._dt
        return timing

    def _poisson_cells(self, cells: Any) -> Group:
        rates = cells.variables["rates"]
        if hasattr(rates, "expr"):
            values, names = self._constants(cells, [rates.expr])
            equations = f"rates = {renamed(rates.expr, names)} : Hz"
        else:
            values, equations = _state(cells, ["rates"]), "rates : Hz"
        threshold = "rand() < rates * dt"
        return PoissonCells(cells.name, len(cells), equations, values=values, threshold=threshold)

    def _given_spikes(self, cells: Any) -> Group:
        dt = self._dt * MS
        steps = np.floor((cells.spike_time_[:] + 1e-3 * dt) / dt) - self.step
        period = round(cells.period_[:].item() / dt) if 0 < cells.period_[:] < np.inf else None
        steps = steps % period if period else steps
        spikes = SpikeTimes(cells.neuron_index[:][steps >= 0], steps[steps >= 0] * self._dt)
        return spike_source(cells.name, len(cells), spikes, period=period and period * self._dt)

    def _constants(self, owner: Any, code: Iterable[Any]) -> tuple[dict[str, Any], dict[str, str]]:
        """Return the outside values that some code uses, and new names for those that need one."""
        text = "\n".join(part for part in code if isinstance(part, str))
        assigned = set(re.findall(r"(?m)(?:^|;)\s*(\w+)\s*=(?!=)", text))
        used = names_in(text) - {"and", "or", "not", "True", "False"}
        values, names = {}, {}
        for name in sorted(used - assigned - _BUILT_IN - {*owner.variables}):
            found = owner.resolve_all([name], self._namespace)[name]
            if isinstance(found, brian2.TimedArray):
                course = TimeCourse(brian2.Quantity(found.values, dim=found.dim), found.dt / MS)
                values[name] = self._courses.setdefault(found.name, course)
            elif isinstance(found, brian2.Function):
                raise cannot(owner, f"the function {name}()")
            else:
                if name.endswith(("_pre", "_post")) and not isinstance(owner, brian2.Synapses):
                    names[name] = f"{name}_value"
                values[names.get(name, name)] = brian2.Quantity(
                    float(found.get_value()), dim=found.dim
                )
        return values, names


#: What Brian2 counts for each synapse, within its subgroups.
_COUNTED = {
    "i": lambda link: link.i[:],
    "j": lambda link: link.j[:],
    "i_pre": lambda link: link.i[:],
    "i_post": lambda link: link.j[:],
    "N": len,
    "N_pre": lambda link: len(link.source),
    "N_post": lambda link: len(link.target),
    "N_incoming": lambda link: link.N_incoming[:],
    "N_outgoing": lambda link: link.N_outgoing[:],
}


def _state(owner: Any, names: Iterable[str]) -> dict[str, Any]:
    values = {}
    for name in names:
        variable = owner.variables[name]
        if variable.dtype not in (np.float64, np.int32, bool):
            raise cannot(owner, f"{name} as {np.dtype(variable.dtype)}")
        value = variable.get_value().copy().reshape(() if variable.scalar else -1)
        plain = variable.dim.is_dimensionless
        values[name] = value if plain else brian2.Quantity(value, dim=variable.dim)
    return values


def _expressions(equations: Iterable[Any]) -> list[str]:
    return [equation.expr.code for equation in equations if equation.expr is not None]


def _text(owner: Any, equations: Iterable[Any], without: str = "") -> str:
    lines = []
    for equation in equations:
        name, flags = equation.varname, [flag for flag in equation.flags if flag != without]
        if "linked" in flags:
            raise cannot(owner, f"the linked variable {name}")
        left = f"d{name}/dt" if equation.type == "differential equation" else name
        right = "" if equation.expr is None else f" = {equation.expr.code}"
        unit = _unit(equation.dim) if equation.var_type == "float" else equation.var_type
        lines.append(f"{left}{right} : {unit}" + f" ({', '.join(flags)})" * bool(flags))
    return "\n".join(lines)


def _unit(dimensions: Any) -> str:
    if dimensions.is_dimensionless:
        return "1"
    name = repr(brian2.get_unit(dimensions))
    return name if name.isidentifier() else repr(dimensions)


def _method(owner: Any) -> Any:
    if owner.state_updater is None:
        return "euler"
    method = owner.state_updater.method_choice
    names = (method,) if isinstance(method, str) or callable(method) else tuple(method)
    if owner.state_updater.method_options or not all(isinstance(name, str) for name in names):
        raise cannot(owner, "method_options, or a state updater that has no name")
    return names[0] if len(names) == 1 else names


def _range(cells: Any) -> range | None:
    return range(cells.start, cells.stop) if isinstance(cells, brian2.Subgroup) else None


def _poisson_input(drive: Any, weight: Any) -> PoissonInput:
    cells = _range(drive._group)
    if cells and isinstance(weight, str) and names_in(weight) & {"i", "N"}:
        raise cannot(drive, "i or N in the weight onto a subgroup")
    return PoissonInput(drive.target_var, drive.rate, weight, sources=int(drive.N), cells=cells)
