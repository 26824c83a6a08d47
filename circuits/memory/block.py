"""What a memory is at either level: what it holds, the ways in and the ways out."""

import abc
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from leakybayes.circuits.network import Group, Signal, Values, names_in

Readings = dict[str, np.ndarray]


class Part(NamedTuple):
    """Some of a network's groups, and the signals that leave them."""

    groups: list[Group]
    signals: list[Signal]


@dataclass(frozen=True, kw_only=True)
class Memory(abc.ABC):
    """Holds m numbers z₀, z₁, … that sum to 0, until something changes them.

    With m = 2 that is one number, z₁ = −z₀. Each should stay within −1/m and 1 − 1/m, as a
    probability less 1/m does. `build` takes the ways in, and the signals `held` are the way out.
    """

    name: str
    #: z at the start of a sequence.
    start: Sequence[float]
    #: Begins the names of the signals `held`.
    prefix: str
    #: The time constant of the recurrent synapses, and the time step, in ms.
    synapse: float
    dt: float

    @property
    def held(self) -> dict[int, str]:
        """The signal that carries z_k, by k. For m = 2 only z₁ has one."""
        if len(self.start) == 2:
            return {1: f"{self.prefix}held"}
        return {k: f"{self.prefix}held{k}" for k in range(len(self.start))}

    @property
    @abc.abstractmethod
    def driven(self) -> Sequence[int]:
        """Each k for which `build` needs a change or an inflow."""

    @property
    @abc.abstractmethod
    def inflow_synapse(self) -> float:
        """The time constant, in ms, that the signals of an inflow must have."""

    @property
    def constants(self) -> dict[str, float]:
        """The values that a group needs in order to use `value`."""
        return {}

    @abc.abstractmethod
    def value(self, k: int, sign: int = -1) -> str:
        """Return an expression for z_k, for a synapse that multiplies it by a weight of this sign.

        The sign chooses the cells that it comes from, so that they stay inhibitory.
        """

    @abc.abstractmethod
    def build(
        self,
        changes: Mapping[int, str] | None = None,
        values: Values | None = None,
        *,
        inflows: Mapping[int, str] | None = None,
        busy: str,
    ) -> Part:
        """Return the cells and synapses. In each step, z_k grows by its change and its inflow.

        A change is an expression in signals, inputs and `values`, such as a gated leak. An inflow
        is a sum of signals from other cells. `busy` is above 0 whenever either is not 0.
        """

    @abc.abstractmethod
    def lesioned(self, group: Group, lesion: float, retune: bool) -> Group:
        """Return any group of a damaged network, with what is left to do if it is this memory's."""

    @property
    def gauges(self) -> list[str]:
        """The variables that `faults` needs, beside `held` and the spike counts."""
        return []

    def faults(self, before: Readings, after: Readings) -> dict[str, np.ndarray]:
        """Return each thing that can go wrong, with the trials in which it did."""
        return {}


def used(values: Values | None, *code: str) -> dict[str, float]:
    """Return those of the values that the code names."""
    names = names_in(*code)
    return {name: value for name, value in (values or {}).items() if name in names}
