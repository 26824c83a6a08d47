"""The cells of one file, in each format, with the row numbers that its owner sees."""

import csv
import itertools
import warnings
import zipfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from leakybayes.errors import FileFormatError, LeakyBayesError
from leakybayes.files import load
from leakybayes.parameters import unknown_name
from leakybayes.tasks.reading.columns import LABEL_ROLES, NUMBER_ROLES, ColumnMap
from leakybayes.tasks.reading.values import decimal_mark, is_padded, label
from leakybayes.trials import Trials

SEPARATORS = (",", ";", "\t", "|", " ")
HEADER_ROWS = 100  # The header lies within these first rows.
SAMPLE_ROWS = 1000  # These first rows decide the decimal mark.
MAX_TEXT_BYTES = 2_000_000_000
MAX_WORKBOOK_BYTES = 1_000_000_000  # Unpacked.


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


def read_text(path: Path, columns: ColumnMap, encoding: str, decimal: str | None) -> Sheet:
    """Read CSV, TSV and their kin."""
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise FileFormatError(f"the file is over {MAX_TEXT_BYTES:,} bytes: split it")
    csv.field_size_limit(MAX_TEXT_BYTES)  # jsPsych puts whole pages and recordings in one cell.
    with path.open(encoding=encoding, newline="") as file:
        head = list(itertools.islice(file, SAMPLE_ROWS))
        if "\0" in "".join(head):
            raise UnicodeError("it holds zero bytes")
        samples = {
            separator: list(csv.reader(head, delimiter=separator, skipinitialspace=True))
            for separator in SEPARATORS
        }
        separator = _separator(samples, columns)
        header = _header(samples[separator], columns)
        names, body = _names(samples[separator][header]), samples[separator][header + 1 :]
        decimal = decimal or _decimal(names, body, columns, "," if separator == ";" else ".")

        file.seek(0)
        lines, skipped = _scan(file, separator, header, len(names))
        left_out = sorted(itertools.chain([header], *skipped.values()))
        if len(left_out) == len(lines):
            raise FileFormatError("there are no rows under the header")

        file.seek(0)
        text_columns = {k for row in body for k, cell in enumerate(row) if is_padded(cell)} | {
            k for k, name in enumerate(names) if set(columns.roles_of(name)) & set(LABEL_ROLES)
        }
        blanks: dict[Any, list[str]] = {
            k: [""] if k in text_columns else ["", "NA", "NaN", "null"] for k in range(len(names))
        }
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            cells = pd.read_csv(
                file,
                sep=separator,
                skipinitialspace=True,
                header=None,
                skiprows=left_out,
                skip_blank_lines=False,
                usecols=range(len(names)),
                dtype=dict.fromkeys(text_columns, object),
                keep_default_na=False,
                na_values=blanks,
                decimal=decimal,
            )
    cells.index = pd.Index(np.delete(lines, left_out))
    return Sheet(names, cells, decimal, {why: lines[at].tolist() for why, at in skipped.items()})


def read_workbook(path: Path, columns: ColumnMap, sheet: str | None, decimal: str | None) -> Sheet:
    """Read one sheet of an Excel workbook."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_WORKBOOK_BYTES:
                raise FileFormatError(f"it unpacks to over {MAX_WORKBOOK_BYTES:,} bytes: use CSV")
        with pd.ExcelFile(path, engine="openpyxl") as book:
            cells = _read_sheet(book, sheet or _only_sheet(book, columns))
    except LeakyBayesError:
        raise
    except (zipfile.BadZipFile, KeyError, SyntaxError, ValueError) as error:
        raise FileFormatError(f"this is not a readable xlsx workbook ({error})") from error
    head = cells.head(SAMPLE_ROWS).to_numpy().tolist()
    header = _header([list(map(label, row)) for row in head[:HEADER_ROWS]], columns)
    names = list(map(label, head[header]))
    text = [[cell if isinstance(cell, str) else "" for cell in row] for row in head[header + 1 :]]
    cells.index += 1
    return Sheet(
        names,
        cells.iloc[header + 1 :],
        decimal or _decimal(names, text, columns, "."),
        {"above the header": list(range(1, header + 1))},
    )


def read_netcdf(path: Path) -> Sheet:
    """Read the variables that lie along `trial`. Rows count from 0, as `isel` does."""
    dataset = load(path)
    kind = dataset.attrs.get("kind") if "format_version" in dataset.attrs else None
    if kind not in (None, "simulate"):
        raise FileFormatError(f"this is a result of {kind}, which holds no trials")
    cells = Trials(dataset).table.sort_index()
    names = list(map(str, cells.columns))
    return Sheet(names, cells.set_axis(range(len(names)), axis=1), is_result=kind is not None)


def _separator(samples: dict[str, list[list[str]]], columns: ColumnMap) -> str:
    scores = {}
    for separator, rows in samples.items():
        header = rows[_header(rows, columns)]
        scores[separator] = (columns.header_score(header)[0], len(_names(header)))
    # Spaces also part the words of a title or name, so they count only if nothing else does.
    if not scores[" "][0] or any(scores[separator][0] for separator in SEPARATORS[:-1]):
        del scores[" "]
    return max(scores, key=scores.__getitem__)


def _header(rows: Sequence[Sequence[str]], columns: ColumnMap) -> int:
    if not any(cell.strip() for row in rows for cell in row):
        raise FileFormatError("the file is empty")
    return max(range(min(len(rows), HEADER_ROWS)), key=lambda k: columns.header_score(rows[k]))


def _names(header: Sequence[str]) -> list[str]:
    """Return the header's names without those that only trailing separators make."""
    names = list(map(label, header))
    while names and not names[-1]:
        names.pop()
    return names


def _decimal(names: list[str], rows: list[list[str]], columns: ColumnMap, usual: str) -> str:
    numeric = [k for k, name in enumerate(names) if set(columns.roles_of(name)) & set(NUMBER_ROLES)]
    judges = numeric or range(len(names))
    return decimal_mark((row[k] for row in rows for k in judges if k < len(row)), usual)


def _scan(
    file: Iterable[str], separator: str, header: int, width: int
) -> tuple[np.ndarray, dict[str, list[int]]]:
    """Return the line on which each record starts, and the records to skip, by reason.

    pandas reports no line numbers, and pads a short row whose cells may have slipped.
    """
    reader = csv.reader(file, delimiter=separator, skipinitialspace=True)
    skipped: dict[str, list[int]] = {"above the header": list(range(header))}
    ends = [0, *(reader.line_num for _ in itertools.islice(reader, header + 1))]
    for cells in reader:
        if len(cells) != width and (len(cells) < width or "".join(cells[width:]).strip()):
            text = "".join(cells).strip()
            if text and not text.startswith("#"):
                raise FileFormatError(
                    f"row {ends[-1] + 1} should have {width} cells, but has {len(cells)}: "
                    "look for a note among the trials, a lost cell, or a separator inside a cell"
                )
            skipped.setdefault("comment" if text else "empty", []).append(len(ends) - 1)
        ends.append(reader.line_num)
    return np.array(ends[:-1]) + 1, skipped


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
