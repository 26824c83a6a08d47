"""Signals and projections as Brian2 objects, each in its place in the schedule."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from leakybayes.circuits.engines.brian.groups import every_step, set_values, term, timed_arrays
from leakybayes.circuits.engines.brian.library import NeuronGroup, Synapses
from leakybayes.circuits.engines.brian.synapses import own_variables, synapse_group
from leakybayes.circuits.network import SIGNALS, Network, Projection, Signal
from leakybayes.circuits.values import MS

# The order within the schedule's last slot.
POOL, SHIFT, SUM, SPREAD, LEARN, FILTER = 0, 1, 3, 4, 5, 6


class Links:
    """Builds what joins the `groups` of one network."""

    def __init__(
        self, network: Network, groups: Mapping[str, Any], options: dict[str, Any]
    ) -> None:
        self._network, self._groups, self._options = network, groups, options

    def signal(self, signal: Signal) -> Iterator[Any]:
        name, signals = signal.name, self._groups[SIGNALS]
        source, arriving = self._groups[signal.source], f"{name}_sum"
        pairs = np.arange(len(source)), 0
        yield self._sum(name, source, signals, f"{arriving}_post = {term(name)}_pre", pairs, POOL)
        if signal.delay:
            line = self._delay_line(name, signals, arriving, int(self._network.steps(signal.delay)))
            line.past = signal.initial
            signals.variables.add_reference(arriving := f"{name}_late", line, "past", index="0")
            yield line
        every_step(signals, self._filter(signal, arriving), f"{name}_filter", "end", FILTER)

    def projection(self, link: Projection, place: int) -> Iterator[Any]:
        """Yield the objects of the projection at this place in the description."""
        if not link.filtered:
            yield self._acting(link, place)
            return
        name, source, target = link.name, self._groups[link.source], self._groups[link.target]
        code = f"{self._filter(link, f'{name}_sum')}\n{name}_sum = 0"
        every_step(target, code, f"{name}_filter", "end", FILTER)
        if link.layout == "blocks":
            yield from self._blocks(link, source, target)
        elif link.layout == "listed" and link.activity == "spikes" and not link.plasticity:
            yield self._synapses(link, self._groups, on_pre=f"{name}_sum_post += w * second/dt")
        else:
            yield from self._weighing(link, self._groups, term(name), f"{name}_sum")

    def _acting(self, link: Projection, place: int) -> Any:
        synapses, count = self._synapses(link, self._groups), len(self._network.projections)
        for pathway in synapses._pathways:
            pathway.order = place - count if pathway.prepost == "pre" else 1 + place
        for updater in synapses.summed_updaters.values():
            updater.when = "before_synapses" if link.sums_last else "groups"
            updater.order = place - count
        if synapses.state_updater:
            synapses.state_updater.when, synapses.state_updater.order = "after_thresholds", place
        return synapses

    def _weighing(
        self, link: Projection, groups: Mapping[str, Any], activity: str, sums: str
    ) -> Iterator[Any]:
        source, steps = groups[link.source], self._network.steps(link.delay)
        longest = int(steps.max(initial=0))
        sent = f"{link.name}_late" if longest else f"{activity}_pre"
        lines = [f"{sums}_post = w * {sent} : 1 (summed)"]
        lines += [f"{link.name}_place : integer (constant)"] * bool(longest)
        synapses = self._synapses(link, groups, equations="\n".join(lines))
        if longest:
            yield (line := self._delay_line(link.name, source, activity, longest))
            sources = link.pairs(len(groups[link.target]))[0]
            places = (longest - steps.ravel()) * len(source) + sources
            set_values(synapses, {f"{link.name}_place": places})
            synapses.variables.add_reference(sent, line, "past", index=f"{link.name}_place")
        for updater in synapses.summed_updaters.values():
            updater.when, updater.order = "end", SUM
        if synapses.state_updater:
            synapses.state_updater.when, synapses.state_updater.order = "end", LEARN
        yield synapses

    def _blocks(self, link: Projection, source: Any, target: Any) -> Iterator[Any]:
        name = link.name
        pools, mixed = (
            NeuronGroup(runs, "total : 1", name=f"{name}__{side}_runs", **self._options)
            for side, runs in zip(("pre", "post"), link.weights.runs, strict=True)
        )
        senders, receivers = np.arange(len(source)), np.arange(len(target))
        into = senders, senders * len(pools) // len(source)
        out = receivers * len(mixed) // len(target), receivers
        yield from (pools, mixed)
        yield self._sum(
            f"{name}__pool", source, pools, f"total_post = {term(name)}_pre", into, POOL
        )
        small = Projection(name, "pools", "mixed", link.w, delay=link.delay)
        yield from self._weighing(
            small, {**self._groups, "pools": pools, "mixed": mixed}, "total", "total"
        )
        yield self._sum(
            f"{name}__spread", mixed, target, f"{name}_sum_post = total_pre", out, SPREAD
        )

    def _synapses(self, link: Projection, groups: Mapping[str, Any], **code: Any) -> Any:
        network = self._network
        synapses = synapse_group(network, link, groups, groups[SIGNALS], **code, **self._options)
        sources, targets = link.pairs(len(groups[link.target]))
        if sources.size:
            synapses.connect(i=sources, j=targets - synapses.target.start)
        else:
            synapses.connect(False)
        values = {"w": link.w, "lastupdate": network.start * MS, **link.values}
        own = own_variables(link, synapses)
        set_values(synapses, {own[name]: values[name] for name in own.keys() & values.keys()})
        if "pre" in synapses._synaptic_updaters:
            set_values(synapses.pre, {"delay": network.steps(link.delay) * (network.dt * MS)})
            if link.in_flight:
                synapses.pre.queue._restore_from_full_state(queue_state(network, link))
        return synapses

    def _sum(self, name: str, source: Any, target: Any, sum_: str, pairs: Any, order: int) -> Any:
        namespace = timed_arrays(self._network)
        synapses = Synapses(
            source, target, f"{sum_} : 1 (summed)", name=name, namespace=namespace, **self._options
        )
        synapses.connect(i=pairs[0], j=pairs[1])
        for updater in synapses.summed_updaters.values():
            updater.when, updater.order = "end", order
        return synapses

    def _delay_line(self, name: str, source: Any, variable: str, steps: int) -> Any:
        """Return rows of a variable's past values: the last is now, and the first `steps` ago."""
        cells = np.arange((steps + 1) * len(source))
        line = NeuronGroup(
            cells.size,
            "past : 1\nmoved : 1\nabove : integer (constant)\ncell : integer (constant)",
            name=f"{name}__delay",
            namespace=timed_arrays(self._network),
            **self._options,
        )
        set_values(line, {"above": (cells + len(source)) % cells.size, "cell": cells % len(source)})
        line.variables.add_reference("later", line, "past", index="above")
        line.variables.add_reference("now", source, variable, index="cell")
        code = "moved = later * int(above > i) + now * int(above <= i)"
        every_step(line, code, f"{name}__delay_read", "end", SHIFT)
        every_step(line, "past = moved", f"{name}__delay_write", "end", SHIFT + 1)
        return line

    def _filter(self, link: Signal | Projection, arriving: str) -> str:
        decay = self._network.decay(link)
        return f"{link.name} = {decay!r} * {link.name} + {1 - decay!r} * {arriving}"


def queue_state(network: Network, link: Projection) -> tuple[int, list[list[int]]]:
    """Return the spikes that a projection starts with, as Brian2's queue stores them."""
    synapses, waits = link.in_flight or ((), ())
    steps = network.steps(waits)
    longest = max(network.steps(link.delay).max(initial=0), steps.max(initial=0))
    return 0, [np.compress(steps == step, synapses).tolist() for step in range(longest + 1)]
