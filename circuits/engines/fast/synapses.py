"""What one synapse of a listed projection does, derived by Brian2 from its code.

The statements work on memory itself. They see the lanes of the synapse's cells as ``pre`` and
``post``, and where the variables begin as ``at_synapse``, ``at_pre`` and ``at_post``.
"""

import ast
import re
from collections.abc import Mapping
from typing import Any

from leakybayes.circuits.engines.brian.groups import unit_of
from leakybayes.circuits.engines.brian.library import brian2
from leakybayes.circuits.engines.brian.synapses import own_variables, synapse_group
from leakybayes.circuits.engines.fast.translate import Body, Translator, checked, local, refuse
from leakybayes.circuits.engines.fast.vectors import LANES
from leakybayes.circuits.network import SIGNALS, Network, Projection, names_in

_SIDES = {"_presynaptic_idx": "pre", "_postsynaptic_idx": "post"}


def listed_body(
    network: Network, link: Projection, cells: Mapping[str, Any], groups: Mapping[str, Body]
) -> Body:
    """Derive the stages ``learn``, ``pre`` and ``post``, and ``sum pre x`` for a summed ``x_pre``.

    Where `on_pre` only adds to one variable that refractory cells keep, the stage is ``inbox x``
    and adds to the projection's sums, which spares a test for each synapse.
    """
    synapses = synapse_group(network, link, cells, None)
    if synapses.subexpression_updater or synapses._linked_variables:
        raise refuse(link.name, "the flags (constant over dt) and (linked)")
    if "gsl" in str(link.method):
        raise refuse(link.name, f"the method {link.method}")
    own = own_variables(link, synapses)
    translator = _SynapseTranslator(network, link, synapses, groups, own)
    synapses.equations.check_units(synapses, {})
    brian2.equations.equations.check_subexpressions(synapses, synapses.equations, {})
    stages = {}
    for name, updater in synapses.summed_updaters.items():
        checked(synapses, f"{name} = {updater.expression.code}")
        variable, _, side = name.rpartition("_")
        stages[f"sum {side} {variable}"] = list(
            translator.statements(f"{name} += {updater.expression.code}")
        )
    if synapses.state_updater:
        synapses.state_updater.update_abstract_code({})
        stages["learn"] = list(translator.statements(synapses.state_updater.abstract_code))
    for pathway in synapses._pathways:
        checked(synapses, pathway.code)
        pathway.update_abstract_code({})
        lines = list(translator.statements(pathway.abstract_code))
        inbox = pathway.prepost == "pre" and translator.inbox(pathway.abstract_code)
        stages |= inbox or {pathway.prepost: lines}

    variables = {name: synapses.variables[inner] for name, inner in own.items()}
    return Body(
        stages,
        per_cell=[name for name, variable in variables.items() if not variable.scalar],
        shared=[name for name, variable in variables.items() if variable.scalar],
        truths={name for name, variable in variables.items() if variable.is_boolean},
        read=translator.read,
        written={name for name, inner in own.items() if inner in translator.written},
        draws=translator.draws,
        units={name: unit_of(variable) for name, variable in variables.items()},
        integers={name for name, variable in variables.items() if variable.is_integer},
    )


class _SynapseTranslator(Translator):
    def __init__(
        self,
        network: Network,
        link: Projection,
        synapses: Any,
        groups: Mapping[str, Body],
        own: Mapping[str, str],
    ) -> None:
        super().__init__(synapses, {})
        self._network, self._groups = network, groups
        self._ends = {"pre": link.source, "post": link.target}
        self._own = {inner: name for name, inner in own.items()}
        self._stored = [name for name, inner in own.items() if not synapses.variables[inner].scalar]

    def inbox(self, code: str) -> dict[str, list[str]]:
        """Return the stage that gathers what these statements add, if that is all they do."""
        found = re.fullmatch(r"(\w+)\s*([+-])=([^;\n]*)", re.sub("#.*", "", code).strip())
        variable: Any = found and self._cells.variables.get(found[1])
        if not found or getattr(variable, "conditional_write", None) is None:
            return {}
        if self._side(found[1]) != "post" or names_in(found[3]) & self.draws.keys():
            return {}
        amount = self.expression(found[3])
        if names_in(amount) & {"at_pre", "at_post", *self.draws["rand"], *self.draws["randn"]}:
            return {}
        sums = local(self._owner, "_sums")
        return {f"inbox {variable.name}": [f"memory[{sums} + post] {found[2]}= {amount}"]}

    def visit_Name(self, node: ast.Name) -> ast.expr:
        variable, value = self._cells.variables.get(node.id), super().visit_Name(node)
        if variable is not None and variable.is_boolean:
            return ast.Compare(value, [ast.NotEq()], [ast.Constant(0.0)])
        return value

    def _side(self, name: str) -> str:
        return _SIDES[self._cells.variables.indices[name]]

    def _variable(self, name: str) -> str:
        variable = self._cells.variables[name]
        if name in self._own:
            own = self._own[name]
            if variable.scalar:
                return local(self._owner, own)
            return f"memory[at_synapse + {self._stored.index(own)}]"
        if variable.name in self._network.shared_names:
            return local(SIGNALS, variable.name)
        if name in ("i", "j"):
            return self._index("pre" if name == "i" else "post")
        if name in ("N", "N_incoming", "N_outgoing"):
            raise refuse(self._owner, f"the variable {name}")
        if variable.scalar:
            owner = variable.owner.name
            size = f"float64({local(owner, '_blocks')} * {LANES} - {local(owner, '_padding')})"
            return size if variable.name == "N" else local(owner, variable.name)
        side = self._side(name)
        if variable.name == "i":
            return self._index(side)
        if variable.name == "spikes":
            return f"where({self._of_cell(side, 'lastspike')} == t, 1.0 / dt, 0.0)"
        if variable.name == "not_refractory":
            return self._awake(name)
        return self._of_cell(side, variable.name)

    def _awake(self, name: str) -> str:
        side = self._side(name)
        if "not_refractory" in self._groups[self._ends[side]].per_cell:
            return f"({self._of_cell(side, 'not_refractory')} != 0.0)"
        last, pause = self._of_cell(side, "lastspike"), local(self._ends[side], "_refractory")
        return f"(({last} < t - {pause}) & ({last} != t))"

    def _index(self, side: str) -> str:
        return f"float64({side} - {local(self._ends[side], '_padding')})"

    def _of_cell(self, side: str, name: str) -> str:
        return f"memory[at_{side} + {LANES * self._groups[self._ends[side]].per_cell.index(name)}]"
