"""The synapses of a listed projection, sorted by source and delay, and the spikes on their way."""

import numpy as np

from leakybayes.circuits.engines.fast.spikes import RUN_FIELDS
from leakybayes.circuits.engines.fast.vectors import LANES
from leakybayes.circuits.network import Network, Projection
from leakybayes.jit import jit


class Wiring:
    """Cells are given as lanes, which count a group's padding too."""

    def __init__(self, network: Network, link: Projection) -> None:
        senders, receivers = network.group(link.source).size, network.group(link.target).size
        sources, targets = link.pairs(receivers)
        sources = np.add(sources, -senders % LANES, dtype=np.int32, casting="unsafe")
        targets = np.add(targets, -receivers % LANES, dtype=np.int32, casting="unsafe")
        delays = network.steps(link.delay).astype(np.int32).ravel()
        longest, lanes = int(delays.max(initial=0)), senders + -senders % LANES
        self.size = targets.size
        #: For each stored synapse, its place in the description. None if that is the same.
        self.order: np.ndarray | None = None
        if np.ndim(link.delay) or (sources[1:] < sources[:-1]).any():
            starts, self.order = _sorted_by(sources, lanes)
            if np.ndim(link.delay):
                delays = _sort_rows(starts, self.order, delays, longest + 1)
            sources, targets = sources[self.order], targets[self.order]

        runs, first_runs = _runs(sources, delays, lanes)
        synapses = waits = np.empty(0, np.int64)
        if link.in_flight:
            synapses, waits = self.places()[link.in_flight[0]], network.steps(link.in_flight[1])
        # Each spike in flight has a run of its own. A spent spike may point to one past the last.
        lone = np.zeros((synapses.size + 1, RUN_FIELDS), np.int32)
        lone[:-1, :3] = np.column_stack([synapses, synapses + 1, sources[synapses]])
        self._in_flight = np.column_stack([waits, runs.size + RUN_FIELDS * np.arange(waits.size)])
        runs, longest = np.vstack([runs, lone]), max(longest, int(waits.max(initial=0)))
        # Only the front of the queue is ever touched, so the rest takes no memory.
        self._queue = np.empty(1 + 2 * (lanes * (longest + 2) + len(self._in_flight)), np.int64)
        due = np.empty(len(runs) + 1, np.int32)
        self._kept = runs, first_runs, due, self._queue, targets
        #: The arrays that the kernel reads.
        self.arrays = {"runs": runs, "due": due, "targets": targets}
        self.arrays["route"] = np.array([array.ctypes.data for array in self._kept], np.int64)
        if link.plasticity or link.on_post:
            self.arrays["sources"] = sources
        if link.on_post:
            by_target = _sorted_by(targets, receivers + LANES)
            self.arrays["target_starts"], self.arrays["by_target"] = by_target
        self.restart(int(network.steps(network.start)))

    def restart(self, step: int) -> None:
        """Leave only the description's own spikes on their way."""
        self._queue[0] = len(self._in_flight)
        self._queue[1 : 1 + self._in_flight.size] = np.add(self._in_flight, (step, 0)).ravel()

    def places(self) -> np.ndarray:
        """Return where each of the description's synapses is stored."""
        places = np.arange(self.size)
        if self.order is not None:
            places[self.order] = places.copy()
        return places


@jit()
def _sorted_by(keys: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return where each key starts, and the stable order, by counting."""
    starts = np.zeros(count + 1, np.int32)
    for key in keys:
        starts[key + 1] += 1
    for key in range(count):
        starts[key + 1] += starts[key]
    order, free = np.empty(keys.size, np.int32), starts.copy()
    for place, key in enumerate(keys):
        order[free[key]] = place
        free[key] += 1
    return starts, order


@jit()
def _sort_rows(starts: np.ndarray, order: np.ndarray, keys: np.ndarray, count: int) -> np.ndarray:
    """Sort each row of an order by its keys, in place, and return the keys in the new order."""
    ordered = np.empty_like(keys)
    for row in range(starts.size - 1):
        places = order[starts[row] : starts[row + 1]].copy()
        own = np.empty_like(places)
        for at, place in enumerate(places):
            own[at] = keys[place]
        for at, before in enumerate(_sorted_by(own, count)[1]):
            order[starts[row] + at], ordered[starts[row] + at] = places[before], own[before]
    return ordered


def _runs(sources: np.ndarray, delays: np.ndarray, lanes: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the table of runs, and where in it each lane's first run is (-1 if it has none)."""
    begins = np.ones(sources.size, bool)
    begins[1:] = sources[1:] != sources[:-1]
    if delays.size > 1:
        begins[1:] |= delays[1:] != delays[:-1]
    starts = np.flatnonzero(begins)
    runs = np.zeros((starts.size, RUN_FIELDS), np.int32)
    runs[:, 0], runs[:-1, 1], runs[-1:, 1] = starts, starts[1:], sources.size
    runs[:, 2], runs[:, 3] = sources[starts], delays[starts] if delays.size > 1 else delays
    follows = runs[1:, 2] == runs[:-1, 2]
    runs[:-1, 4] = np.diff(runs[:, 3]) * follows
    firsts = np.flatnonzero(np.diff(runs[:, 2], prepend=-1))
    first_runs = np.full(lanes, -1, np.int32)
    first_runs[runs[firsts, 2]] = firsts * RUN_FIELDS
    return runs, first_runs
