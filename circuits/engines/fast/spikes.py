"""Spikes inside the kernel: from bits to lists, along their delays, and into a recording."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic, register_jitable

from leakybayes.circuits.engines.fast.primitives import (
    onward,
    pointer,
    prefetch,
    to_bits,
    typed,
)
from leakybayes.jit import jit

#: A run is the synapses that share a source and a delay. Its fields are its first synapse, the one
#: after its last, its source's lane, its delay, and the steps to that source's next run (0: none).
RUN_FIELDS = 5
#: Bounds of a count are compared this many at a time.
BOUNDS_AT_ONCE = 8


@intrinsic
def _ones(typing: Any, word: Any) -> Any:
    def emit(context: Any, builder: ir.IRBuilder, value: Any) -> Any:
        return builder.ctpop(value)

    return typed(types.int64, (word,), [types.int64], emit)


@jit()
def count_spikes(words: Any, blocks: int) -> int:
    """Return how many lanes have their bit set."""
    count = place = 0
    while place < blocks:
        count += _ones(words[place >> 3])
        place += 8
    return count


@jit()
def list_spikes(words: Any, blocks: int, fired: Any) -> int:
    """List the lanes whose bits are set, and return how many there are."""
    count = 0
    for place in range((blocks + 7) // 8):
        word = words[place]
        while word:
            fired[count] = 64 * place + trailing_zeros(word)
            count += 1
            word &= word - 1
    return count


@jit()
def arrivals(route: Any, fired: Any, count: int, step: int) -> int:
    """Send new spikes on their way, list the runs that are due, and return how many there are.

    `route` holds the addresses of a `Wiring`'s arrays. Older spikes come first, as in Brian2.
    """
    runs, first_runs = pointer(route[0], np.int32), pointer(route[1], np.int32)
    due, queue = pointer(route[2], np.int32), pointer(route[3], np.int64)
    targets = pointer(route[4], np.uint32)
    end = 1 + 2 * queue[0]
    for spike in range(count):
        run = first_runs[fired[spike]]
        if run >= 0:
            queue[end], queue[end + 1] = step + runs[run + 3], run
            end += 2
    # A spike is spent once its time is past, and is dropped once all before it are.
    spent = arrived = 0
    while 1 + spent < end and queue[1 + spent] < step:
        spent += 2
    for place in range(1 + spent, end, 2):
        when, run = queue[place], queue[place + 1]
        # With mixed delays no branch here could be foreseen.
        now = int(when == step)
        prefetch(onward(runs, run + 6 * RUN_FIELDS))
        prefetch(onward(targets, runs[run] + 4))
        due[arrived] = run
        arrived += now
        queue[place - spent] = when + now * runs[run + 4]
        queue[place - spent + 1] = run + now * RUN_FIELDS
    queue[0] = (end - spent) // 2
    return arrived


@jit()
def fetch_run(run: Any, targets: Any) -> None:
    """Begin to bring a long run's first targets into the cache; the processor follows the rest."""
    for synapse in range(run[0] + 8, min(run[1], run[0] + 128), 16):
        prefetch(onward(targets, synapse))


@register_jitable(forceinline=True)
def count_below(table: Any, uniform: Any) -> Any:
    """Draw counts by inverting a table: the least count, then its cumulative probabilities."""
    counts, bounds = table[0] + 0.0 * uniform, onward(table, 1)
    while True:
        for bound in range(BOUNDS_AT_ONCE):
            counts = counts + (uniform > bounds[bound])
        if not to_bits(uniform > bounds[BOUNDS_AT_ONCE - 1]):
            return counts
        bounds = onward(bounds, BOUNDS_AT_ONCE)


@jit()
def decode(raster: np.ndarray, watched: np.ndarray, neurons: np.ndarray) -> tuple[Any, Any]:
    """Return each row's number of `watched` spikes, and their neurons by the place of each bit."""
    counts = np.zeros(len(raster), np.int32)
    for step in range(len(raster)):
        for place in range(watched.size):
            counts[step] += _ones(raster[step, place] & watched[place])
    fired, end = np.empty(counts.sum() + 4, np.int32), 0
    for step in range(len(raster)):
        for place in range(watched.size):
            word = raster[step, place] & watched[place]
            at, end = end, end + _ones(word)
            # Writing too many costs less than a branch for each spike.
            while True:
                for _ in range(4):
                    lane = np.uint64(64 * place + trailing_zeros(word))
                    fired[np.uint64(at)] = neurons[lane]
                    at, word = at + 1, word & (word - 1)
                if not word:
                    break
    return counts, fired[:end]
