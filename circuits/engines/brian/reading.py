"""Reading a Brian2 network: its objects, and the order in which they run."""

import itertools
from collections.abc import Mapping
from typing import Any

from leakybayes.circuits.engines.brian.library import brian2, explained
from leakybayes.circuits.engines.brian.parts import Reader, cannot, whole_group
from leakybayes.circuits.network import Network
from leakybayes.circuits.values import duration
from leakybayes.errors import ParameterError

_SCHEDULE = ["start", "groups", "thresholds", "synapses", "resets", "end"]
_GROUPS = (brian2.NeuronGroup, brian2.PoissonGroup, brian2.SpikeGeneratorGroup)
_LEFT_OUT = (
    brian2.EventMonitor,
    brian2.StateMonitor,
    brian2.PopulationRateMonitor,
    brian2.Subgroup,
)


def read_network(network: Any, namespace: Mapping[str, Any]) -> Network:
    """Return the description of a ``brian2.Network``."""
    if not isinstance(network, brian2.Network):
        raise ParameterError(
            f"from_brian2 takes a brian2.Network, not {type(network).__name__}; "
            "try brian2.Network(brian2.collect())"
        )
    if network.schedule != _SCHEDULE:
        raise cannot(network, "a schedule of its own")
    # Brian2 would otherwise warn, as it deletes them, that these objects never ran.
    brian2.BrianLogger.suppress_name("unused_brian_object")
    objects = [part for part in network.sorted_objects if not isinstance(part, _LEFT_OUT)]
    groups = [part for part in objects if isinstance(part, _GROUPS)]
    synapses = [part for part in objects if isinstance(part, brian2.Synapses)]
    drives = [part for part in objects if isinstance(part, brian2.PoissonInput)]
    if not groups:
        raise ParameterError("from_brian2: the network has no group of cells")
    _check_objects(objects, groups, synapses, drives)
    places = {part.name: place for place, part in enumerate(objects)}
    synapses.sort(
        key=lambda link: (
            link.pre.order if "pre" in link._synaptic_updaters else -1,
            f"{link.name}_pre",
        )
    )
    _check_order(synapses, places)

    dt = duration(groups[0].clock.dt, "dt")
    reader = Reader(namespace, dt, round(network.t_ / groups[0].clock.dt_))
    cells, links = [], []
    for group in groups:
        with explained(f"group {group.name!r}"):
            own = [drive for drive in drives if whole_group(drive._group).name == group.name]
            cells.append(reader.group(group, own))
    for link in synapses:
        with explained(f"synapses {link.name!r}"):
            links.append(reader.projection(link, sums_last=_sums_last(link, places)))
    return Network(cells, projections=links, dt=dt, start=reader.step * dt)


def _check_objects(objects: list, groups: list, synapses: list, drives: list) -> None:
    """Refuse whatever would be lost: other objects, clocks, or places in the schedule."""
    slots: dict[str, str | None] = dict.fromkeys(part.name for part in groups + synapses)
    slots |= {drive.name: "synapses" for drive in drives}

    def expect(runner: Any, slot: str) -> None:
        if runner is not None:
            slots[runner.name] = slot

    for group in groups:
        expect(getattr(group, "state_updater", None), "groups")
        expect(getattr(group, "thresholder", {}).get("spike"), "thresholds")
        expect(getattr(group, "resetter", {}).get("spike"), "resets")
        expect(group if isinstance(group, brian2.SpikeGeneratorGroup) else None, "thresholds")
    for link in synapses:
        for updater in (link.state_updater, *link.summed_updaters.values()):
            expect(updater, "groups")
        for pathway in link._pathways:
            usual = pathway.objname == pathway.prepost and pathway.event == "spike"
            expect(pathway if usual else None, "synapses")
    for part in objects:
        if part.name not in slots:
            raise cannot(part, "this kind of object")
        if not part.active:
            raise cannot(part, "an object that is not active")
        if part.clock.dt_ != groups[0].clock.dt_:
            raise cannot(part, f"a dt other than that of {groups[0].name!r}")
        if slots[part.name] not in (None, part.when):
            raise cannot(part, f"when={part.when!r}")
    needed = [(drive, drive._group) for drive in drives]
    needed += [(link, end) for link in synapses for end in (link.source, link.target)]
    for part, end in needed:
        if not any(whole_group(end).name == group.name for group in groups):
            raise cannot(part, f"{end.name!r}, which is not a group of cells in this network")
    for drive in drives:
        if drive.order:
            raise cannot(drive, f"order={drive.order}")


def _sums_last(link: Any, places: Mapping[str, int]) -> bool:
    """Say whether sums follow integration, as Brian2 has it for most sums onto a subgroup."""
    parts = [whole_group(link.source), whole_group(link.target), link]
    updaters = [part.state_updater for part in parts if getattr(part, "state_updater", None)]
    sums = link.summed_updaters.values()
    last = {places[updater.name] < places[summed.name] for updater in updaters for summed in sums}
    if len(last) > 1:
        raise cannot(link, "a sum between the equations of its synapses and of their groups")
    if True in last:
        for summed in sums:
            cells = whole_group(summed.target)
            tested = brian2.codegen.translation.get_identifiers_recursively(
                list(cells.events.values()), cells.variables
            )
            if summed.target_var.name in tested:
                raise cannot(link, "a threshold that reads a sum made after integration")
    return True in last


def _check_order(synapses: list, places: Mapping[str, int]) -> None:
    """Refuse an order of operations that gives other results than the engines' own."""
    posts = [link.post for link in synapses if "post" in link._synaptic_updaters]
    for earlier, later in itertools.pairwise(posts):
        if places[later.name] < places[earlier.name]:
            raise cannot(later, "on_post in another order than on_pre")
    for link in synapses:
        for pathway in link._pathways:
            if pathway.order * (-1 if pathway.prepost == "pre" else 1) <= 0:
                raise cannot(pathway, f"order={pathway.order}")
        ends = [whole_group(end) for end in (link.source, link.target)]
        moving = [end for end in ends if getattr(end, "state_updater", None)]
        if link.state_updater:
            equations = link.equations.get_substituted_expressions()
            names = {name for _, expression in equations for name in expression.identifiers}
            read = [link.variables[name] for name in names if name in link.variables]
            owners = {v.owner.name for v in read if not v.constant and v.name not in ("t", "dt")}
            for end in moving:
                early = places[link.state_updater.name] < places[end.state_updater.name]
                if early and end.name in owners:
                    raise cannot(link, f"equations that run before {end.name!r}; give it order=1")
