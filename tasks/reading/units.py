"""From the unit that the user states to milliseconds, degrees and probabilities."""

from collections.abc import Mapping

import numpy as np

from leakybayes.errors import ParameterError, TrialsError
from leakybayes.parameters import unknown_name
from leakybayes.tasks.reading.columns import PROBABILITY_ROLES
from leakybayes.tasks.reading.table import Table
from leakybayes.trials import RESTART_COLUMNS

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
#: A response of less than 10 ms is a slip of the finger, unless more than this share of them are.
MAX_TAPS = 0.1
MIN_GROUP = 5  # Fewer reaction times do not show their unit.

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
    spans = _gaps(table, values) if role == "onset" else values
    spans = spans[spans > 0]
    low, high = np.array(PLAUSIBLE_MEDIAN) / scale
    if role != "cost_shift" and 0 < spans.size <= 2 * ((spans < low) | (spans > high)).sum():
        median = np.median(spans)
        if not low <= median <= high:
            raise TrialsError(
                f"column {table.headings[role]!r} has a median {'gap ' * (role == 'onset')}of "
                f"{median:.4g}, implausible for the unit {unit} ({low:g} to {high:g}): "
                f"is it in {'s' if unit == 'ms' else 'ms'}?"
            )
    if role in PLAUSIBLE_VALUES:
        low, high = np.array(PLAUSIBLE_VALUES[role]) / scale
        outside = (values < low) | (values > high)
        taps = outside & (values >= 0) & (values < low) & (role == "response")
        outside &= ~taps | _crowded(table, taps, values, MAX_TAPS)
        table.require(~outside, role, f"{low:g} to {high:g} {unit}", _OTHER_CAUSES)
        if taps.any():
            file, row = table.places[int(taps.argmax())]
            table.notes.append(
                f"Responses under {low:g} {unit}, kept for a fit to count as lapses: "
                f"{taps.sum():,}, the first {file}, row {row}"
            )
    if role == "reaction_time":  # One person's file may be in another unit than the rest.
        low, high = PLAUSIBLE_VALUES["response"][0] / scale, PLAUSIBLE_MEDIAN[1] / scale
        odd = _crowded(
            table, (values > 0) & (values < low) | (values > high), values, 0.5, MIN_GROUP
        )
        expected = f"most of a person's times within {low:g} to {high:g} {unit}"
        table.require(~odd, role, expected, _OTHER_CAUSES)


def _gaps(table: Table, onsets: np.ndarray) -> np.ndarray:
    """Return the times between onsets, even if the rows are not in their order."""
    gaps = np.diff(onsets)
    if (gaps < 0).sum() > gaps.size / 10:
        gaps = np.diff(onsets[np.lexsort([onsets, table.groups(RESTART_COLUMNS, by_file=True)])])
    return gaps


def _crowded(
    table: Table, marked: np.ndarray, values: np.ndarray, share: float, least: int = 1
) -> np.ndarray:
    """Keep the marked rows only where they are over a share of one person's values in a file."""
    if not marked.any():
        return marked
    groups = table.groups(["subject"], by_file=True)
    counts, sizes = np.bincount(groups, marked), np.bincount(groups, ~np.isnan(values))
    return marked & ((counts > share * sizes) & (counts >= least))[groups]
