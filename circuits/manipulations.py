"""What an experimenter can do to any spiking circuit: lesion, mistune, jitter, delay, silence."""

import abc
from collections.abc import Collection
from dataclasses import replace
from typing import Any, ClassVar, TypeVar

import numpy as np

from leakybayes.circuits.circuit import Circuit
from leakybayes.circuits.engines import Simulator
from leakybayes.circuits.jitter import jittered
from leakybayes.circuits.network import Group, Network, Projection, Signal
from leakybayes.parameters import parameter
from leakybayes.seeds import random_stream

#: The input that stops the exposed cells from firing while it is 1.
SILENCE = "silence"
# A cell can fire while its `alive` is above the silence. So every manipulation shares one kernel.
_OUT_OF_REACH = 2.0

Link = TypeVar("Link", Signal, Projection)


class Manipulable(Circuit):
    """A circuit that can be damaged and silenced.

    A subclass writes `intact` in place of `describe`, and names its `tuned_weights`. Its `run`
    sets the input ``silence`` to 1 for `silence` ms when it sees fit. It also calls `Damage.strike`
    just before trial `damage_at`, and after each later restart.

    >>> from leakybayes.circuits import ExpCircuit
    >>> network = ExpCircuit(neurons=100, lesion=0.2).describe(seed=1)
    >>> sum(int(group.values["alive"].sum()) for group in network.spiking_groups)
    80
    """

    lesion: float = parameter(0.0, "Fraction of each group's cells that is lost", ge=0, lt=1)
    mistuning: float = parameter(0.0, "Relative error of the tuned weights", ge=-1, le=1)
    jitter: float = parameter(
        0.0, "Relative SD of each weight between spiking cells", ge=0, le=1, fit=False
    )
    silence: float = parameter(0.0, "How long the cells are silenced", unit="ms", ge=0, le=60_000)
    delay: float = parameter(
        0.0, "Time added to each spike's way to its synapses", unit="ms", ge=0, le=50, fit=False
    )
    damage_at: int = parameter(
        0, "The trial (row, from 0) at which lesion, mistuning and jitter strike for good", ge=0
    )

    #: The values, in any exposed group, and the projections that `mistuning` multiplies.
    tuned_weights: ClassVar[tuple[str, ...]] = ()

    @abc.abstractmethod
    def intact(self, seed: int) -> Network:
        """Return the network before anything is done to it."""

    def exposed(self, network: Network) -> Collection[str]:
        """Name the groups that the manipulations reach: all of them, unless overridden."""
        return [group.name for group in network.groups]

    def survivors(self, seed: int, group: str, size: int) -> np.ndarray:
        """Return whether each cell of a group outlives the lesion. One always does."""
        if not self.lesion:
            return np.ones(size, bool)
        lost = min(round(size * self.lesion), size - 1)
        return random_stream(seed, "lesion", group).permutation(size) >= lost

    def describe(self, seed: int) -> Network:
        return self._manipulated(seed, struck=self.damage_at == 0)

    def damaged(self, seed: int) -> Network:
        """Return the network from trial `damage_at` on. Only its values differ from before."""
        return self._manipulated(seed, struck=True)

    def after_damage(self, network: Network, seed: int) -> Network:
        """Return the damaged network with any further change to its values, such as a repair."""
        return network

    def damage(self, seed: int) -> "Damage":
        """Return what is yet to strike the network that `describe` gives."""
        if self.damage_at == 0:
            return Damage()
        before, after = _values(self.describe(seed)), _values(self.damaged(seed))
        changed = [name for name in after if not np.array_equal(before[name], after[name])]
        return Damage({name: (before[name], after[name]) for name in changed})

    def without_effect(self) -> dict[str, str]:
        harmless = not (self.lesion or self.mistuning or self.jitter)
        idle = {"damage_at": "lesion, mistuning and jitter are 0"} if harmless else {}
        return super().without_effect() | idle

    def _manipulated(self, seed: int, *, struck: bool) -> Network:
        network = self.intact(seed)
        exposed = self.exposed(network)
        scale = 1 + self.mistuning * struck

        def cells(group: Group) -> Group:
            values, alive = dict(group.values), np.full(group.size, _OUT_OF_REACH)
            if group.name in exposed:
                values |= {n: values[n] * scale for n in self.tuned_weights if n in values}
                alive = 1.0 * (self.survivors(seed, group.name, group.size) | (not struck))
            if not group.threshold:
                return replace(group, values=values)
            threshold = f"({group.threshold}) and alive > {SILENCE}"
            return replace(group, threshold=threshold, values=values | {"alive": alive})

        def synapses(link: Projection) -> Projection:
            tuned = link.name in self.tuned_weights and link.target in exposed
            link = replace(link, weights=link.weights * scale) if tuned else link
            return delayed(link) if link.filtered or link.on_pre else link

        def delayed(link: Link) -> Link:
            late = self.delay and link.source in exposed and network.group(link.source).threshold
            return replace(link, delay=link.delay + self.delay) if late else link

        network = replace(
            network,
            groups=[cells(group) for group in network.groups],
            signals=[delayed(signal) for signal in network.signals],
            projections=[synapses(link) for link in network.projections],
            inputs=list(dict.fromkeys([*network.inputs, SILENCE])),
        )
        if self.jitter:
            network = jittered(network, exposed, self.jitter * struck, seed)
        return self.after_damage(network, seed) if struck else network


class Damage(dict[str, tuple[Any, Any]]):
    """For each variable that the damage changes, its value before and after."""

    def strike(self, simulator: Simulator) -> None:
        """Change a running network. What a plastic weight has learnt so far is kept."""
        for name, (before, after) in self.items():
            simulator[name] = after + (simulator[name] - before)


def _values(network: Network) -> dict[str, Any]:
    weights = {f"{link.name}.w": link.w for link in network.projections}
    return weights | {f"{g.name}.{name}": v for g in network.groups for name, v in g.values.items()}
