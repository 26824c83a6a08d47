"""What filtered projections add up in a step, from one row of activity to one row of sums.

Rows begin with their group's padding, where the activity is 0.
"""

from typing import Any

from numba.cpython.unsafe.numbers import trailing_zeros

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


@jit()
def dense_sum(sent: Any, active: Any, count: int, weights: Any, width: int, sums: Any) -> None:
    """Add the `active` rows of weights, times their activity, four at a time."""
    for first in range(0, count - 3, 4):
        a, b, c, d = active[first], active[first + 1], active[first + 2], active[first + 3]
        of_a, of_b, of_c, of_d = sent[a], sent[b], sent[c], sent[d]
        row_a, row_b = onward(weights, a * width), onward(weights, b * width)
        row_c, row_d = onward(weights, c * width), onward(weights, d * width)
        for at in range(0, width, LANES):
            added = fma(of_b, load(row_b, at), fma(of_a, load(row_a, at), load(sums, at)))
            store(sums, at, fma(of_d, load(row_d, at), fma(of_c, load(row_c, at), added)))
    for last in range(count - count % 4, count):
        activity, row = sent[active[last]], onward(weights, active[last] * width)
        for at in range(0, width, LANES):
            store(sums, at, fma(activity, load(row, at), load(sums, at)))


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
