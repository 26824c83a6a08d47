"""The part of a kernel that runs projections."""

from collections.abc import Iterator

import numpy as np

from leakybayes.circuits.engines.fast.bodies import exported, partner_names
from leakybayes.circuits.engines.fast.noise import BATCH
from leakybayes.circuits.engines.fast.translate import local
from leakybayes.circuits.engines.fast.vectors import LANES
from leakybayes.circuits.engines.fast.writing import FILLERS, Writer, indented
from leakybayes.circuits.network import SIGNALS, Projection, names_in

#: A target's synapses lie far apart, so each is fetched this many turns early.
_AHEAD = 12


class ProjectionWriter(Writer):
    """A filtered projection turns a row of sent activity into a row of sums, which it filters."""

    def weigh(self, link: Projection) -> Iterator[str]:
        """Add up what reaches each target, and then change the weights."""
        name, width = link.name, self.width(link.source)
        sent, wrap, delay = (self.told(name, part) for part in ("sent", "wrap", "delay"))
        age = "0" if link.layout == "listed" else delay
        yield f"sent = onward(memory, {sent} + ((step - {age}) & {wrap}) * {width})"
        yield f"sums = onward(memory, {self.told(name, 'sums')})"
        active = self.told(name, "active", "int32")
        if link.layout in ("dense", "listed") and not (link.layout == "dense" and link.plasticity):
            yield f"count = list_active(sent, {width}, {active})"
        if link.layout == "listed":
            yield f"count = arrivals({self.told(name, 'route', 'int64')}, {active}, count, step)"
            runs, due = self.told(name, "runs", "int32"), self.told(name, "due", "int32")
            history = f"(onward(memory, {sent}), {width}, {wrap}, step)"
            targets, stored = self.told(name, "targets", "uint32"), self.bodies[name].per_cell
            weights = f"onward(memory, {self.told(name, 'start')} + {stored.index('w')})"
            synapses = f"({targets}, {weights}, {len(stored)})"
            yield f"sparse_sum({runs}, {due}, count, {history}, {synapses}, sums)"
            yield from self.learn(link)
        elif link.layout == "blocks":
            yield from self._blocks(link)
        elif link.layout == "paired":
            weight = f"load(memory, {self.block(name, 'block')} + {self.slot(name, 'w')})"
            yield f"for block in range({self.told(name, 'blocks')}):"
            yield f"    store(sums, block * {LANES}, {weight} * load(sent, block * {LANES}))"
        elif link.plasticity:
            yield from self._plastic(link)
        else:
            skipped = f"{self.told(link.source, 'padding')} * {self.width(name)}"
            yield f"weights = onward(memory, {self.told(name, 'start')} - {skipped})"
            yield f"dense_sum(sent, {active}, count, weights, {self.width(name)}, sums, step)"

    def filter(self, link: Projection) -> Iterator[str]:
        value, decay = local(link.target, link.name), local(link.name, "_decay")
        yield from self._emptying(link, [f"{value} = fma(1.0 - {decay}, added, {decay} * {value})"])

    def summed(self, link: Projection) -> Iterator[str]:
        """Set each ``(summed)`` variable."""
        for stage, lines in self.bodies[link.name].stages.items():
            if stage.startswith("sum "):
                _, side, variable = stage.split()
                group = link.source if side == "pre" else link.target
                padding = self.told(group, "padding")
                ends = [f"{padding} + {self.told(link.name, end)}" for end in ("first", "stop")]
                lanes = ", ".join(ends) if side == "post" else self.width(group)
                yield f"for lane in range({lanes}):"
                yield f"    memory[{self.cell(group, 'lane')} + {self.slot(group, variable)}] = 0.0"
                yield from self._every_synapse(link, lines)

    def learn(self, link: Projection) -> Iterator[str]:
        if lines := self.bodies[link.name].stages.get("learn"):
            yield from self._every_synapse(link, lines)

    def on_pre(self, link: Projection) -> Iterator[str]:
        name, source = link.name, link.source
        for stage, lines in self.bodies[name].stages.items():
            if stage != "pre" and not stage.startswith("inbox "):
                continue
            fired = f"{self.told(source, 'list', 'int32')}, {local(source, '_listed')}"
            yield f"count = arrivals({self.told(name, 'route', 'int64')}, {fired}, step)"
            yield "for arrival in range(count):"
            runs, due = self.told(name, "runs", "int32"), self.told(name, "due", "int32")
            yield f"    run = onward({runs}, {due}[arrival])"
            yield "    if arrival + 1 < count:"
            targets = self.told(name, "targets", "uint32")
            yield f"        fetch_run(onward({runs}, {due}[arrival + 1]), {targets})"
            yield "    pre = int64(run[2])"
            yield "    for synapse in range(int64(run[0]), int64(run[1])):"
            yield from indented(indented(self._synapse(link, lines, known="pre")))
            if stage != "pre":
                value, awake = (local(link.target, n) for n in (stage.split()[1], "not_refractory"))
                added = f"{value} = where({awake}, {value} + added, {value})"
                yield "if count:"
                yield from indented(self._emptying(link, [*self.awake(link.target), added]))

    def on_post(self, link: Projection) -> Iterator[str]:
        if lines := self.bodies[link.name].stages.get("post"):
            starts, order = (
                self.told(link.name, n, "int32") for n in ("target_starts", "by_target")
            )
            yield f"for spike in range({local(link.target, '_listed')}):"
            yield f"    post = int64({self.told(link.target, 'list', 'int32')}[spike])"
            yield f"    for place in range({starts}[post], {starts}[post + 1]):"
            yield f"        synapse = int64({order}[min(place + {_AHEAD}, {starts}[post + 1] - 1)])"
            yield f"        prefetch(onward(memory, {self._variables(link)}))"
            yield f"        synapse = int64({order}[place])"
            yield from indented(indented(self._synapse(link, lines, known="post")))

    def _variables(self, link: Projection) -> str:
        """Return where the variables of the present synapse begin."""
        return f"{self.told(link.name, 'start')} + synapse * {len(self.bodies[link.name].per_cell)}"

    def _every_synapse(self, link: Projection, lines: list[str]) -> Iterator[str]:
        yield f"for synapse in range({self.told(link.name, 'size')}):"
        yield from indented(self._synapse(link, lines))

    def _synapse(self, link: Projection, lines: list[str], known: str = "") -> Iterator[str]:
        """Yield the statements of one synapse, after the cells and draws that they need."""
        used = names_in(*lines)
        yield f"at_synapse = {self._variables(link)}"
        for side, group, cells in (
            ("pre", link.source, "sources"),
            ("post", link.target, "targets"),
        ):
            if side != known and used & {side, f"at_{side}"}:
                yield f"{side} = int64({self.told(link.name, cells, 'uint32')}[synapse])"
            if f"at_{side}" in used:
                yield f"at_{side} = {self.cell(group, side)}"
        for function, names in self.bodies[link.name].draws.items():
            spare = f"onward({function}, {self.told(SIGNALS, function)} + {BATCH})"
            for name in filter(used.__contains__, names):
                yield f"if left_{function} == 0:"
                yield f"    {FILLERS[function]}({spare}, {BATCH}, generator)"
                yield f"    left_{function} = {BATCH}"
                yield f"left_{function} -= 1"
                yield f"{name} = float64({spare}[left_{function}])"
        yield from lines

    def _emptying(self, link: Projection, lines: list[str]) -> Iterator[str]:
        """Run statements on the target's cells, with their sums as ``added``, and clear those."""
        place = f"{self.told(link.name, 'sums')} + block * {LANES}"
        taken = [f"added = load(memory, {place})", f"store(memory, {place}, 0.0)"]
        yield from self.each_block(link.target, [*taken, *self.on_block(link.target, lines)])

    def _blocks(self, link: Projection) -> Iterator[str]:
        name, padding = link.name, self.told(link.name, "padding")
        senders, receivers = self.told(name, "pre_runs"), self.told(name, "post_runs")

        def runs(group: str, count: str, row: str) -> tuple[str, str]:
            skipped = self.told(group, "padding")
            return (
                f"onward({row}, {skipped})",
                f"{count}, ({self.width(group)} - {skipped}) // {count}",
            )

        yield f"pools = onward(memory, {self.told(name, 'pre_pools')})"
        yield f"mixed = onward(memory, {self.told(name, 'post_pools')})"
        yield f"weights = onward(memory, {self.told(name, 'start')})"
        yield "pool({}, {}, pools)".format(*runs(link.source, senders, "sent"))
        if np.ndim(link.w) == 1:
            yield f"for lane in range({senders}):"
            yield f"    mixed[{padding} + lane] = weights[{padding} + lane] * pools[lane]"
        else:
            active, width = self.told(name, "active", "int32"), self.width(name)
            yield f"for at in range(0, {width}, {LANES}):\n    store(mixed, at, 0.0)"
            yield f"count = list_active(pools, {senders}, {active})"
            yield f"add_rows(pools, {active}, count, weights, {width}, mixed)"
        yield "spread(onward(mixed, {0}), {2}, {1})".format(
            padding, *runs(link.target, receivers, "sums")
        )

    def _plastic(self, link: Projection) -> Iterator[str]:
        name, source, target = link.name, link.source, link.target

        def partners(side: str, owner: str, read: str) -> Iterator[str]:
            for variable in partner_names(link, side):
                value = read.format(self.slot(owner, exported(variable)))
                yield f"{local(name, f'{side}_{variable}')} = {value}"

        place, padding = f"block * {LANES}", self.told(source, "padding")
        added = f"store(sums, {place}, fma(activity, {local(name, 'w')}, load(sums, {place})))"
        number = f"((lane - {padding}) * {self.told(target, 'blocks')} + block)"
        synapses = [
            f"synapse = {self.block(name, number)}",
            *partners("post", target, "load(memory, at + {})"),
            *self.on_block(name, [added, *self.bodies[name].lines], "synapse"),
        ]
        yield f"for lane in range({padding}, {self.width(source)}):"
        yield f"    activity, cell = sent[lane], {self.cell(source, 'lane')}"
        yield from indented(partners("pre", source, "memory[cell + {}]"))
        yield from indented(self.each_block(target, synapses))
