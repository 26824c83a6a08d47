"""The source of the loop that advances many copies of a network of groups and signals."""

from collections.abc import Iterator, Set

from leakybayes.circuits.engines.fast.bodies import bodies
from leakybayes.circuits.engines.fast.group_source import GroupWriter
from leakybayes.circuits.engines.fast.lanes.cells import CellLoops
from leakybayes.circuits.engines.fast.lanes.tile import Layout
from leakybayes.circuits.engines.fast.slots import is_scalar
from leakybayes.circuits.engines.fast.source import HEADER, slots_of
from leakybayes.circuits.engines.fast.translate import local
from leakybayes.circuits.engines.fast.vectors import LANES
from leakybayes.circuits.engines.fast.writing import FILLERS, indented
from leakybayes.circuits.network import SIGNALS, Group, Network

_IMPORTS = """\
from numba import float32

from leakybayes.circuits.engines.fast.lanes.primitives import (
    in_any_copy, load_copies, pointer_to, for_copies,
)
from leakybayes.circuits.engines.fast.lanes.tile import Array, Layout
"""
#: Rest is looked for in one step out of this many.
_REST_EVERY = 16


def lanes_source(network: Network, differing: Set[str], width: int) -> str:
    """Return a module whose ``advance`` runs `width` copies, alike but for `differing` values."""
    writer = _Writer(network, differing, width)
    body = "\n".join(indented(writer.kernel()))
    return _IMPORTS + HEADER.format(slots=writer.layout) + body + "\n"


class _Summed(GroupWriter):
    """Each lane is a copy, so a sum is already a total."""

    def total(self, group: Group, running: str) -> str:
        return running


class _Writer:
    def __init__(self, network: Network, differing: Set[str], width: int) -> None:
        self.network, self.width, self.bodies = network, width, bodies(network)
        self.singles = [group for group in network.groups if is_scalar(network, group)]
        #: The scalars that a step changes.
        self.state = [f"{SIGNALS}.{signal.name}" for signal in network.signals]
        for group in self.singles:
            counted = ["spike_count"] * bool(group.threshold)
            written = sorted(self.bodies[group.name].written)
            self.state += [f"{group.name}.{name}" for name in written + counted]
        self.by_copy = {_local(name) for name in (*self.state, *differing)}
        self.loops = {
            group.name: CellLoops(
                group, self.bodies[group.name], self._signals_of(group), self.by_copy, width
            )
            for group in network.groups
            if group not in self.singles
        }
        arrays = {
            f"{owner}.{name}": array
            for owner, loops in self.loops.items()
            for name, array in loops.arrays.items()
        }
        scalars = [name for name in slots_of(network, self.bodies).scalars if name not in arrays]
        written = [
            f"{owner}.{name}" for owner, body in self.bodies.items() for name in body.written
        ]
        written = sorted(
            {*written, *self.state, *(n for n in arrays if n.endswith(".spike_count"))}
        )
        self.layout = Layout(width, scalars, list(self.loops), arrays, written, sorted(differing))
        self.random = [name for name in FILLERS if any(b.draws[name] for b in self.bodies.values())]

    def kernel(self) -> Iterator[str]:
        addresses = {name: self.width * place for place, name in enumerate(self.layout.scalars)}
        yield "dt = memory[0]"
        for name, address in addresses.items():
            wide = f"load_copies(memory, {address}, {self.width})"
            yield self._assign(name, wide if _local(name) in self.by_copy else f"memory[{address}]")
        sizes = [local(owner, part) for owner in self.loops for part in ("_rows", "_padding")]
        yield from (f"{name} = layout[{place}]" for place, name in enumerate(sizes))
        for place, (name, array) in enumerate(self.layout.arrays.items(), len(sizes)):
            yield f"{_local(name)}_at = pointer_to(memory, layout[{place}], {array.dtype})"
        for loops in self.loops.values():
            yield from loops.before_steps()
        yield "first = step"
        yield "while step < stop:"
        yield from indented(self._step())
        for name in self.state:
            yield f"store(memory, {addresses[name]}, for_copies({_local(name)}, {self.width}))"
        yield "return step"

    def _step(self) -> Iterator[str]:
        network, state = self.network, list(map(_local, self.state))
        timeless = not any("t" in body.read for body in self.bodies.values())
        can_rest = timeless and not (self.loops or self.random or network.spiking_groups)
        if can_rest:
            yield from (f"before_{name} = {name}" for name in state)
        yield "t = step * dt"
        rows = {name: local(name, "_rows") for name in self.loops}
        for function in self.random:
            counts = [
                f"{len(body.draws[function])} * {rows.get(name, LANES)}"
                for name, body in self.bodies.items()
            ]
            yield f"{FILLERS[function]}({function}, {' + '.join(counts)}, generator)"
            yield f"next_{function} = 0"
        for group in network.groups:
            yield f"# Group {group.name}"
            loops = self.loops.get(group.name)
            yield from loops.step() if loops else self._single(group)
        for signal in network.signals:
            yield from _Summed(network, self.bodies, {}).signal(signal)
        yield "step += 1"
        if can_rest:
            changed = " | ".join(["False", *(f"(before_{name} != {name})" for name in state)])
            yield f"if (step - first) % {_REST_EVERY} == 2 and not in_any_copy({changed}):"
            yield "    step = stop"

    def _single(self, group: Group) -> Iterator[str]:
        body, fired = self.bodies[group.name], local(group.name, "_fired")
        for function, names in body.draws.items():
            for name in names:
                yield f"{name} = float64({function}[next_{function}])"
                yield f"next_{function} += {LANES}"
        yield from body.lines
        for signal in self._signals_of(group):
            counts = fired if signal in body.per_spike else True
            yield f"{local(signal, 'sum')} = where({counts}, -0.0 + {local(signal, 'term')}, -0.0)"
        if group.threshold:
            count = local(group.name, "spike_count")
            yield f"{count} = where({fired}, {count} + 1.0, {count})"
        for name in sorted(body.written):
            for_copies = f"for_copies({local(group.name, name)}, {self.width})"
            yield self._assign(f"{group.name}.{name}", for_copies)

    def _assign(self, name: str, value: str) -> str:
        owner, variable = name.split(".")
        truth = owner in self.bodies and variable in self.bodies[owner].truths
        return f"{_local(name)} = {value}" + " != 0.0" * truth

    def _signals_of(self, group: Group) -> list[str]:
        return [signal.name for signal in self.network.signals if signal.source == group.name]


def _local(name: str) -> str:
    return local(*name.split("."))
