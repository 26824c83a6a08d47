"""Trials on their way from files: where each row came from, and which rows were left out."""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypedDict, cast

import numpy as np
import pandas as pd

from leakybayes.errors import TrialsError
from leakybayes.tasks.reading.columns import name_key

ALL_ROWS = "all"


class Exclusion(TypedDict):
    """Rows of one file that were left out for one reason. `rows` reads like ``"2-5, 9"``.

    For a file that could not be read, `rows` is ``"all"`` and `count` is 0.
    """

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
    #: For each role that two columns could play, the message that says so.
    twins: dict[str, str] = field(default_factory=dict)
    #: True for results of leakybayes, which are in its own units.
    has_units: bool = False
    #: What else the user should be told.
    notes: list[str] = field(default_factory=list)

    def __contains__(self, column: str) -> bool:
        return column in self.cells

    @property
    def places(self) -> pd.MultiIndex:
        """Each row's file and number."""
        return cast(pd.MultiIndex, self.cells.index)

    @property
    def files(self) -> list[str]:
        """The files that still have rows, in order."""
        return self.places.levels[0][pd.unique(self.places.codes[0])].tolist()

    def by_file(self, labels: Mapping[str, str]) -> pd.Categorical:
        """Return a column that holds each file's label."""
        codes, distinct = pd.factorize(
            pd.Index([labels.get(file) for file in self.places.levels[0]])
        )
        return pd.Categorical.from_codes(codes[self.places.codes[0]], distinct)

    def groups(self, columns: Sequence[str], *, by_file: bool = False) -> np.ndarray:
        """Number each combination of labels in these columns, in order of first appearance."""
        parts = [pd.factorize(self.cells[column])[0] + 1 for column in columns if column in self]
        if by_file:
            parts.append(np.asarray(self.places.codes[0]))
        codes = np.zeros(len(self.cells), np.int64)
        for part in parts:
            codes = pd.factorize(codes * (int(part.max()) + 1) + part)[0]
        return codes

    def insert(self, position: int, column: str, cells: pd.Categorical) -> None:
        """Add a column that the files did not have."""
        self.cells.insert(min(position, self.cells.shape[1]), column, cast(pd.Series, cells))
        self.headings[column] = column

    def set_aside(self, role: str) -> None:
        """Keep a role's column as an ordinary one, and say so."""
        name = f"input_{role}"
        while name in self:
            name = f"input_{name}"
        self.cells = self.cells.rename(columns={role: name})
        self.headings[name] = self.headings.pop(role)
        self.twins.pop(role, None)
        self.notes.append(
            f"Column {self.headings[name]!r} is not taken as {role}, but kept as {name}"
        )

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
        f"{part['file']}: left out whole ({part['reason']})"
        if part["rows"] == ALL_ROWS
        else f"{part['file']}: left out {part['count']:,} row{'s' * (part['count'] != 1)} "
        f"({part['reason']}): {textwrap.shorten(part['rows'][:200], 60, placeholder=' ...')}"
        for part in trials.attrs.get("excluded", ())
    ]
