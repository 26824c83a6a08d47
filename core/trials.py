"""A user's table of trials, checked column by column as models ask for them."""

import functools
import unicodedata
import warnings
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd
import xarray as xr

from leakybayes.errors import LeakyBayesWarning, TrialsError
from leakybayes.quantities import without_units

MAX_TRIALS = 50_000_000
DEFAULT_ONSET_SPACING = 1000.0
RESTART_COLUMNS = ("subject", "session", "run", "block")
#: Other names for `subject`, in lower case and without spaces or underscores.
PERSON_COLUMNS = ("participant", "participantid", "subjectid", "subjectnr", "subj", "subjid")
#: These rise within a sequence whose rows are in the order in which they happened.
CLOCK_COLUMNS = ("onset", "trial")
SLIP_RATIO = 5  # How much rarer than the usual spelling of a label a mistyped one is.


class Trials:
    """One row a trial. Each subject's rows are brought together, in their given order.

    A column such as `Subject` or `participant` counts as `subject`. Errors name a row by its label
    in the table's index. Returned arrays are shared: read only.
    """

    def __init__(self, table: "TrialsLike") -> None:
        table = _as_frame(table)
        if not 0 < len(table) <= MAX_TRIALS:
            raise TrialsError(f"there are {len(table):,} trials; 1 to {MAX_TRIALS:,} are allowed")
        if not table.columns.is_unique:
            repeated = table.columns[table.columns.duplicated()][0]
            raise TrialsError(f"the trials have two columns named {repeated!r}")
        table = without_units(table)
        spellings = {str(name).strip().casefold(): name for name in table.columns.tolist()}
        for role in (*RESTART_COLUMNS, "onset"):
            if role in spellings and role not in table:
                table = table.assign(**{role: table[spellings[role]]})
        if "subject" not in spellings and (person := person_column(table)) is not None:
            table = table.assign(subject=table[person])
        self.table = table
        self._clocks = [spellings[name] for name in CLOCK_COLUMNS if name in spellings]
        #: Where each row stood in the given table; None if no row moved.
        self.given_positions: np.ndarray | None = None
        self._codes: dict[str, np.ndarray] = {}
        self._numbers: dict[str, np.ndarray] = {}
        self._categories: dict[tuple[str, int], np.ndarray] = {}
        if "subject" in table:
            subjects = self.codes("subject")
            if (np.diff(subjects) < 0).any():
                self.given_positions = np.argsort(subjects, kind="stable")
                self.table = table.iloc[self.given_positions]
                self._codes["subject"] = subjects[self.given_positions]

    @classmethod
    def of(cls, trials: "TrialsLike") -> "Trials":
        """Wrap a table, unless it is wrapped already."""
        return trials if isinstance(trials, cls) else cls(trials)

    def __len__(self) -> int:
        return len(self.table)

    def __contains__(self, column: str) -> bool:
        return column in self.table

    def numbers(self, column: str, *, missing_ok: bool = False) -> np.ndarray:
        """Return a column as finite floats; with `missing_ok`, empty cells become NaN."""
        if column not in self._numbers:
            cells = self._column(column)
            if cells.dtype.kind in "mM":
                raise TrialsError(f"column {column!r} holds dates or durations, not numbers")
            if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "biuf":
                values = cells.to_numpy(float)
                empty = np.isnan(values)
            else:
                values = pd.to_numeric(cells, errors="coerce").to_numpy(float, na_value=np.nan)
                empty = cells.isna().to_numpy()
            self.require(np.isfinite(values) | empty, column, "a finite number")
            self._numbers[column] = np.ascontiguousarray(values)
        if not missing_ok:
            self.require(~np.isnan(self._numbers[column]), column, "a number")
        return self._numbers[column]

    def categories(self, column: str, count: int) -> np.ndarray:
        """Return a column of categories 0 ... `count` - 1, with none missing."""
        if (column, count) not in self._categories:
            values = self.numbers(column)
            self.require(
                (values >= 0) & (values < count) & (values == np.floor(values)),
                column,
                f"a category from 0 to {count - 1} (the model's prior has {count} pseudo-counts)",
            )
            self._categories[column, count] = values.astype(np.int64)
        return self._categories[column, count]

    def require(self, holds: np.ndarray, column: str, expected: str) -> None:
        """Raise a `TrialsError` that names the first row where `holds` is false."""
        if holds.all():
            return
        row, failures = int(np.argmin(holds)), int(np.sum(~holds))
        cell = self.table[column].iloc[row]
        found = "nothing" if pd.isna(cell) else repr(cell) if isinstance(cell, str) else cell
        others = f" ({failures:,} rows in all)" if failures > 1 else ""
        raise TrialsError(
            f"column {column!r}, row {self.table.index[row]}: "
            f"expected {expected}, found {found}{others}"
        )

    @functools.cached_property
    def bounds(self) -> np.ndarray:
        """Where a learner restarts: sequence i is rows ``bounds[i]:bounds[i + 1]``."""
        return self.bounds_of(RESTART_COLUMNS)

    def bounds_of(self, columns: Sequence[str]) -> np.ndarray:
        """Return `bounds` for a learner that restarts at these columns only."""
        present = [column for column in columns if column in self]
        if not present:
            self._check_order(np.zeros(1, int))
            return np.array([0, len(self)])
        codes = np.column_stack([self.codes(column) for column in present])
        starts = np.flatnonzero(np.r_[True, (codes[1:] != codes[:-1]).any(axis=1)])
        if len(set(map(tuple, codes[starts].tolist()))) < starts.size:
            row = starts[np.argmax(pd.DataFrame(codes[starts]).duplicated())]
            label = ", ".join(f"{column} {self.table[column].iloc[row]}" for column in present)
            raise TrialsError(
                f"row {self.table.index[row]} returns to {label} after other trials; "
                f"sort the rows, or give each {present[-1]} its own label; "
                "rename the column if it means something else"
            )
        self._check_order(starts)
        return np.append(starts, len(self))

    def _check_order(self, starts: np.ndarray) -> None:
        """Refuse an `onset` or `trial` that runs backwards within a sequence. Done once."""
        for column in self._clocks:
            values = self.table[column].to_numpy()
            if values.dtype.kind not in "fiu":
                numbers = pd.to_numeric(self.table[column], errors="coerce")
                values = numbers.to_numpy(float, na_value=np.nan)
            rises = values[1:] >= values[:-1]
            rises[starts[1:] - 1] = True
            if rises.all():
                continue
            values = values.astype(float)
            rows = np.flatnonzero(~np.isnan(values))
            steps = np.flatnonzero(np.diff(values[rows]) < 0)
            before, after = rows[steps], rows[steps + 1]
            # A label that the user set aside still explains why a count starts again.
            for label in self.table.columns if steps.size else ():
                if str(label).strip().casefold().removeprefix("input_") in RESTART_COLUMNS:
                    codes = pd.factorize(self.table[label])[0]
                    same = codes[before] == codes[after]
                    before, after = before[same], after[same]
            if after.size:
                self._refuse_falls(column, values, before, after)
        self._clocks = []

    def _refuse_falls(
        self, column: str, values: np.ndarray, before: np.ndarray, after: np.ndarray
    ) -> None:
        """Raise, unless the trial numbers only start again, as they do after practice."""
        labels = [self.codes(label) for label in RESTART_COLUMNS if label in self]
        sequences = pd.Series(values).groupby(labels or np.zeros(len(self)))
        lowest = sequences.transform("min").to_numpy()[after]
        repeats = (sequences.transform("nunique") < sequences.transform("count")).to_numpy()[after]
        starts_again = repeats & (values[after] - lowest <= (values[before] - lowest) / 4)
        labelling = (
            "if a new subject, session, run or block starts there, label it in such a column"
        )
        if str(column).strip().casefold() == "trial" and starts_again.all():
            message = f"column {column!r} starts again, but a learner carries on; {labelling}"
            warnings.warn(message, LeakyBayesWarning, stacklevel=2)
            return
        k = int(np.argmin(starts_again))
        raise TrialsError(
            f"column {column!r} runs backwards at row {self.table.index[after[k]]}, from "
            f"{values[before[k]]:g} to {values[after[k]]:g}: put the rows in time order (files "
            f"take sort_by={column!r}); {labelling}; if it means something else, rename it"
        )

    @functools.cached_property
    def onsets(self) -> np.ndarray:
        """When each outcome appears (ms): the `onset` column, or every 1,000 ms from a restart."""
        if "onset" in self:
            return self.numbers("onset")
        first_rows = np.repeat(self.bounds[:-1], np.diff(self.bounds))
        return (np.arange(len(self)) - first_rows) * DEFAULT_ONSET_SPACING

    def _column(self, column: str) -> pd.Series:
        if column not in self.table:
            present = ", ".join(map(str, self.table.columns))
            raise TrialsError(f"the trials need a column {column!r}; they have {present}")
        return self.table[column]

    def codes(self, column: str) -> np.ndarray:
        """Number a column's labels 0, 1, ... in order of first appearance."""
        if column not in self._codes:
            codes, labels = self._column(column).factorize()
            self.require(codes >= 0, column, "a label")
            if len(labels) > 1 and labels.dtype.kind == "O":
                self._refuse_slips(column, codes, labels.tolist())
            self._codes[column] = codes
        return self._codes[column]

    def _refuse_slips(self, column: str, codes: np.ndarray, labels: list[object]) -> None:
        """Refuse a rare label that is a common one but for letter case, spaces or a full stop."""
        keys = [unicodedata.normalize("NFKC", str(x)).strip(" .,;").casefold() for x in labels]
        if len(set(keys)) == len(keys):
            return
        counts = np.bincount(codes)
        commonest = {keys[k]: k for k in np.argsort(counts)}
        for k, key in enumerate(keys):
            if counts[commonest[key]] >= SLIP_RATIO * counts[k]:
                self.require(codes != k, column, f"the usual spelling {labels[commonest[key]]!r}")


