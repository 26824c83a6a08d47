"""Giving every synapse between spiking cells an error of its own."""

import re
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from leakybayes.circuits.network import Network, Signal, names_in
from leakybayes.circuits.projections import Blocks, Projection
from leakybayes.errors import ParameterError
from leakybayes.seeds import random_stream

#: Signals and blocks keep far fewer weights than they have synapses, until they are jittered.
MAX_JITTERED_SYNAPSES = 50_000_000


def jittered(network: Network, targets: Collection[str], sd: float, seed: int) -> Network:
    """Multiply each weight onto the spiking `targets` by its own 1 + sd·ξ, or at least by 0."""
    sizes = {group.name: group.size for group in network.spiking_groups}
    equations = {group.name: group.equations for group in network.groups}
    reached = [name for name in sizes if name in targets]
    pooled = [
        (signal, target)
        for target in reached
        for signal in network.signals
        if signal.source in sizes and signal.name in names_in(equations[target])
    ]
    between = [p for p in network.projections if p.source in sizes and p.target in reached]
    expanded = pooled + [(link, link.target) for link in between if link.layout == "blocks"]
    count = sum(sizes[link.source] * sizes[target] for link, target in expanded)
    if count > MAX_JITTERED_SYNAPSES:
        raise ParameterError(
            f"jitter allows {MAX_JITTERED_SYNAPSES:,} synapses, and this circuit has {count:,}: "
            "use fewer neurons"
        )

    def errors(name: str, shape: tuple[int, ...]) -> np.ndarray:
        return np.maximum(sd * random_stream(seed, "jitter", name).standard_normal(shape), -1)

    def scattered(link: Projection) -> Projection:
        if link.sparse:
            weights = link.weights.astype(float)
            weights.data *= 1 + errors(link.name, weights.data.shape)
            return replace(link, weights=weights)
        weights = _in_full(link, sizes[link.source], sizes[link.target])
        return replace(link, weights=weights * (1 + errors(link.name, weights.shape)))

    def departures(signal: Signal, target: str) -> Projection:
        """A signal is the same for every cell, so each cell's departure from it is added."""
        name = f"{signal.name}_jitter_{target}"
        both = f"({signal.name} + {name})"
        equations[target] = re.sub(rf"\b{signal.name}\b", both, equations[target])
        weights = errors(name, (sizes[signal.source], sizes[target]))
        timing: dict[str, Any] = {"synapse": signal.synapse, "delay": signal.delay}
        return Projection(name, signal.source, target, weights, activity=signal.activity, **timing)

    projections = [scattered(link) if link in between else link for link in network.projections]
    projections += [departures(signal, target) for signal, target in pooled]
    groups = [replace(group, equations=equations[group.name]) for group in network.groups]
    return replace(network, groups=groups, projections=projections)


def _in_full(link: Projection, sources: int, targets: int) -> np.ndarray:
    """Return a weight for each synapse."""
    if not isinstance(link.weights, Blocks):
        return np.broadcast_to(link.weights, link.shape(targets))
    matrix = link.w if np.ndim(link.w) == 2 else np.diag(link.w)
    return np.kron(matrix, np.ones((sources // len(matrix), targets // np.shape(matrix)[1])))
