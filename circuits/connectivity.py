"""The cell-to-cell weights that a network's signals and projections amount to."""

import re
from typing import Any

import numpy as np

from leakybayes.circuits.network import Group, Network, Signal
from leakybayes.circuits.projections import MAX_SYNAPSES, Projection
from leakybayes.circuits.values import names_in
from leakybayes.errors import UnsupportedError


def effective_weights(
    network: Network, variable: str = "current"
) -> dict[tuple[str, str], np.ndarray]:
    """Return, for each joined (source, target) pair of spiking groups, its weight matrix.

    Entry (i, j) is the steady change in target cell j's `variable` for each Hz of source cell i,
    at the network's initial values. It comes from differentiating the simulated equations. For a
    projection with `on_pre` it is instead what one spike adds, where `on_pre` changes one variable
    of the target, or changes `variable`.

    >>> from leakybayes.circuits import ExpCircuit
    >>> weights = effective_weights(ExpCircuit(neurons=100).describe(seed=1))
    >>> weights["memory0", "memory1"].shape
    (50, 50)
    """
    weights: dict[tuple[str, str], np.ndarray] = {}
    for source in network.spiking_groups:
        for link in network.leaving(source):
            sent = _slope(network, source, link.activity, "spikes")
            for target in network.spiking_groups:
                if isinstance(link, Signal):
                    joining = np.ones((source.size, 1))
                elif link.target == target.name:
                    joining = _matrix(network, link, link.w)
                else:
                    continue
                matrix = sent[:, None] * joining * _slope(network, target, variable, link.name)
                if matrix.any():
                    pair = (source.name, target.name)
                    weights[pair] = weights.get(pair, 0) + matrix
    for link in network.projections:
        if (
            link.on_pre
            and (matrix := _matrix(network, link, _jumps(network, link, variable))).any()
        ):
            weights[link.source, link.target] = weights.get((link.source, link.target), 0) + matrix
    return weights


def _matrix(network: Network, link: Projection, values: Any) -> np.ndarray:
    """Return the (source, target) matrix of a value of each synapse."""
    cells = network.group(link.source).size, network.group(link.target).size
    if cells[0] * cells[1] > MAX_SYNAPSES:
        raise UnsupportedError(
            f"projection {link.name!r}: its matrix passes {MAX_SYNAPSES:,} entries"
        )
    matrix = np.zeros(link.weights.runs if link.layout == "blocks" else cells)
    np.add.at(matrix, link.pairs(cells[1]), np.asarray(values).ravel())
    return np.kron(matrix, np.ones(np.floor_divide(cells, matrix.shape)))


def _jumps(network: Network, link: Projection, variable: str) -> Any:
    """Return what each synapse adds to its target, from a statement such as ``g_post += w``."""
    from leakybayes.circuits.engines.brian.library import brian2

    own = {"w", *link.values, *names_in(link.plasticity)}
    in_target = names_in(network.group(link.target).equations)
    added = {
        name.removesuffix("_post"): f"{sign}({amount})"
        for name, sign, amount in re.findall(r"(\w+)\s*([+-])=([^;#\n]*)", str(link.on_pre))
        if name not in own and name.removesuffix("_post") in in_target
    }
    if variable not in added and len(added) != 1:
        raise UnsupportedError(f"projection {link.name!r}: on_pre adds to no single variable")
    formula = brian2.parsing.sympytools.str_to_sympy(added.get(variable) or added.popitem()[1])
    known = {**brian2.core.namespace.DEFAULT_UNITS, **link.values, "w": link.w}
    return _evaluated(f"projection {link.name!r}", formula, known)


def _slope(network: Network, group: Group, expression: str, by: str) -> np.ndarray:
    """Return ∂(expression)/∂(by) for each cell of a group."""
    import sympy

    from leakybayes.circuits.engines.brian.library import brian2, explained

    with explained(f"group {group.name!r}"):
        equations = brian2.Equations(f"{group.equations}\ndprobe/dt = {expression} : 1")
        code = dict(equations.get_substituted_expressions())["probe"].code
        formula = brian2.parsing.sympytools.str_to_sympy(code)
    slope = formula.diff(sympy.Symbol(by, real=True))
    known: dict[str, Any] = dict.fromkeys([*equations.names, *network.inputs], 0.0)
    known |= {signal.name: signal.initial for signal in network.signals} | dict(group.values)
    value = _evaluated(f"group {group.name!r}", slope, known)
    return np.full(group.size, value, dtype=float)


def _evaluated(owner: str, formula: Any, known: dict[str, Any]) -> Any:
    import sympy

    symbols = list(formula.free_symbols)
    if unknown := {symbol.name for symbol in symbols} - known.keys():
        raise UnsupportedError(f"{owner}: its weights depend on {min(unknown)}")
    return sympy.lambdify(symbols, formula)(*(np.asarray(known[symbol.name]) for symbol in symbols))
