"""The numbers, times and pieces of code that a description of a network holds."""

import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from leakybayes.errors import ParameterError

#: A number, an array or a Brian2 quantity for each name.
Values = Mapping[str, Any]

#: One ms in seconds. Times are multiplied by it, as in Brian2, so that both round alike.
MS = 0.001

# Brian2 loses track of the other names in a product with a plain 0.
_MEANS = {
    r"\bxi(_\w+)?\b": "(0 * second**-0.5)",
    r"\brandn\(\)": "timestep(0*dt, dt)",
    r"\brand\(\)": "0.5",
}


def names_in(*code: str | None) -> set[str]:
    """Return the identifiers in some equations or statements."""
    return set(
        re.findall(r"(?<![\w.])[A-Za-z_]\w*", re.sub("#.*", "", "\n".join(filter(None, code))))
    )


def renamed(code: str, names: Mapping[str, str]) -> str:
    """Return equations or statements with some identifiers replaced."""

    def replace(found: re.Match[str]) -> str:
        derivative, name = found.groups()
        return f"d{names.get(derivative, derivative)}" if derivative else names.get(name, name)

    return re.sub(r"(?m)(?<![^\n])[ \t]*d(\w+)(?=\s*/\s*dt\s*=)|\b([A-Za-z_]\w*)", replace, code)


def at_its_mean(code: Any) -> Any:
    """Return code with each ``xi``, ``randn()`` and ``rand()`` replaced by its mean."""
    for draw, mean in _MEANS.items():
        code = re.sub(draw, mean, code) if isinstance(code, str) else code
    return code


def milliseconds(times: Any, what: str) -> np.ndarray:
    """Return plain numbers of ms, or Brian2 times, as ms that are finite and not negative."""
    return _plain(times, what, unit="ms", power=1, scale=1000)


def duration(time: Any, what: str) -> float:
    """Return one time in ms."""
    if isinstance(time, float | int) and not isinstance(time, bool) and 0 <= time < np.inf:
        return time
    number = milliseconds(time, what)
    if number.ndim:
        raise ParameterError(f"{what} should be one number of ms (got {time!r})")
    return float(number)


def hertz(rates: Any, what: str) -> np.ndarray:
    """Return plain numbers of Hz, or Brian2 rates, as Hz that are finite and not negative."""
    return _plain(rates, what, unit="Hz", power=-1, scale=1)


def nearest_step(steps: Any) -> Any:
    """Round halves up, so that moving two times by whole steps keeps their distance."""
    return np.floor(np.asarray(steps) + 0.5 + 1e-9).astype(np.int64)


def check_numbers(owner: str, name: str, value: Any, shape: tuple[int, ...]) -> None:
    """Refuse anything but one number, or numbers of this shape."""
    if isinstance(value, float | int) and not math.isnan(value):
        return
    array = np.asarray(value)
    if array.shape not in ((), shape) or array.dtype.kind not in "biuf":
        raise ParameterError(f"{owner}: {name} should be a number or numbers of shape {shape}")
    if np.isnan(array).any():
        raise ParameterError(f"{owner}: {name} holds NaN")


def _plain(given: Any, what: str, *, unit: str, power: int, scale: float) -> np.ndarray:
    if isinstance(given, list | tuple) and any(hasattr(item, "dim") for item in given):
        return np.array([_plain(item, what, unit=unit, power=power, scale=scale) for item in given])
    numbers, fits = np.asarray(given), not hasattr(given, "units")
    if hasattr(given, "dim"):
        fits = given.dim.get_dimension("s") == power
        fits &= not any(map(given.dim.get_dimension, ("m", "kg", "A", "K", "mol", "cd")))
        numbers = np.round(numbers * scale, 10)
    if not fits or numbers.dtype.kind not in "iuf":
        raise ParameterError(f"{what} should be in {unit}, or a Brian2 quantity (got {given!r})")
    if numbers.size and not (numbers.min() >= 0 and numbers.max() < np.inf):
        raise ParameterError(f"{what} should be 0 {unit} or more, and finite (got {given!r})")
    return numbers.astype(float, copy=False)
