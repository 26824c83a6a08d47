"""What a kernel keeps where, which depends on a network's structure alone."""

from typing import NamedTuple

from leakybayes.circuits.network import Group, Network


class Slots(NamedTuple):
    """Variables whose names begin with _ are the engine's own."""

    scalars: list[str]
    #: The scalars that are the per-cell variables of one-cell groups.
    lone: list[str]
    #: The variables of each group, and of each projection that is not listed.
    blocks: dict[str, list[str]]
    #: The variables of each listed projection.
    listed: dict[str, list[str]]
    #: The projections' variables that no step changes.
    fixed: list[str]
    #: For rand and randn, how many values each cell of each group draws in a step.
    draws: dict[str, dict[str, int]]
    #: The sizes, offsets and addresses that the kernel is told.
    layout: list[str]
    units: dict[str, str]
    #: The variables that are ``"integer"`` or ``"boolean"``.
    kinds: dict[str, str]


def is_staged(network: Network, group: Group) -> bool:
    """Say whether synapses or Poisson inputs act between a group's threshold and its reset."""
    acting = (link for link in network.projections if not link.filtered)
    return bool(group.poisson) or any(group.name in (link.source, link.target) for link in acting)


def is_scalar(network: Network, group: Group) -> bool:
    """Say whether a group is a single cell that the kernel can keep in registers."""
    joined = any(group.name in (link.source, link.target) for link in network.projections)
    return bool(group.size == 1) and not joined and not group.poisson


def is_plain(network: Network) -> bool:
    """Say whether a network is only groups and undelayed signals, from time 0."""
    extras = network.projections or network.courses or network.start
    extras = extras or any(g.poisson or isinstance(g.refractory, str) for g in network.groups)
    return not (extras or any(signal.delay for signal in network.signals))
