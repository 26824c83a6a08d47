"""The cell-to-cell weights that a network's signals and projections amount to."""

from typing import Any

import numpy as np

from leakybayes.circuits.network import Group, Network, Signal
from leakybayes.errors import UnsupportedError


def effective_weights(
    network: Network, variable: str = "current"
) -> dict[tuple[str, str], np.ndarray]:
    """Return, for each joined (source, target) pair of spiking groups, its weight matrix.

    Entry (i, j) is the steady change in target cell j's `variable` for each Hz of source cell i,
    at the network's initial values. It comes from differentiating the simulated equations.

    >>> from leakybayes.circuits import ExpCircuit
    >>> weights = effective_weights(ExpCircuit(neurons=100).describe(seed=1))
    >>> weights["memory", "error"].shape
    (75, 25)
    """
    weights: dict[tuple[str, str], np.ndarray] = {}
    for source in network.spiking_groups:
        for link in network.leaving(source):
            sent = _slope(network, source, link.activity, "spikes")
            for target in network.spiking_groups:
                if isinstance(link, Signal):
                    joining = np.ones((source.size, 1))
                elif link.target == target.name:
                    joining = link.weights if link.dense else np.eye(source.size) * link.weights
                else:
                    continue
                matrix = sent[:, None] * joining * _slope(network, target, variable, link.name)
                if matrix.any():
                    pair = (source.name, target.name)
                    weights[pair] = weights.get(pair, 0) + matrix
    return weights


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
    symbols = list(slope.free_symbols)
    if unknown := {symbol.name for symbol in symbols} - known.keys():
        raise UnsupportedError(f"group {group.name!r}: its weights depend on {min(unknown)}")
    value = sympy.lambdify(symbols, slope)(*(np.asarray(known[symbol.name]) for symbol in symbols))
    return np.full(group.size, value, dtype=float)
