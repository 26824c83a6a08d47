import ctypes
import math

import numba
import numpy as np
import pytest
from scipy import stats

from leakybayes.circuits.engines.fast import functions
from leakybayes.circuits.engines.fast.noise import fill_normal, fill_uniform, start_stream
from leakybayes.circuits.engines.fast.primitives import load, store
from leakybayes.circuits.engines.fast.vectors import LANES


def on_arrays(function, dtype):
    """Call ``function(pointer, count, generator)`` from Python."""
    pointer = numba.types.CPointer
    signature = numba.void(pointer(numba.from_dtype(dtype)), numba.int64, pointer(numba.uint64))
    compiled = numba.cfunc(signature)(lambda values, count, state: function(values, count, state))
    call = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int64, ctypes.c_void_p)(
        compiled.address
    )

    def run(values, state):
        call(values.ctypes.data, values.size, state.ctypes.data)
        return values if compiled else None  # The closure keeps the compiled code alive.

    return run


@pytest.fixture(scope="module")
def normal():
    fill = on_arrays(fill_normal, np.float32)
    return lambda count, state: fill(np.empty(count, np.float32), state)


def generator(stream=0):
    key = np.random.default_rng(5).integers(2**64, size=(3, LANES), dtype=np.uint64)
    state = np.empty((4, LANES), np.uint64)
    start_stream(state, key, stream)
    return state


def numpy_words(state, rounds):
    """The 32-bit words that NumPy's SFC64 makes from each lane, in the order they are used."""
    lanes = []
    for lane in state.T:
        bits = np.random.SFC64()
        bits.state = bits.state | {"state": {"state": lane.copy()}}
        lanes.append(bits.random_raw(rounds))
    return np.column_stack(lanes).view(np.uint32)


def test_uniform_values_are_numpys_sfc64_across_calls():
    state, fill = generator(), on_arrays(fill_uniform, np.float64)
    words = numpy_words(state, 100).ravel().view(np.int32)
    drawn = np.concatenate([fill(np.empty(800), state), fill(np.empty(800), state)])
    np.testing.assert_array_equal(drawn, (words + 0.5) / 2**32 + 0.5)


def box_muller(words):
    radius = np.sqrt(-2 * np.log(((words[::2] // 2 + 0.5) / 2**31).astype(np.float32), dtype=float))
    angle = (words[1::2] << 1).view(np.int32) / 2**31 * np.pi / 2
    side = np.where(words[1::2] >> 31, -1, 1)
    return np.hstack([radius * np.cos(angle) * side, radius * np.sin(angle)]).ravel()


def test_normal_values_are_the_box_muller_transform(normal):
    state = generator()
    expected = box_muller(numpy_words(state, 100_000))
    np.testing.assert_allclose(normal(expected.size, state), expected, atol=2e-5, rtol=0)


def test_the_smallest_word_gives_the_farthest_value(normal):
    drawn = normal(4 * LANES, np.zeros((4, LANES), np.uint64))
    assert drawn.max() == pytest.approx(math.sqrt(64 * math.log(2)), abs=2e-5)


def test_normal_tails(normal):
    state, edges = generator(), np.array([3, 4, 4.5, 5])
    beyond = np.zeros((2, edges.size))
    for _ in range(100):
        drawn = normal(1_000_000, state)
        far = drawn[np.abs(drawn) > 3, None]
        beyond += [(far > edges).sum(axis=0), (far < -edges).sum(axis=0)]
    expected = 1e8 * stats.norm.sf(edges)
    assert (np.abs(beyond - expected) < 4 * np.sqrt(expected)).all()


def test_lanes_pairs_and_streams_are_independent(normal):
    rows = 50_000
    drawn = np.hstack([normal(64 * rows, generator(stream)).reshape(rows, 64) for stream in (0, 1)])
    assert stats.kstest(drawn[:5000].ravel(), "norm").pvalue > 1e-3
    for values in (drawn, drawn**2):
        correlations = np.corrcoef(values.T)[np.triu_indices(128, 1)]
        assert np.abs(correlations).max() < 5 / math.sqrt(rows)


def test_vector_exp_is_accurate_over_its_whole_range():
    @numba.njit
    def in_place(values, count, unused):
        for start in range(0, count, LANES):
            store(values, start, functions.exp(load(values, start)))

    exp = on_arrays(in_place, np.float64)
    x = np.linspace(-708, 709, 8000)
    np.testing.assert_allclose(exp(x.copy(), generator()), np.exp(x), rtol=5e-16)
    edges = np.array([-np.inf, -1e300, -800, 0, 800, 1e300, np.inf, np.nan])
    np.testing.assert_array_equal(exp(edges, generator()), [0, 0, 0, 1, *[np.inf] * 3, np.nan])
