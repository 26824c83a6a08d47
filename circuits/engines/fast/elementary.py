"""Exponentials, logarithms and circular functions without branches, within 4 rounding errors.

Exponentials below 3e-308 are 0. Sine, cosine and tangent are NaN beyond ±1e15.
"""

import math
from collections.abc import Iterable

from numpy.polynomial import Chebyshev, Polynomial

from leakybayes.circuits.engines.fast.formulas import Value


def _shortened(series: Iterable[float], terms: int, low: float, high: float) -> list[float]:
    """Return the polynomial of so many terms that is near a Taylor series throughout a range."""
    even = Polynomial(list(series)).convert(kind=Chebyshev, domain=[low, high])
    return list(even.truncate(terms).convert(kind=Polynomial).coef)


# (eʳ − 1 − r)/r², and the rest in z = x²: (sin x − x)/x³, (cos x − 1)/x², (atan x − x)/x³ and
# (2·artanh x − 2x)/x³.
_EXP = _shortened((1 / math.factorial(n + 2) for n in range(14)), 11, -0.347, 0.347)
_SIN = _shortened((-((-1) ** n) / math.factorial(2 * n + 3) for n in range(10)), 7, 0, 0.62)
_COS = _shortened((-((-1) ** n) / math.factorial(2 * n + 2) for n in range(10)), 7, 0, 0.62)
_ARCTAN = _shortened((-((-1) ** n) / (2 * n + 3) for n in range(22)), 11, 0, 0.172)
_LOG = _shortened((2 / (2 * n + 3) for n in range(12)), 8, 0, 0.0295)

# Constants in parts that add up. The first part of ln 2 is short enough for exact multiples.
_LN2 = 0.693145751953125, 1.4286068203094173e-06
_LOG10_E = 0.4342944819032518, 1.098319650216765e-17
_HALF_PI = 1.5707963267948966, 6.123233995736766e-17, -1.4973849048591698e-33
#: Adding this rounds to a whole number, and leaves it in the low bits.
_ROUNDER = 1.5 * 2.0**52
_SQRT_HALF_BITS = 0x3FE6A09E667F3BCD
_LEAST, _MOST = -708.0, math.log(1.7976931348623157e308)


def _reduced(x: Value) -> tuple[Value, Value, Value]:
    """Return h and the two parts of r, where eˣ = 2h·eʳ and h is a power of 2."""
    rounded = x.times(1 / math.log(2), _ROUNDER + 1022)
    doublings = rounded - (_ROUNDER + 1022)
    return (rounded.bits() << 52).bits(), doublings.times(-_LN2[0], x), doublings * -_LN2[1]


def _less_one(r: Value) -> Value:
    return (r * r).times(r.polynomial(_EXP), r)


def exp(x: Value) -> Value:
    half, high, low = _reduced(x)
    result = (_less_one(high + low).times(2.0, 2.0)) * half
    return result.unless(x < _LEAST, 0.0).unless(x > _MOST, math.inf)


def _expm1_in_range(x: Value) -> Value:
    half, high, low = _reduced(x)
    return half.times(_less_one(high + low), half - 0.5) * 2.0


def expm1(x: Value) -> Value:
    return _expm1_in_range(x).unless(x < -40.0, -1.0).unless(x > _MOST, math.inf)


def exprel(x: Value) -> Value:
    return (expm1(x) / x).unless(abs(x) < 1e-16, 1.0).unless(x > _MOST, math.inf)


def tanh(x: Value) -> Value:
    grown = _expm1_in_range(2.0 * abs(x))
    return (grown / (grown + 2.0)).unless(abs(x) > 20.0, 1.0).call("copysign", x)


def sinh(x: Value) -> Value:
    grown = expm1(abs(x))
    shrunk = (grown / (grown + 1.0)).unless(grown > 1e300, 1.0)
    return (0.5 * (grown + shrunk)).call("copysign", x)


def cosh(x: Value) -> Value:
    grown = exp(abs(x))
    return grown.times(0.5, 0.5 / grown)


