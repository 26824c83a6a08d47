"""From files to one table, whose columns have their roles' names."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from leakybayes.errors import FileFormatError, TrialsError
from leakybayes.tasks.reading import formats
from leakybayes.tasks.reading.columns import LABEL_ROLES, NUMBER_ROLES, ROLES, ColumnMap, name_key
from leakybayes.tasks.reading.matlab import read_matlab
from leakybayes.tasks.reading.table import ALL_ROWS, Exclusion, Table, exclusion
from leakybayes.tasks.reading.text import read_text
from leakybayes.tasks.reading.values import as_labels, as_numbers, has_padded_codes

UNREAD_SUFFIXES = (".xls", ".ods", ".json", ".psydat", ".pkl", ".rds", ".sav", ".parquet", ".tar")
BINARY_SUFFIXES = (".nc", ".mat", *formats.WORKBOOK_SUFFIXES)
SUMMARY_WORDS = ("total", "totals", "sum", "mean", "average", "median", "sd")

#: Why each file cannot be used.
Failures = dict[str, FileFormatError | TrialsError]


def is_bids_events(path: Path) -> bool:
    """Say whether the BIDS standard fixes this file's columns and units."""
    name = formats.without_compression(path).name.lower()
    return name.startswith("sub-") and name.endswith("_events.tsv")


def read_files(
    files: Mapping[str, Path], layout: formats.Layout
) -> tuple[dict[str, Table], Failures]:
    """Return the table of each file that can be read, and the error of each that cannot."""
    tables: dict[str, Table] = {}
    failures: Failures = {}
    for name, path in files.items():
        try:
            sheet, columns = _read_sheet(path, layout), layout.columns
            if is_bids_events(path):
                columns = columns.for_bids_events(sheet.names)
            tables[name] = _as_table(name, sheet, columns)
        except (FileFormatError, TrialsError) as error:
            failures[name] = error
    return tables, failures


def lacking_roles(tables: Mapping[str, Table], spare: Collection[str]) -> Failures:
    """Find the files without a column that the others have, as a run aborted early leaves them."""
    failures: Failures = {}
    shown = ("outcome", "stimulus")
    for role in dict.fromkeys(role for role in (*shown, *ROLES) if role not in spare):
        left = [name for name in tables if name not in failures]
        having = [name for name in left if role in tables[name]]
        lacking = [name for name in left if role not in tables[name]]
        if not having or not lacking:
            continue
        has_no_trials = not any(column in tables[name] for name in lacking for column in shown)
        if len(having) < len(lacking) and not (role in shown and has_no_trials):
            raise TrialsError(f"{having[0]} has a column for {role}, but {lacking[0]} has none")
        for name in lacking:
            failures[name] = TrialsError(
                f"{having[0]} has a column for {role}, but {name} has none"
            )
    return failures


def refuse(failures: Failures, total: int) -> None:
    """Raise one error that lists every file that cannot be used."""
    first = next(iter(failures.values()))
    if total == 1:
        raise type(first)(f"{next(iter(failures))}: {first}") from first.__cause__
    by_reason: dict[str, list[str]] = {}
    for name, error in failures.items():
        by_reason.setdefault(str(error).replace(f"but {name} has", "but this has"), []).append(name)
    lines = [f"  {', '.join(names)}: {reason}" for reason, names in by_reason.items()]
    if len(failures) < total:
        lines.append("To go on without them, give skip_bad_files=True (--skip-bad-files).")
    raise type(first)("\n".join([f"{len(failures)} of {total} files cannot be used:", *lines]))


def join(tables: Sequence[Table], failures: Failures) -> Table:
    """Put files' tables end to end, and note the files that are left out."""
    cells = [table.cells for table in tables]
    left_out = [
        Exclusion(file=name, reason=str(error), count=0, rows=ALL_ROWS)
        for name, error in failures.items()
    ]
    return Table(
        pd.concat(cells) if len(cells) > 1 else cells[0],
        {column: heading for table in tables for column, heading in table.headings.items()},
        left_out + [part for table in tables for part in table.excluded],
        {role: message for table in tables for role, message in table.twins.items()},
        has_units=all(table.has_units for table in tables),
    )


