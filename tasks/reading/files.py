"""From paths to one table, whose columns have their roles' names."""

import glob
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from leakybayes.errors import FileFormatError, ParameterError, TrialsError
from leakybayes.tasks.reading import formats
from leakybayes.tasks.reading.columns import LABEL_ROLES, NUMBER_ROLES, ROLES, ColumnMap, name_key
from leakybayes.tasks.reading.table import Table, exclusion
from leakybayes.tasks.reading.values import as_labels, as_numbers, is_padded

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
FOLDER_SUFFIXES = (".csv", ".tsv", ".nc", *WORKBOOK_SUFFIXES)
UNREAD_SUFFIXES = (".xls", ".ods", ".mat", ".json", ".psydat", ".pkl", ".rds", ".sav", ".parquet")
SUMMARY_WORDS = ("total", "totals", "sum", "mean", "average", "median", "sd")


def find_files(paths: Paths) -> dict[str, Path]:
    """Expand folders and patterns. Each file is named by its path below their common folder."""
    if not isinstance(paths, os.PathLike | Iterable) or hasattr(paths, "read"):
        raise TypeError(f"paths should name files, not be a {type(paths).__name__}")
    found: list[Path] = []
    for given in [paths] if isinstance(paths, str | os.PathLike) else paths:
        path = Path(given).expanduser()
        if path.is_dir():
            matches = [file for file in path.iterdir() if file.suffix.lower() in FOLDER_SUFFIXES]
            matches = [file for file in matches if not file.name.startswith((".", "~$"))]
        else:
            matches = [path] if path.exists() else list(map(Path, glob.glob(str(path))))  # noqa: PTH207
        if not matches:
            raise FileNotFoundError(f"there is no file of trials at {given}")
        found += sorted(Path(os.path.normpath(match.absolute())) for match in matches)
    if not found:
        raise ParameterError("paths names no file")
    if (twice := pd.Index(found).duplicated()).any():
        raise ParameterError(f"{found[twice.argmax()]} is given twice")
    folder = os.path.commonpath([path.parent for path in found])
    return {path.relative_to(folder).as_posix(): path for path in found}


def read_file(
    name: str, path: Path, columns: ColumnMap, encoding: str, decimal: str | None, sheet: str | None
) -> tuple[Table, bool]:
    """Return one file's table, and whether leakybayes saved it with its units."""
    suffix = path.suffix.lower()
    try:
        if suffix in UNREAD_SUFFIXES:
            raise FileFormatError(f"{suffix} files are not read: save the trials as CSV or xlsx")
        if suffix == ".nc":
            read = formats.read_netcdf(path)
        elif suffix in WORKBOOK_SUFFIXES:
            read = formats.read_workbook(path, columns, sheet, decimal)
        else:
            read = formats.read_text(path, columns, encoding, decimal)
        return _as_table(name, read, columns), read.is_result
    except UnicodeError as error:
        raise FileFormatError(
            f"{name} is not {encoding.removesuffix('-sig')} text: save it as CSV UTF-8, or give "
            "its encoding, such as cp1252 or utf-16"
        ) from error
    except pd.errors.ParserError as error:
        raise FileFormatError(f"{name}: a quotation mark is not closed ({error})") from error
    except (FileFormatError, TrialsError) as error:
        raise type(error)(f"{name}: {error}") from error.__cause__


def join(tables: Sequence[Table]) -> Table:
    """Put several files' tables end to end. All must have the same roles."""
    if len(tables) == 1:
        return tables[0]
    for role in ROLES:
        files = {role in table: table.cells.index[0][0] for table in reversed(tables)}
        if len(files) > 1:
            raise TrialsError(f"{files[True]} has a column for {role}, but {files[False]} has none")
    return Table(
        pd.concat([table.cells for table in tables]),
        {column: heading for table in tables for column, heading in table.headings.items()},
        [part for table in tables for part in table.excluded],
    )


def _as_table(file: str, sheet: formats.Sheet, columns: ColumnMap) -> Table:
    positions = columns.assign(sheet.names)
    cells = pd.DataFrame(
        {name: _typed(name, sheet.cells[k], sheet.decimal) for name, k in positions.items()}
    )
    cells = pd.concat({file: cells}, names=["file", "row"])
    table = Table(cells, {name: sheet.names[k] for name, k in positions.items()})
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
    if name in LABEL_ROLES or any(map(is_padded, cells.head(formats.SAMPLE_ROWS))):
        return as_labels(cells)
    numbers = as_numbers(cells, decimal)
    return as_labels(cells) if numbers.dtype.kind == "O" else numbers


def _summaries(table: Table) -> np.ndarray:
    """Find the rows under the trials that begin with a word such as Total, as no trial does."""
    words = table.cells.iloc[:, 0]
    if words.dtype.kind != "O":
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
