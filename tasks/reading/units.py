"""From the unit that the user states to milliseconds, degrees and probabilities."""

from collections.abc import Mapping

import numpy as np

from leakybayes.errors import ParameterError, TrialsError
from leakybayes.parameters import unknown_name
from leakybayes.tasks.reading.columns import PROBABILITY_ROLES
from leakybayes.tasks.reading.table import Table

Unit = str | Mapping[str, str] | None

MILLISECONDS = {"ms": 1.0, "s": 1000.0}
ALLOWED_UNITS = {
    **dict.fromkeys(("stimulus", "response", "cost_shift"), ("ms", "s", "deg")),
    **dict.fromkeys(("onset", "reaction_time"), ("ms", "s")),
    **dict.fromkeys(PROBABILITY_ROLES, ("%",)),
}
#: In ms: where a column's median lies, and where each of its values does.
PLAUSIBLE_MEDIAN = (50.0, 120_000.0)
PLAUSIBLE_VALUES = {
    "stimulus": (10.0, 300_000.0),
    "response": (10.0, 300_000.0),
    "reaction_time": (0, 3.6e6),
}

_OTHER_CAUSES = "check the unit, name a code for missed responses as missing, or filter with where"


def units_by_role(unit: Unit) -> dict[str, str]:
    """Check the user's `unit` and return it for each role that it covers."""
    if unit is None:
        return {}
    if isinstance(unit, str):
        if unit not in ALLOWED_UNITS["stimulus"]:
            raise ParameterError(f"unit should be 'ms', 's' or 'deg' (got {unit!r})")
        return {role: unit for role, allowed in ALLOWED_UNITS.items() if unit in allowed}
    for role, name in unit.items():
        if role not in ALLOWED_UNITS:
            raise ParameterError(f"unit: {unknown_name('role', role, ALLOWED_UNITS)}")
        if name not in ALLOWED_UNITS[role]:
            allowed = " or ".join(ALLOWED_UNITS[role])
            raise ParameterError(f"unit: {role} can be in {allowed} (got {name!r})")
    return ({"cost_shift": unit["stimulus"]} if "stimulus" in unit else {}) | dict(unit)


def convert(table: Table, role: str, unit: str | None) -> None:
    """Bring a column of numbers to the project's unit, unless it is implausible in the user's."""
    values = table.cells[role].to_numpy()
    if role in PROBABILITY_ROLES:
        top = 100 if unit else 1
        advice = f"for percentages give the unit of {role} as %"
        table.require(~((values < 0) | (values > top)), role, f"0 to {top}", advice)
        table.cells[role] = values / top
    elif unit is None:
        raise TrialsError(
            f"column {table.headings[role]!r} needs a unit: give unit as "
            f"{' or '.join(ALLOWED_UNITS[role])}, or map {role} to nothing if it is something else"
        )
    elif unit == "deg":
        table.require(~(np.abs(values) > 360), role, "-360 to 360 degrees", _OTHER_CAUSES)
    else:
        _check_times(table, role, unit)
        if unit != "ms":  # Rounded so that 0.493 s is exactly 493 ms.
            table.cells[role] = np.round(values * MILLISECONDS[unit], 10)


def _check_times(table: Table, role: str, unit: str) -> None:
    values, scale = table.cells[role].to_numpy(), MILLISECONDS[unit]
    spans = np.diff(values) if role == "onset" else values
    spans = spans[spans > 0]
    if role != "cost_shift" and spans.size:
        median, (low, high) = np.median(spans), np.array(PLAUSIBLE_MEDIAN) / scale
        if not low <= median <= high:
            raise TrialsError(
                f"column {table.headings[role]!r} has a median {'gap ' * (role == 'onset')}of "
                f"{median:.4g}, implausible for the unit {unit} ({low:g} to {high:g}): "
                f"is it in {'s' if unit == 'ms' else 'ms'}?"
            )
    if role in PLAUSIBLE_VALUES:
        low, high = np.array(PLAUSIBLE_VALUES[role]) / scale
        outside = (values < low) | (values > high)
        table.require(~outside, role, f"{low:g} to {high:g} {unit}", _OTHER_CAUSES)
