"""Brian2 quantities as plain numbers. NumPy alone would read 50 ms as 0.05."""

import sys
from typing import Any

import numpy as np
import pandas as pd

from leakybayes.errors import ParameterError

_BRIAN2_NAMES = {"s": "second", "V": "volt", "A": "amp", "S": "siemens", "F": "farad"}


def has_quantity(value: Any) -> bool:
    """Whether this is a Brian2 quantity, or a list that holds one."""
    brian2 = sys.modules.get("brian2")  # Without it there are none, and it is slow to import.
    if brian2 and isinstance(value, list | tuple):
        return any(map(has_quantity, value))
    return isinstance(value, getattr(brian2, "Quantity", ()))


def in_unit(value: Any, unit: str = "") -> Any:
    """Replace each quantity by its number of `unit`. With none, a time is in ms and the rest in SI.

    >>> from brian2 import ms, second
    >>> in_unit([0.3 * ms, 2 * second, 7], "ms")
    [0.3, 2000.0, 7]
    """
    if not has_quantity(value):
        return value
    if isinstance(value, list | tuple):
        parts = [in_unit(part, unit) for part in value]
        return parts if isinstance(value, list) else tuple(parts)
    import brian2

    name = unit.partition(" or ")[0] or "ms" * brian2.have_same_dimensions(value, brian2.ms)
    size: Any = getattr(brian2, _BRIAN2_NAMES.get(name, name), None) if name else 1
    if name and not (isinstance(size, brian2.Unit) and brian2.have_same_dimensions(value, size)):
        raise ParameterError(f"should be in {unit} (got {value!r:.80})")
    # Rounded, so that 0.3 ms is the number that one would type.
    rounded = np.vectorize(lambda number: float(f"{number:.15g}"), [float])
    return rounded(np.asarray(value) / float(size)).tolist()


def without_units(table: pd.DataFrame) -> pd.DataFrame:
    """Return a table with its times in ms, where pandas has kept them as quantities."""
    quantity = getattr(sys.modules.get("brian2"), "Quantity", None)
    for name, cells in table.items() if quantity else ():
        values = cells.values
        listed = values.dtype == object and quantity in set(map(type, values))
        if listed or type(values) is quantity:
            table = table.copy(deep=False)
            table[name] = in_unit(list(values) if listed else values)
    return table
