"""The part of a kernel that advances groups and signals."""

from collections.abc import Iterator

from leakybayes.circuits.engines.fast.slots import is_scalar, is_staged
from leakybayes.circuits.engines.fast.translate import local
from leakybayes.circuits.engines.fast.vectors import LANES
from leakybayes.circuits.engines.fast.writing import Writer, indented
from leakybayes.circuits.network import SIGNALS, Group, Projection, Signal, names_in


class GroupWriter(Writer):
    """A group takes one pass over its cells, unless it is staged."""

    def advance(self, group: Group) -> Iterator[str]:
        """Integrate and test the threshold; and do all the rest, if nothing comes between."""
        name, body = group.name, self.bodies[group.name]
        scalar, staged = is_scalar(self.network, group), is_staged(self.network, group)
        for function, names in body.draws.items():
            if names:
                yield f"{local(name, f'_first_{function}')} = next_{function}"
                yield f"next_{function} += {len(names)} * {LANES if scalar else self.width(name)}"
        lines = list(body.stages["advance"])
        if group.threshold:
            fired = ("" if staged else "live & ") + local(name, "_fired")
            lines.append(f"bits[{self.told(name, 'bits')} + block] = to_bits({fired})")
        if not staged:
            yield from self._sending(group, lines + body.stages["reset"])
            if group.threshold:
                words = f"pointer(row + {self.told(name, 'bits')}, int64)"
                count = (
                    f"count_spikes({words}, {self.told(name, 'blocks')})"
                    if not scalar
                    else f"int64({local(name, '_fired')})"
                )
                yield f"{local(name, '_spiked')} = {count}"
                yield f"{local(name, '_count')} += {local(name, '_spiked')}"
            return
        last = f"{local(name, 'lastspike')} = "
        yield from self._to_and_fro(group, [line for line in lines if not line.startswith(last)])
        if group.threshold:
            yield f"bits[{self.told(name, 'bits')}] &= 255 << {self.told(name, 'padding')}"
            words = f"pointer(row + {self.told(name, 'bits')}, int64)"
            listed, count = self.told(name, "list", "int32"), local(name, "_listed")
            yield f"{count} = list_spikes({words}, {self.told(name, 'blocks')}, {listed})"
            yield f"{local(name, '_count')} += {count}"
            yield f"for spike in range({count}):"
            yield f"    lane = int64({listed}[spike])"
            yield f"    memory[{self.cell(name, 'lane')} + {self.slot(name, 'lastspike')}] = t"

    def poisson(self, group: Group) -> Iterator[str]:
        if group.poisson:
            lines = [*self.awake(group.name), *self.bodies[group.name].stages["poisson"]]
            yield from self._pass(group, lines)

    def reset(self, group: Group) -> Iterator[str]:
        """Reset the blocks of a staged group in which a cell fired."""
        name, lines = group.name, self.bodies[group.name].stages["reset"]
        if lines and is_staged(self.network, group):
            lines = [*self._resumed(group), *self._draws(group, lines), *lines]
            yield "done = -1"
            yield f"for spike in range({local(name, '_listed')}):"
            yield f"    block = {self.told(name, 'list', 'int32')}[spike] // {LANES}"
            yield "    if block == done:\n        continue"
            yield f"    done, at = block, {self.block(name, 'block')}"
            yield from indented(self.on_block(name, lines))

    def send(self, group: Group) -> Iterator[str]:
        """Hand a staged group's activity to its signals and filtered projections."""
        if self.bodies[group.name].stages["send"] and is_staged(self.network, group):
            yield from self._sending(group, self._resumed(group))

    def signal(self, signal: Signal) -> Iterator[str]:
        name = signal.name
        value, decay = local(SIGNALS, name), local(name, "_decay")
        summed = self.total(self.network.group(signal.source), local(name, "sum"))
        if weight := self.bodies[signal.source].counted.get(name):
            summed = f"({weight}) * {local(signal.source, '_spiked')}"
        to_rate = " / dt" * (name in self.bodies[signal.source].per_spike)
        if signal.delay:
            sent, wrap, delay = (self.told(name, part) for part in ("sent", "wrap", "delay"))
            yield f"memory[{sent} + (step & {wrap})] = {summed}{to_rate}"
            summed, to_rate = f"memory[{sent} + ((step - {delay}) & {wrap})]", ""
        yield f"{value} = fma((1.0 - {decay}){to_rate}, {summed}, {decay} * {value})"

    def zero(self, group: Group) -> str:
        """Return −0, which unlike +0 the compiler may drop from a sum."""
        return "-0.0" if is_scalar(self.network, group) else "-0.0 * lane_numbers()"

    def total(self, group: Group, running: str) -> str:
        return running if is_scalar(self.network, group) else f"total({running})"

    def _sending(self, group: Group, first: list[str]) -> Iterator[str]:
        """Yield a pass that runs the `first` lines, and then sums or stores each activity."""
        body = self.bodies[group.name]
        lines = [*first, *body.stages["send"]]
        for link in self.network.leaving(group):
            term, summed = local(link.name, "term"), local(link.name, "sum")
            if isinstance(link, Projection):
                now = f"(step & {self.told(link.name, 'wrap')}) * {self.width(group.name)}"
                place = f"{self.told(link.name, 'sent')} + {now} + block * {LANES}"
                lines.append(f"store(memory, {place}, where(live, {term}, 0.0))")
                continue
            if link.name in body.counted:
                continue
            yield f"{summed} = {self.zero(group)}"
            who = f"live & {local(group.name, '_fired')}" if link.name in body.per_spike else "live"
            lines.append(f"{summed} = where({who}, {summed} + {term}, {summed})")
        yield from self._pass(group, lines)

    def _pass(self, group: Group, lines: list[str]) -> Iterator[str]:
        name, lines = group.name, [*self._draws(group, lines), *lines]
        if is_scalar(self.network, group):
            yield from ["live, block = True, 0", *lines]
            return
        yield f"live = lane_numbers() >= {self.told(name, 'padding')}"
        yield from self.each_block(
            name, [*self.on_block(name, lines), "live = lane_numbers() >= 0.0"]
        )

    def _to_and_fro(self, group: Group, lines: list[str]) -> Iterator[str]:
        """Yield a pass with no sums, which begins with the cells that the last step left cached."""
        name, blocks = group.name, self.told(group.name, "blocks")
        yield f"block, way = ({blocks}, -1) if step & 1 else (-1, 1)"
        yield f"for turn in range({blocks}):"
        first = ["block += way", f"at = {self.block(name, 'block')}"]
        yield from indented([*first, *self.on_block(name, [*self._draws(group, lines), *lines])])

    def _resumed(self, group: Group) -> list[str]:
        """Return what a later pass needs to know of this step's spikes."""
        if not group.threshold:
            return []
        fired, spikes = local(group.name, "_fired"), local(group.name, "spikes")
        return [
            f"{fired} = from_bits(bits[{self.told(group.name, 'bits')} + block])",
            f"{spikes} = where({fired}, 1.0 / dt, 0.0)",
            *self.awake(group.name),
        ]

    def _draws(self, group: Group, lines: list[str]) -> Iterator[str]:
        used = names_in(*lines)
        for function, names in self.bodies[group.name].draws.items():
            first = local(group.name, f"_first_{function}")
            for number, name in enumerate(names):
                place = f"{first} + (block * {len(names)} + {number}) * {LANES}"
                if name in used and is_scalar(self.network, group):
                    yield f"{name} = float64({function}[{place}])"
                elif name in used:
                    yield f"{name} = to_float(load({function}, {place}), float64)"
