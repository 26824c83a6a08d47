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
    for mark in (".", ",", ".,")
}
_ANY_NUMBER = _NUMBER[".,"]
_COULD_BE_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")
_SPREADSHEET_GUARD = re.compile(r"^'(?=[-=+@\t\r])")  # As `leakybayes.save` writes it.


def number(text: str, decimal: str = ".") -> float | None:
    """Return the number that `text` spells, or None."""
    if not _NUMBER[decimal].fullmatch(text):
        return None
    return float(text.replace(",", ".").replace("−", "-"))


def is_number(text: str) -> bool:
    """Say whether `text` spells a number with either decimal mark."""
    return _ANY_NUMBER.fullmatch(text) is not None


def has_padded_codes(cells: Iterable[object]) -> bool:
    """Say whether any cell is a code such as 007, which a number would spoil."""
    text = "\0".join([cell for cell in cells if isinstance(cell, str)])
    return re.search(r"\x00\s*0\d+\s*\x00", f"\0{text}\0") is not None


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


def map_distinct(
    cells: pd.Series, convert: Callable[[Any], object], dtype: type = object
) -> pd.Series:
    """Convert each distinct cell once. Empty cells stay empty."""
    codes, distinct = pd.factorize(cells)
    converted: np.ndarray = np.array([*map(convert, distinct.tolist()), np.nan], dtype=dtype)
    return pd.Series(converted[codes], cells.index, dtype=dtype)


def as_labels(cells: pd.Series) -> pd.Series:
    """Return cells as text, held as categories so that each label is judged once."""
    codes, distinct = pd.factorize(cells)
    merged, labels = pd.factorize(pd.Index([label(cell) or None for cell in distinct.tolist()]))
    return pd.Series(pd.Categorical.from_codes(np.append(merged, -1)[codes], labels), cells.index)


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

    if cells.dtype.kind != "O":
        return cells
    codes, distinct = pd.factorize(cells)
    converted = [*map(convert, distinct.tolist()), *[np.nan] * bool((codes < 0).any())]
    values = pd.Series(converted, dtype=object).infer_objects().to_numpy()
    return pd.Series(values[codes], cells.index, dtype=values.dtype)


def decimal_mark(cells: Iterable[str], usual: str) -> str:
    """Return the decimal mark of these cells; `usual` settles a number such as 1,234."""
    cells = [cell.strip() for cell in cells if "." in cell or "," in cell]
    if usual == "." and "," not in "".join(cells):
        return usual
    numbers = list(filter(is_number, cells))
    marked = {mark: [cell for cell in numbers if mark in cell] for mark in ".,"}
    mark = max(marked, key=lambda mark: len(marked[mark]))
    if mark != usual and marked[mark] and all(map(_COULD_BE_THOUSANDS.fullmatch, marked[mark])):
        raise FileFormatError(
            f"the {mark!r} in {marked[mark][0]} could mark decimals or thousands: give "
            f"decimal={mark!r} for decimals, or save the file without thousands separators"
        )
    return mark
