"""Trials on their way from files: where each row came from, and which rows were left out."""

import textwrap
from dataclasses import dataclass, field
from typing import TypedDict

import numpy as np
import pandas as pd

from leakybayes.errors import TrialsError
from leakybayes.tasks.reading.columns import name_key


class Exclusion(TypedDict):
    """Rows of one file that were left out for one reason. `rows` reads like ``"2-5, 9"``."""

    file: str
    reason: str
    count: int
    rows: str


@dataclass
class Table:
    """Cells indexed by file and row."""

    cells: pd.DataFrame
    #: The file's own name for each column.
    headings: dict[str, str]
    excluded: list[Exclusion] = field(default_factory=list)

    def __contains__(self, column: str) -> bool:
        return column in self.cells

    def find(self, name: str) -> str | None:
        """Find a column by the file's name for it or, failing that, by its role."""
        spelt = [column for column, heading in self.headings.items() if heading == name]
        columns = {name_key(column).removeprefix("input_"): column for column in self.headings}
        columns |= {name_key(column): column for column in self.headings}
        columns |= {name_key(heading): column for column, heading in self.headings.items()}
        return spelt[0] if spelt else columns.get(name_key(name))

    def exclude(self, rows: np.ndarray, reason: str) -> None:
        """Leave out the rows where `rows` is true, and note why."""
        if not rows.any():
            return
        places = self.cells.index[rows].to_frame(index=False)
        for file, numbers in places.groupby("file", sort=False)["row"]:
            self.excluded.append(exclusion(str(file), numbers.to_numpy(), reason))
        self.cells = self.cells[~rows].copy()

    def require(self, holds: np.ndarray, column: str, expected: str, advice: str) -> None:
        """Raise a `TrialsError` that names the first row where `holds` is false."""
        if holds.all():
            return
        position, failures = int(np.argmin(holds)), int(np.sum(~holds))
        file, row = self.cells.index[position]
        cell = self.cells[column].iloc[position]
        found = "nothing" if pd.isna(cell) else f"{cell!r:.60}" if isinstance(cell, str) else cell
        others = f" ({failures:,} rows in all)" if failures > 1 else ""
        raise TrialsError(
            f"{file}, row {row}, column {self.headings[column]!r}: "
            f"expected {expected}, found {found}{others}; {advice}"
        )


def exclusion(file: str, rows: np.ndarray, reason: str) -> Exclusion:
    """Note rows, given in rising order, as ranges."""
    breaks = np.diff(rows) != 1
    spans = zip(rows[np.r_[True, breaks]].tolist(), rows[np.r_[breaks, True]].tolist(), strict=True)
    ranges = ", ".join(str(first) if first == last else f"{first}-{last}" for first, last in spans)
    return Exclusion(file=file, reason=reason, count=len(rows), rows=ranges)


def describe_excluded(trials: pd.DataFrame) -> list[str]:
    """Return one short line for each file and reason in ``trials.attrs["excluded"]``."""
    return [
        f"{part['file']}: left out {part['count']:,} {'row' if part['count'] == 1 else 'rows'} "
        f"({part['reason']}): {textwrap.shorten(part['rows'][:200], 60, placeholder=' ...')}"
        for part in trials.attrs.get("excluded", ())
    ]
