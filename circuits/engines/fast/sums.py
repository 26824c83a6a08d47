"""What filtered projections add up in a step, from one row of activity to one row of sums.

Rows begin with their group's padding, where the activity is 0.
"""

from typing import Any

from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import register_jitable

from leakybayes.circuits.engines.fast.primitives import (
    fma,
    lane_numbers,
    load,
    onward,
    store,
    to_bits,
    total,
    where,
)
from leakybayes.circuits.engines.fast.vectors import LANES
from leakybayes.jit import jit

#: The number of weights that a processor's second cache can be counted on to keep.
_CACHED = 90_000


@jit()
def list_active(sent: Any, width: int, active: Any) -> int:
    """List the places in a row that are not 0, and return how many there are."""
    count = 0
    for start in range(0, width, 8 * LANES):
        word = 0
        for at in range(start, min(width, start + 8 * LANES), LANES):
            word |= (to_bits(load(sent, at) != 0.0) & 255) << (at - start)
        while word:
            active[count] = start + trailing_zeros(word)
            count += 1
            word &= word - 1
    return count


@register_jitable(forceinline=True)
def _four_rows(sent: Any, active: Any, weights: Any, width: int) -> Any:
    a, b, c, d = active[0], active[1], active[2], active[3]
    return (sent[a], sent[b], sent[c], sent[d]), (
        onward(weights, a * width),
        onward(weights, b * width),
        onward(weights, c * width),
        onward(weights, d * width),
    )


@register_jitable(forceinline=True)
def _added(four: Any, at: int, running: Any) -> Any:
    sent, rows = four
    running = fma(sent[1], load(rows[1], at), fma(sent[0], load(rows[0], at), running))
    return fma(sent[3], load(rows[3], at), fma(sent[2], load(rows[2], at), running))


@jit()
def add_rows(sent: Any, active: Any, count: int, weights: Any, width: int, sums: Any) -> None:
    """Add the `active` rows of weights, times their activity, eight at a time."""
    for first in range(0, count - 7, 8):
        four = _four_rows(sent, onward(active, first), weights, width)
        more = _four_rows(sent, onward(active, first + 4), weights, width)
        for at in range(0, width, LANES):
            store(sums, at, _added(more, at, _added(four, at, load(sums, at))))
    for last in range(count - count % 8, count):
        activity, row = sent[active[last]], onward(weights, active[last] * width)
        for at in range(0, width, LANES):
            store(sums, at, fma(activity, load(row, at), load(sums, at)))


@jit()
def dense_sum(
    sent: Any, active: Any, count: int, weights: Any, width: int, sums: Any, step: int
) -> None:
    """Do as `add_rows`, beginning at the end of the matrix that the last step left in the cache.

    Each end is summed in a row of its own after `sums`, so the result is the same either way.
    """
    end = min(count // 2, _CACHED // width) if count * width > _CACHED else 0
    bounds, places = (0, end, count - end, count), (width, 0, 2 * width)
    for turn in range(3):
        part = turn if step & 1 else 2 - turn
        rows, size = onward(active, bounds[part]), bounds[part + 1] - bounds[part]
        add_rows(sent, rows, size, weights, width, onward(sums, places[part]))
    for at in range(0, width if end else 0, LANES):
        store(sums, at, load(sums, at) + (load(sums, at + width) + load(sums, at + 2 * width)))
        store(sums, at + width, 0.0)
        store(sums, at + 2 * width, 0.0)


@jit()
def pool(cells: Any, runs: int, length: int, pooled: Any) -> None:
    """Sum each run of `length` cells. Reads up to a vector past the last."""
    if length == 1:
        for run in range(runs):
            pooled[run] = cells[run]
        return
    whole = (length - 1) // LANES * LANES
    rest = lane_numbers() < length - whole
    for run in range(runs):
        running = where(rest, load(cells, run * length + whole), 0.0)
        for at in range(run * length, run * length + whole, LANES):
            running = running + load(cells, at)
        pooled[run] = total(running)


@jit()
def spread(pooled: Any, runs: int, length: int, cells: Any) -> None:
    """Give each run's value to its `length` cells. Writes up to a vector past the last."""
    for run in range(runs):
        value = pooled[run]
        for at in range(run * length, (run + 1) * length, LANES):
            store(cells, at, value)


@jit()
def sparse_sum(runs: Any, due: Any, count: int, history: Any, synapses: Any, sums: Any) -> None:
    """Add the `due` runs of synapses, each times its source's activity as it was a delay ago."""
    sent, width, wrap, step = history
    targets, weights, stride = synapses
    for place in range(count):
        run = onward(runs, due[place])
        activity = sent[((step - run[3]) & wrap) * width + run[2]]
        for synapse in range(run[0], run[1]):
            sums[targets[synapse]] += activity * weights[synapse * stride]