def _read_sheet(path: Path, layout: formats.Layout) -> formats.Sheet:
    unpacked = formats.without_compression(path)
    suffix = unpacked.suffix.lower()
    if suffix in UNREAD_SUFFIXES:
        raise FileFormatError(f"{suffix} files are not read: save the trials as CSV or xlsx")
    if suffix in BINARY_SUFFIXES and unpacked != path:
        raise FileFormatError("only text is read compressed: unpack the file")
    if suffix == ".nc":
        return formats.read_netcdf(path)
    if suffix == ".mat":
        return read_matlab(path, layout)
    if suffix in formats.WORKBOOK_SUFFIXES:
        return formats.read_workbook(path, layout)
    try:
        return read_text(path, layout)
    except UnicodeError as error:
        raise FileFormatError(
            f"this is not {layout.encoding.removesuffix('-sig')} text: save it as CSV UTF-8, or "
            "give its encoding, such as cp1252 or utf-16"
        ) from error
    except pd.errors.ParserError as error:
        raise FileFormatError(f"a quotation mark is not closed ({error})") from error


def _as_table(file: str, sheet: formats.Sheet, columns: ColumnMap) -> Table:
    positions, twins = columns.assign(sheet.names)
    cells = pd.DataFrame(
        {name: _typed(name, sheet.cells[k], sheet.decimal) for name, k in positions.items()},
        copy=False,
    )
    levels: Any = [[file], cells.index]
    codes: Any = [np.zeros(len(cells), np.int8), np.arange(len(cells))]
    cells.index = pd.MultiIndex(levels, codes, names=["file", "row"], verify_integrity=False)
    headings = {name: sheet.names[k] for name, k in positions.items()}
    table = Table(cells, headings, has_units=sheet.is_result)
    for role, second in twins.items():
        if not sheet.cells[positions[role]].equals(sheet.cells[second]):
            table.twins[role] = (
                f"{file}: columns {positions[role] + 1} and {second + 1} are both named "
                f"{sheet.names[second]!r}: rename one, or map {role} to one's exact spelling"
            )
    for reason, skipped in sheet.skipped.items():
        if skipped:
            table.excluded.append(exclusion(file, np.array(skipped), reason))
    table.exclude(table.cells.isna().all(axis=1).to_numpy(), "empty")
    table.exclude(_repeats_header(table), "repeats the header")
    table.exclude(_summaries(table), "a summary")
    if table.cells.empty:
        raise FileFormatError("there are no rows under the header")
    return table


def _typed(name: str, cells: pd.Series, decimal: str) -> pd.Series:
    if name in NUMBER_ROLES or (name not in LABEL_ROLES and cells.dtype.kind != "O"):
        return as_numbers(cells, decimal)
    if name in LABEL_ROLES or has_padded_codes(cells.head(formats.SAMPLE_ROWS).tolist()):
        return as_labels(cells)
    codes, distinct = pd.factorize(cells)
    if as_numbers(pd.Series(distinct), decimal).dtype.kind != "O":
        return as_numbers(cells, decimal)
    return as_labels(pd.Series(pd.Categorical.from_codes(codes, distinct), cells.index))


def _summaries(table: Table) -> np.ndarray:
    """Find the rows under the trials that begin with a word such as Total, as no trial does."""
    words = table.cells.iloc[:, 0]
    if words.empty or str(words.iloc[-1]).rstrip(":").casefold() not in SUMMARY_WORDS:
        return np.zeros(len(words), bool)
    codes, distinct = pd.factorize(words)
    is_word = [str(cell).rstrip(":").casefold() in SUMMARY_WORDS for cell in distinct]
    once = np.bincount(codes[codes >= 0], minlength=len(distinct)) == 1
    return np.logical_and.accumulate(np.append(once & np.array(is_word, bool), False)[codes][::-1])[
        ::-1
    ]


def _repeats_header(table: Table) -> np.ndarray:
    """Find the further headers of files that were joined end to end."""
    named = {column: heading for column, heading in table.headings.items() if heading}
    repeats = np.full(len(table.cells), all(table.cells[name].dtype.kind == "O" for name in named))
    for column, heading in named.items():
        if repeats.any():
            spellings = [cell for cell in table.cells[column][repeats].unique() if pd.notna(cell)]
            same = [cell for cell in spellings if name_key(cell) == name_key(heading)]
            repeats &= table.cells[column].isin(same).to_numpy()
    return repeats
