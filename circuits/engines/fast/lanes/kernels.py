"""Which kernel runs some copies of a network, and whether it is worth compiling."""

import collections
import re
from collections.abc import Hashable, Iterator
from types import ModuleType

from leakybayes.circuits.engines.fast import cache
from leakybayes.circuits.engines.fast.slots import is_plain
from leakybayes.circuits.network import SIGNALS, Network, names_in

#: Larger networks run one by one, since each copy keeps its whole state while it waits.
MOST_CELLS = 100_000
NARROWEST, WIDEST = 16, 64
#: A kernel is compiled once lone runs would have taken longer than compiling does, in all.
COMPILE_SECONDS = 4.0

_STEP_SECONDS, _CELL_STEP_SECONDS = 5e-9, 1e-9
#: More values than this, of one variable in all copies, leave the processor's own cache.
_CACHED_VALUES = 200_000

_loaded: dict[Hashable, dict[tuple[int, frozenset[str]], ModuleType]] = collections.defaultdict(
    dict
)
_lone_seconds: dict[Hashable, float] = collections.defaultdict(float)


def gains_from_lanes(network: Network) -> bool:
    """Say whether copies of a network can run side by side, and are faster so."""
    crowds = [group for group in network.groups if group.size > 1]
    code = [text for g in crowds for text in (g.equations, g.threshold, g.reset, g.each_step)]
    # Without noise to share, many cells are as fast in the vectors of a lone run.
    noisy = any(name.partition("_")[0] in ("xi", "rand", "randn") for name in names_in(*code))
    small = sum(group.size for group in crowds) <= MOST_CELLS
    return is_plain(network) and network.response is None and small and (noisy or not crowds)


def widest(network: Network) -> int:
    """Return the most copies that should share a step."""
    cells = sum(group.size for group in network.groups)
    return WIDEST if cells <= _CACHED_VALUES / WIDEST else WIDEST // 2


def kernel_for(network: Network, copies: int, differing: set[str], steps: int) -> ModuleType | None:
    """Return a kernel for copies that are alike but for the values `differing`, if one pays.

    They are to take this many `steps`. Every kernel gives the same results.
    """
    structure = cache.structure(network)
    # The compiler makes very slow code for a width that is no power of 2.
    width = min(max(1 << (copies - 1).bit_length(), NARROWEST), widest(network))
    names = frozenset(differing).union(_apt_to_differ(network))
    key = (structure, width, *sorted(names))
    known = _loaded[structure]
    if (width, names) not in known and not cache.is_kept(key):
        cells = sum(group.size for group in network.groups)
        seconds = copies * steps * (_STEP_SECONDS + _CELL_STEP_SECONDS * cells)
        serving = [pair for pair in known if pair[0] >= width and pair[1] >= names]
        _lone_seconds[structure] += seconds / (4 if serving else 1)
        if _lone_seconds[structure] < COMPILE_SECONDS:
            return known[min(serving, key=lambda p: (len(p[1]), p[0]))] if serving else None
        _lone_seconds.pop(structure, None)

    def source() -> str:
        from leakybayes.circuits.engines.fast.lanes.source import lanes_source

        return lanes_source(network, names, width)

    known[width, names] = cache.cached_module(key, source)
    return known[width, names]


def _apt_to_differ(network: Network) -> Iterator[str]:
    """Name the state, and all that single cells hold: a kernel that expects them serves more."""
    yield from (f"{SIGNALS}.{signal.name}" for signal in network.signals)
    for group in network.groups:
        names = re.findall(r"\bd(\w+)\s*/\s*dt", group.equations)
        names += re.findall(r"(\w+)\s*[-+*/]?=(?!=)", f"{group.reset}\n{group.each_step}")
        names += ["lastspike", "spike_count"] * bool(group.threshold)
        names += group.values if group.size == 1 else ()
        yield from (f"{group.name}.{name}" for name in names)
