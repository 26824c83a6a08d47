"""Random numbers, a vector at a time: SFC64 streams and a single-precision Box–Muller transform.

Each lane is exactly NumPy's ``SFC64``. Normal values are within 2e-5 of the exact transform of the
same bits, and reach 6.66 standard deviations.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numba.extending import register_jitable
from numpy.polynomial import Chebyshev, Polynomial

from leakybayes.circuits.engines.fast.functions import sqrt
from leakybayes.circuits.engines.fast.primitives import fma, load, polynomial, store, to_float, view
from leakybayes.circuits.engines.fast.vectors import LANES
from leakybayes.jit import jit

#: Buffers are filled in whole multiples of this.
BATCH = 4 * LANES

_SQRT_HALF_BITS = 0x3F3504F3
_SIGN_BIT = -(2**31)


def _fitted(function: Callable[[Any], Any], degree: int, low: float, high: float) -> Any:
    series = Chebyshev.interpolate(function, degree, domain=[low, high]).convert(kind=Polynomial)
    return tuple(series.coef.astype(np.float32))


_MINUS_2_LOG1P_OVER_X = _fitted(lambda x: -2 * np.log1p(x) / x, 6, 0.5**0.5 - 1, 2**0.5 - 1)
_MINUS_2_LN2 = -2 * math.log(2)
# Both are polynomials in x², for the angle x·π/2.
_SINE_OVER_X = _fitted(lambda square: np.pi / 2 * np.sinc(np.sqrt(square) / 2), 3, 0, 1)
_COSINE = _fitted(lambda square: np.cos(np.pi / 2 * np.sqrt(square)), 4, 0, 1)

_inlined = register_jitable(forceinline=True)


@jit()
def start_stream(generator: np.ndarray, key: np.ndarray, stream: int) -> None:
    """Set each lane's a, b, c and counter: the `stream`-th SplitMix64 output from a random key."""
    for row, lane in np.ndindex(key.shape):
        word = key[row, lane] + np.uint64(stream) * np.uint64(0x9E3779B97F4A7C15)
        word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        generator[row, lane] = word ^ (word >> np.uint64(31))
    for lane in range(LANES):
        generator[3, lane] = 1


@_inlined
def _load_state(generator: Any) -> Any:
    return (
        load(generator, 0),
        load(generator, LANES),
        load(generator, 2 * LANES),
        load(generator, 3 * LANES),
    )


@_inlined
def _store_state(generator: Any, state: Any) -> None:
    for row in range(4):
        store(generator, row * LANES, state[row])


@_inlined
def _next_words(state: Any) -> Any:
    """Return two 32-bit words from each stream, and the next state."""
    a, b, c, counter = state
    bits = a + b + counter
    state = b ^ (b >> 11), c + (c << 3), ((c << 24) | (c >> 40)) + bits, counter + 1
    return view(bits, np.uint32), state


@_inlined
def _radius(words: Any) -> Any:
    """√(−2 ln u), with u = (word // 2 + ½) / 2³¹."""
    uniform = fma(to_float(view(words >> 1, np.int32), np.float32), 2.0**-31, 2.0**-32)
    bits = view(uniform, np.int32)
    exponent = (bits - _SQRT_HALF_BITS) >> 23
    excess = view(bits - (exponent << 23), np.float32) - 1.0
    of_exponent = to_float(exponent, np.float32) * _MINUS_2_LN2
    return sqrt(fma(excess, polynomial(excess, _MINUS_2_LOG1P_OVER_X), of_exponent))


@jit()
def fill_normal(buffer: Any, count: int, generator: Any) -> None:
    """Write `count` standard normal values through a float32 pointer."""
    state = _load_state(generator)
    for start in range(0, count, BATCH):
        words, state = _next_words(state)
        radius = _radius(words)
        # The top bit picks the left or right half of the circle, and the rest an angle in it.
        words, state = _next_words(state)
        signed = view(words, np.int32)
        x = to_float(signed << 1, np.float32) * 2.0**-31
        across = view(radius * polynomial(x * x, _COSINE), np.int32) ^ (signed & _SIGN_BIT)
        store(buffer, start, view(across, np.float32))
        store(buffer, start + BATCH // 2, radius * x * polynomial(x * x, _SINE_OVER_X))
    _store_state(generator, state)


@jit()
def fill_uniform(buffer: Any, count: int, generator: Any) -> None:
    """Write `count` values, uniform on (0, 1) in steps of 2⁻³², through a float64 pointer."""
    state = _load_state(generator)
    for start in range(0, count, BATCH // 2):
        words, state = _next_words(state)
        store(
            buffer,
            start,
            fma(to_float(view(words, np.int32), np.float64), 2.0**-32, 0.5 + 2.0**-33),
        )
    _store_state(generator, state)