def _log_parts(x: Value) -> tuple[Value, Value]:
    """Return ln x as the sum of two doubles, from x = 2ᵏ·(1 + s)/(1 − s)."""
    tiny = x < 1e-300
    bits = x.unless(tiny, x * 2.0**54).bits()
    exponent = (bits - _SQRT_HALF_BITS) >> 52
    excess = (bits - (exponent << 52)).bits() - 1.0
    doublings = (exponent + x.alike(_ROUNDER).bits()).bits() - _ROUNDER
    doublings = doublings.unless(tiny, doublings - 54.0)
    divisor = excess + 2.0
    inverse = 1.0 / divisor
    s = excess * inverse
    missed = ((-s).exactly_times(divisor, excess) - s * (excess - (divisor - 2.0))) * inverse
    square, whole = s * s, doublings * _LN2[0]
    high = whole + 2.0 * s
    low = (s * square).times(square.polynomial(_LOG), missed * square.times(2.0, 2.0))
    low = doublings.times(_LN2[1], low) + ((whole - high) + 2.0 * s)
    return high + low, (high - (high + low)) + low


def _in_domain(logarithm: Value, x: Value) -> Value:
    """Give a logarithm its values at and below 0, at infinity and at NaN."""
    otherwise = x.unless(x < 0.0, math.nan).unless(x.equals(0.0), -math.inf)
    return otherwise.unless((x > 0.0) & (x < math.inf), logarithm)


def log(x: Value) -> Value:
    return _in_domain(_log_parts(x)[0], x)


def log10(x: Value) -> Value:
    high, low = _log_parts(x)
    return _in_domain(
        high.exactly_times(_LOG10_E[0], low.times(_LOG10_E[0], high * _LOG10_E[1])), x
    )


def log1p(x: Value) -> Value:
    rounded = x + 1.0
    return _in_domain(_log_parts(rounded)[0] + (x - (rounded - 1.0)) / rounded, rounded)


def power(x: Value, y: Value) -> Value:
    """xʸ, carried in enough digits that a whole result is exact."""
    logarithm, missed = _log_parts(abs(x))
    exponent = y * _in_domain(logarithm, abs(x))
    half, high, low = _reduced(exponent)
    low = low + y.times(missed, y.exactly_times(logarithm, -exponent))
    r = high + low
    first = 1.0 + r
    rest = (r * r).times(r.polynomial(_EXP), ((high - r) + low) * first) + ((1.0 - first) + r)
    size = ((first + rest) * 2.0 * half).unless(exponent < _LEAST, 0.0)
    size = size.unless(exponent > _MOST, math.inf).unless(y.equals(0.0) | abs(x).equals(1.0), 1.0)
    whole, halved = y.call("floor").equals(y), y * 0.5
    signed = size.unless(halved.call("floor") < halved, -size)
    negative = x.alike(math.nan).unless(x.equals(-math.inf), size).unless(whole, signed)
    return size.unless(x < 0.0, negative)


def _quadrant(x: Value) -> tuple[Value, Value, Value]:
    """Return the number of quarter turns in an angle, and the sine and cosine of the rest."""
    rounded = x.times(2 / math.pi, _ROUNDER)
    rest = x.unless(abs(x) > 1e15, math.nan)
    for part in _HALF_PI:
        rest = (rounded - _ROUNDER).exactly_times(-part, rest)
    square = rest * rest
    sine = (rest * square).times(square.polynomial(_SIN), rest)
    return rounded.bits(), sine, square.times(square.polynomial(_COS), 1.0)


def _turned(turns: Value, sine: Value, cosine: Value) -> Value:
    return (sine.unless((turns & 1) > 0, cosine).bits() ^ ((turns & 2) << 62)).bits()


def sin(x: Value) -> Value:
    return _turned(*_quadrant(x))


def cos(x: Value) -> Value:
    turns, sine, cosine = _quadrant(x)
    return _turned(turns + 1, sine, cosine)


def tan(x: Value) -> Value:
    turns, sine, cosine = _quadrant(x)
    return _turned(turns, sine, cosine) / _turned(turns + 1, sine, cosine)


def arctan(x: Value) -> Value:
    size = abs(x)
    middle, large = size > math.tan(math.pi / 8), size > math.tan(3 * math.pi / 8)
    above = size.unless(middle, size - 1.0).unless(large, -1.0)
    rest = above / x.alike(1.0).unless(middle, size + 1.0).unless(large, size)
    turns, square = x.alike(0.0).unless(middle, 0.5).unless(large, 1.0), rest * rest
    angle = (rest * square).times(square.polynomial(_ARCTAN), turns * _HALF_PI[1]) + rest
    return turns.times(_HALF_PI[0], angle).call("copysign", x)


def arcsin(x: Value) -> Value:
    return arctan(x / ((1.0 - x) * (1.0 + x)).call("sqrt"))


def arccos(x: Value) -> Value:
    return 2.0 * arctan(((1.0 - x) / (1.0 + x)).call("sqrt"))
