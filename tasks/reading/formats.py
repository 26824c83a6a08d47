"""The cells of one file, with the row numbers that its owner sees; workbooks and netCDF."""

import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import TypeVar

import pandas as pd

from leakybayes.errors import FileFormatError, LeakyBayesError
from leakybayes.files import load
from leakybayes.parameters import unknown_name
from leakybayes.tasks.reading.columns import NUMBER_ROLES, ColumnMap
from leakybayes.tasks.reading.values import decimal_mark, is_number, label
from leakybayes.trials import Trials

HEADER_ROWS = 100  # The header lies within these first rows.
SAMPLE_ROWS = 1000  # These first rows decide the decimal mark.
MAX_WORKBOOK_BYTES = 1_000_000_000  # Unpacked.
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zip")

AnyPath = TypeVar("AnyPath", bound=PurePath)


@dataclass(frozen=True)
class Layout:
    """What the user says of how the files were saved, in the words of `read_trials`."""

    columns: ColumnMap
    header: Sequence[str] | None
    decimal: str | None
    encoding: str
    sheet: str | None


@dataclass
class Sheet:
    """A file's cells under its header. Columns are numbered; the index holds row numbers."""

    names: list[str]
    cells: pd.DataFrame
    decimal: str = "."
    #: Row numbers that hold no trial, by reason.
    skipped: dict[str, list[int]] = field(default_factory=dict)
    #: True for a result of leakybayes, whose units are known.
    is_result: bool = False


def without_compression(path: AnyPath) -> AnyPath:
    """Return the name that a file would have unpacked."""
    return path.with_suffix("") if path.suffix.lower() in COMPRESSED_SUFFIXES else path


def read_workbook(path: Path, layout: Layout) -> Sheet:
    """Read one sheet of an Excel workbook."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_WORKBOOK_BYTES:
                raise FileFormatError(f"it unpacks to over {MAX_WORKBOOK_BYTES:,} bytes: use CSV")
        with pd.ExcelFile(path, engine="openpyxl") as book:
            cells = _read_sheet(book, layout.sheet or _only_sheet(book, layout.columns))
    except LeakyBayesError:
        raise
    except (zipfile.BadZipFile, KeyError, SyntaxError, ValueError) as error:
        raise FileFormatError(f"this is not a readable xlsx workbook ({error})") from error
    return grid_sheet(cells, layout)


def grid_sheet(cells: pd.DataFrame, layout: Layout) -> Sheet:
    """Find the header in a grid of numbers and text, whose rows count from 1."""
    head = cells.head(SAMPLE_ROWS).to_numpy().tolist()
    names, first = find_header([list(map(label, row)) for row in head[:HEADER_ROWS]], layout)
    names += [""] * (cells.shape[1] - len(names)) if layout.header is None else []
    if len(names) != cells.shape[1]:
        raise FileFormatError(f"header names {len(names)} columns, but there are {cells.shape[1]}")
    text = [[cell if isinstance(cell, str) else "" for cell in row] for row in head[first:]]
    cells.index += 1
    decimal = find_decimal(names, text, layout, ".")
    return Sheet(names, cells.iloc[first:], decimal, {"above the header": list(range(1, first))})


def read_netcdf(path: Path) -> Sheet:
    """Read the variables that lie along `trial`. Rows count from 0, as `isel` does."""
    dataset = load(path)
    kind = dataset.attrs.get("kind") if "format_version" in dataset.attrs else None
    if kind not in (None, "simulate"):
        raise FileFormatError(f"this is a result of {kind}, which holds no trials")
    cells = Trials(dataset).table.sort_index()
    names = list(map(str, cells.columns))
    return Sheet(names, cells.set_axis(range(len(names)), axis=1), is_result=kind is not None)


def find_header(rows: Sequence[Sequence[str]], layout: Layout) -> tuple[list[str], int]:
    """Return the columns' names, and the position of the first row below them."""
    position = header_row(rows, layout.columns)
    if layout.header is not None:
        return list(layout.header), 0
    names = trimmed(rows[position])
    if not layout.columns.header_score(names)[2]:
        others = [trimmed(row) for row in rows[:HEADER_ROWS]]
        recurs = any(
            sum(row[k : k + 1] == [name] for row in others) > 2
            for k, name in enumerate(names)
            if name
        )
        if recurs or any(map(is_number, names[0].split() if len(names) == 1 else names)):
            raise FileFormatError(
                "there is no header, since no row names the columns: name them in order as "
                "header, such as trial,outcome,reaction_time"
            )
    return names, position + 1


def header_row(rows: Sequence[Sequence[str]], columns: ColumnMap) -> int:
    """Return the position of the row that is most like a header."""
    if not any(cell.strip() for row in rows for cell in row):
        raise FileFormatError("the file is empty")
    everywhere = range(min(len(rows), HEADER_ROWS))
    named = [k for k in everywhere if columns.names_a_role(rows[k])]
    likely = [k for k in named if columns.header_score(rows[k])[0]]
    return max(likely or everywhere, key=lambda k: columns.header_score(rows[k]))


def trimmed(row: Sequence[str]) -> list[str]:
    """Return a row's cells without those that only trailing separators make."""
    cells = list(map(label, row))
    while cells and not cells[-1]:
        cells.pop()
    return cells


def find_decimal(names: list[str], rows: list[list[str]], layout: Layout, usual: str) -> str:
    """Return the decimal mark that the user gave, or that the columns of numbers show."""
    numeric = [k for k, name in enumerate(names) if layout.columns.plays(name, NUMBER_ROLES)]
    cells = (row[k] for row in rows for k in numeric or range(len(names)) if k < len(row))
    return layout.decimal or decimal_mark(cells, usual)


def _read_sheet(book: pd.ExcelFile, sheet: str, rows: int | None = None) -> pd.DataFrame:
    if sheet not in book.sheet_names:
        raise FileFormatError(unknown_name("sheet", sheet, map(str, book.sheet_names)))
    return pd.read_excel(book, sheet, header=None, nrows=rows, dtype=object, na_filter=False)


def _only_sheet(book: pd.ExcelFile, columns: ColumnMap) -> str:
    """Return the one sheet whose header names a role."""
    names = list(map(str, book.sheet_names))
    heads = {name: _read_sheet(book, name, HEADER_ROWS).map(label).to_numpy() for name in names}
    tables = [name for name in names if any(columns.header_score(row)[0] for row in heads[name])]
    tables = tables or [name for name in names if heads[name].size] or names[:1]
    if len(tables) > 1:
        raise FileFormatError(f"there are several sheets ({', '.join(tables)}): name one as sheet")
    return tables[0]
