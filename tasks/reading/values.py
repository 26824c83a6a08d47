"""What one cell holds: a number, a label or nothing."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from leakybayes.errors import FileFormatError

#: How R, Excel, jsPsych, PsychoPy, SPSS and people write "nothing", in lower case.
MISSING_MARKS = frozenset(
    {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "undefined", "[]", "-", "--", "."}
)

_NUMBER = {
    mark: re.compile(rf"[-+−]?(\d+[{mark}]?\d*|[{mark}]\d+)(e[-+]?\d+)?", re.IGNORECASE)
    for mark in ".,"
}
_COULD_BE_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")
_SPREADSHEET_GUARD = re.compile(r"^'(?=[-=+@\t\r])")  # As `leakybayes.save` writes it.


def number(text: str, decimal: str = ".") -> float | None:
    """Return the number that `text` spells, or None."""
    if not _NUMBER[decimal].fullmatch(text):
        return None
    return float(text.replace(",", ".").replace("−", "-"))


def is_number(text: str) -> bool:
    """Say whether `text` spells a number with either decimal mark."""
    return any(pattern.fullmatch(text) for pattern in _NUMBER.values())


def is_padded(cell: object) -> bool:
    """Say whether a cell is a code such as 007, which a number would spoil."""
    return isinstance(cell, str) and re.fullmatch(r"\s*0\d+\s*", cell) is not None


def label(cell: object) -> str:
    """Return a cell as the text a person would see."""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return unicodedata.normalize("NFC", _SPREADSHEET_GUARD.sub("", str(cell)).strip())


def match_key(cell: object) -> str | float:
    """Return what two cells share if they differ only in letter case or a number's spelling."""
    text = label(cell)
    value = number(text)
    return unicodedata.normalize("NFKC", text).casefold() if value is None else value


def map_distinct(cells: pd.Series, convert: Callable[[Any], object]) -> pd.Series:
    """Convert each distinct cell once. Empty cells stay empty."""
    codes, distinct = pd.factorize(cells)
    converted = np.array([*map(convert, distinct.tolist()), np.nan], dtype=object)
    return pd.Series(converted[codes], cells.index, dtype=object)


def as_labels(cells: pd.Series) -> pd.Series:
    """Return cells as text."""
    return map_distinct(cells, lambda cell: label(cell) or np.nan)


def as_numbers(cells: pd.Series, decimal: str) -> pd.Series:
    """Turn every cell that spells a number into one. Other text stays, for the caller to judge."""

    def convert(cell: object) -> object:
        if not isinstance(cell, str):
            return cell
        text = label(cell)
        if text.casefold() in MISSING_MARKS:
            return np.nan
        value = number(text, decimal)
        return text if value is None else value

    return cells if cells.dtype.kind != "O" else map_distinct(cells, convert).infer_objects()


def decimal_mark(cells: Iterable[str], usual: str) -> str:
    """Return the decimal mark of these cells; `usual` settles a number such as 1,234."""
    numbers = [cell for cell in map(str.strip, cells) if is_number(cell)]
    marked = {mark: [cell for cell in numbers if mark in cell] for mark in ".,"}
    mark = max(marked, key=lambda mark: len(marked[mark]))
    if mark != usual and marked[mark] and all(map(_COULD_BE_THOUSANDS.fullmatch, marked[mark])):
        raise FileFormatError(
            f"the {mark!r} in {marked[mark][0]} could mark decimals or thousands: give "
            f"decimal={mark!r} for decimals, or save the file without thousands separators"
        )
    return mark
