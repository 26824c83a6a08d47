"""The source that advances one group of many cells in every copy.

Copies that share their noise fire at nearly the same times, so in most steps a cell is quiet in all
of them. A first loop moves the quiet cells on and lists the others; a second does the whole step
for those. Sums keep the order of a lone run, which has a running sum for each of `LANES` lanes.
"""

from collections.abc import Iterator, Set

from leakybayes.circuits.engines.fast.lanes.hoisting import Hoister, necessary_part
from leakybayes.circuits.engines.fast.lanes.tile import Array
from leakybayes.circuits.engines.fast.packing import only_rounded
from leakybayes.circuits.engines.fast.translate import Body, local
from leakybayes.circuits.engines.fast.vectors import LANES
from leakybayes.circuits.engines.fast.writing import indented
from leakybayes.circuits.network import Group, names_in


class CellLoops:
    """`by_copy` holds the kernel's names for all that differs between copies at the start."""

    def __init__(
        self, group: Group, body: Body, signals: list[str], by_copy: Set[str], width: int
    ) -> None:
        self.group, self.body, self.signals, self.width = group, body, signals, width
        self._assigned = {line.partition(" = ")[0] for line in body.lines}
        by_copy = by_copy | self._assigned
        self._drawn = [name for names in body.draws.values() for name in names]
        common = {*map(self._own, body.per_cell), *self._drawn} - by_copy
        truths = set(map(self._own, body.truths))
        hoister = Hoister(self._own("_hoisted"), common, by_copy, truths)
        self._lines, self._hoisted = list(map(hoister.line, body.lines)), hoister.hoisted

        # Signals with one term, such as the same spikes through two synapses, share their sum.
        terms = dict(line.split(" = ") for line in self._lines)
        first: dict[tuple[str, bool], str] = {}
        self._summed_as = {
            name: first.setdefault((terms[local(name, "term")], name in body.per_spike), name)
            for name in signals
            if name not in body.counted
        }
        self._sums = list(first.values())

        self.arrays, rounded = {}, only_rounded(body, group.name)
        for name in body.per_cell:
            differs = self._own(name) in by_copy
            self.arrays[name] = Array(
                "float32" if differs and name in rounded else "float64", differs
            )
        if group.threshold and sum(self._own("lastspike") in line for line in body.lines) == 2:
            self._count_in_steps()
        for source, own in self._hoisted.items():
            narrow = source.startswith(("precision.single", "precision.fma"))
            self.arrays[own.partition("__")[2]] = Array("float32" if narrow else "float64")
        self.arrays |= {f"_sum_{name}": Array("float64", True, LANES) for name in self._sums}
        if group.threshold:
            self.arrays |= {"_latest": Array("float64"), "_listed": Array("int64")}
            self.arrays["spike_count"] = Array("float64", True, 1)

    def _count_in_steps(self) -> None:
        """Keep the last spike as the number of its step, which is half the size of a time."""
        last, awake, fired, pause = map(
            self._own, ("lastspike", "not_refractory", "_fired", "_refractory")
        )
        self.arrays["lastspike"] = Array("int32", True)
        self._lines[0] = (
            f"{awake} = to_float(step - {last}, float32) > precision.single({pause} / dt)"
        )
        stamped = self._lines.index(f"{last} = where({fired}, t, {last})")
        self._lines[stamped] = f"{last} = where({fired}, step, {last})"

    def before_steps(self) -> Iterator[str]:
        yield from self._shared_work([source for source in self._hoisted if self._lasts(source)])

    def step(self) -> Iterator[str]:
        rows = f"range({self._own('_padding')}, {self._own('_rows')})"
        yield from self._shared_work([s for s in self._hoisted if not self._lasts(s)])
        for name in self._sums:
            yield f"for row in range({LANES}):"
            yield f"    {self._store(f'_sum_{name}', '-0.0')}"
        if self.group.threshold:
            yield f"count = precision.single(for_copies(0.0, {self.width}))"
        if self.group.threshold and self.body.per_spike >= set(self.signals):
            yield "listed = 0"
            yield f"for row in {rows}:"
            yield from indented(self._quiet_cell())
            yield "for place in range(listed):"
            yield f"    row = {self._at('_listed')}[place]"
        else:
            yield f"for row in {rows}:"
        yield from indented(self._whole_cell())
        if self.group.threshold:
            yield f"{self._own('_spiked')} = precision.double(count)"
            counted = f"{self._load('spike_count', '0')} + {self._own('_spiked')}"
            yield self._store("spike_count", counted, "0")
        for name, summed_as in self._summed_as.items():
            total = self._total(summed_as) if name == summed_as else local(summed_as, "sum")
            yield f"{local(name, 'sum')} = {total}"
        for function, names in self.body.draws.items():
            if names:
                yield f"next_{function} += {len(names)} * {self._own('_rows')}"

    def _lasts(self, source: str) -> bool:
        return names_in(source).isdisjoint(["t", *self._drawn])

    def _shared_work(self, sources: list[str]) -> Iterator[str]:
        """Work out what all copies share, for `LANES` cells at a time."""
        needed = names_in(*sources)
        if sources:
            yield f"for row in range(0, {self._own('_rows')}, {LANES}):"
        for name in self.body.per_cell:
            if self._own(name) in needed:
                yield "    " + self._assign(name, f"load({self._at(name)}, row)")
        for function, name, place in self._draws():
            if name in needed:
                yield f"    {name} = precision.double(load({function}, {place}))"
        yield from (f"    store({self._hoisted[source]}_at, row, {source})" for source in sources)

    def _quiet_cell(self) -> Iterator[str]:
        awake, fired, pause = map(self._own, ("not_refractory", "_fired", "_refractory"))
        targets = [line.partition(" = ")[0] for line in self._lines]
        tested = targets.index(fired)
        may_fire = necessary_part(self._lines[tested].partition(" = ")[2], self._assigned - {awake})
        changed = [
            name
            for name in sorted(self.body.written - {"lastspike"})
            if self._own(name) in targets[:tested]
        ]
        lines = [f"{awake} = True", *self._lines[1:tested], f"may_fire = {may_fire}"]
        yield f"if not in_any_copy({self._at('_latest')}[row] >= t - {pause}):"
        yield from indented([*self._loads(lines), *lines, "if not in_any_copy(may_fire):"])
        yield from indented(
            indented([*(self._store(n, self._own(n)) for n in changed), "continue"])
        )
        yield f"{self._at('_listed')}[listed] = row"
        yield "listed += 1"

    def _whole_cell(self) -> Iterator[str]:
        fired = self._own("_fired")
        yield from self._loads(self._lines)
        yield from self._lines
        yield from (self._store(name, self._own(name)) for name in sorted(self.body.written))
        if self.group.threshold:
            latest = f"{self._at('_latest')}[row]"
            yield f"{latest} = where(in_any_copy({fired}), t, {latest})"
            yield f"count = where({fired}, count + 1.0, count)"
        for signal in self._sums:
            name, lane = f"_sum_{signal}", f"row & {LANES - 1}"
            counts = fired if signal in self.body.per_spike else True
            yield f"so_far = {self._load(name, lane)}"
            yield self._store(
                name, f"where({counts}, so_far + {local(signal, 'term')}, so_far)", lane
            )

    def _loads(self, lines: list[str]) -> Iterator[str]:
        needed = names_in(*(line.partition(" = ")[2] for line in lines))
        for name in self.body.per_cell:
            if self._own(name) in needed:
                widen = "precision.double" * (self.arrays[name].dtype == "float32")
                yield self._assign(name, f"{widen}({self._load(name)})")
        yield from (f"{own} = {own}_at[row]" for own in self._hoisted.values() if own in needed)
        for function, name, place in self._draws():
            if name in needed:
                yield f"{name} = float64({function}[{place}])"

    def _draws(self) -> Iterator[tuple[str, str, str]]:
        """Yield where a lone run finds each of a row's random numbers."""
        for function, names in self.body.draws.items():
            for number, name in enumerate(names):
                skipped = f"(row & -{LANES}) * {len(names) - 1} + {number * LANES}"
                yield function, name, f"next_{function} + row + {skipped}"

    def _total(self, signal: str) -> str:
        """Add the running sums by halves, as `total` does."""
        parts = [self._load(f"_sum_{signal}", str(lane)) for lane in range(LANES)]
        while half := len(parts) // 2:
            parts = [f"({low} + {high})" for low, high in zip(parts, parts[half:], strict=False)]
        return parts[0]

    def _assign(self, name: str, value: str) -> str:
        return f"{self._own(name)} = {value}" + " != 0.0" * (name in self.body.truths)

    def _load(self, name: str, row: str = "row") -> str:
        if not self.arrays[name].by_copy:
            return f"{self._at(name)}[{row}]"
        return f"load_copies({self._at(name)}, ({row}) * {self.width}, {self.width})"

    def _store(self, name: str, value: str, row: str = "row") -> str:
        if self.arrays[name].dtype != "int32":
            value = f"for_copies({value}, {self.width})"
        if self.arrays[name].dtype == "float32":
            value = f"precision.single({value})"
        return f"store({self._at(name)}, ({row}) * {self.width}, {value})"

    def _own(self, name: str) -> str:
        return local(self.group.name, name)

    def _at(self, name: str) -> str:
        return f"{self._own(name)}_at"
