"""What every part of a kernel's source needs: where things are, and how to load and store them."""

import re
import textwrap
from collections.abc import Iterable, Iterator

from leakybayes.circuits.engines.fast.translate import Body, local
from leakybayes.circuits.engines.fast.vectors import LANES
from leakybayes.circuits.network import Network, names_in

FILLERS = {"randn": "fill_normal", "rand": "fill_uniform"}


def indented(lines: Iterable[str]) -> Iterator[str]:
    return (textwrap.indent(line, "    ") for line in lines)


class Writer:
    """Writes part of the kernel of one network."""

    def __init__(self, network: Network, bodies: dict[str, Body], layout: dict[str, str]) -> None:
        self.network, self.bodies = network, bodies
        #: For each number that the kernel is told, the type that it points to, if it is an address.
        self.layout = layout

    def told(self, owner: str, name: str, points_to: str = "") -> str:
        """Return the kernel's name for a size, an offset or an array that `Memory` supplies."""
        self.layout[f"{owner}._{name}"] = points_to
        return local(owner, f"_{name}")

    def width(self, owner: str) -> str:
        return f"({self.told(owner, 'blocks')} * {LANES})"

    def block(self, owner: str, number: str) -> str:
        """Return where a block begins."""
        return (
            f"{self.told(owner, 'start')} + {number} * {LANES * len(self.bodies[owner].per_cell)}"
        )

    def cell(self, owner: str, lane: str) -> str:
        """Return where the first variable of one cell is."""
        return (
            f"{self.block(owner, f'({lane} >> {LANES.bit_length() - 1})')} + ({lane} & {LANES - 1})"
        )

    def slot(self, owner: str, name: str) -> int:
        return LANES * self.bodies[owner].per_cell.index(name)

    def each_block(self, owner: str, lines: Iterable[str]) -> Iterator[str]:
        yield f"for block in range({self.told(owner, 'blocks')}):"
        yield from indented([f"at = {self.block(owner, 'block')}", *lines])

    def on_block(self, owner: str, lines: list[str], at: str = "at") -> Iterator[str]:
        """Yield statements, between the loads and the stores of the variables that they use."""
        body, used = self.bodies[owner], names_in(*lines)
        changed = set(re.findall(r"(?m)^(\w+) = ", "\n".join(lines)))
        for name in body.per_cell:
            if local(owner, name) in used:
                value = f"load(memory, {at} + {self.slot(owner, name)})"
                yield f"{local(owner, name)} = {value}" + " != 0.0" * (name in body.truths)
        yield from lines
        for name in body.per_cell:
            if local(owner, name) in changed:
                yield f"store(memory, {at} + {self.slot(owner, name)}, {local(owner, name)})"

    def awake(self, group: str) -> list[str]:
        """Return what gives ``not_refractory`` after this step's threshold, unless it is stored."""
        if (
            "not_refractory" in self.bodies[group].per_cell
            or not self.network.group(group).threshold
        ):
            return []
        last, pause = local(group, "lastspike"), local(group, "_refractory")
        return [f"{local(group, 'not_refractory')} = ({last} < t - {pause}) & ({last} != t)"]