TrialsLike: TypeAlias = pd.DataFrame | xr.Dataset | Trials


def person_column(table: pd.DataFrame) -> str | None:
    """Return a column such as `participant`, if there is one that tells several people apart."""
    for name in table.columns.tolist():
        key = str(name).casefold().replace("_", "").replace(" ", "")
        if key in PERSON_COLUMNS and table[name].nunique() > 1:
            return name
    return None


def _as_frame(table: TrialsLike) -> pd.DataFrame:
    if isinstance(table, Trials):
        return table.table
    if isinstance(table, pd.DataFrame):
        labels = [name for name in table.index.names if str(name).casefold() in RESTART_COLUMNS]
        in_index_only = [name for name in labels if name not in table]
        return table.reset_index(in_index_only) if in_index_only else table
    if not isinstance(table, xr.Dataset):
        raise TypeError(
            "trials should be a pandas DataFrame or an xarray Dataset, "
            f"not {type(table).__name__}; leakybayes.read_trials reads a file"
        )
    if "trial" not in table.dims and len(table.dims) != 1:
        raise TrialsError(f"the Dataset needs a dimension 'trial'; it has {list(table.dims)}")
    dim = "trial" if "trial" in table.dims else next(iter(table.dims))
    for name in ("outcome", "stimulus"):
        if name in table and table[name].dims != (dim,):
            raise TrialsError(f"{name!r} has dimensions {table[name].dims}; give one row a trial")
    columns = {name: data.values for name, data in table.variables.items() if data.dims == (dim,)}
    return pd.DataFrame(columns)
