"""CSV, TSV and their kin, plain or compressed."""

import bz2
import codecs
import csv
import gzip
import io
import itertools
import lzma
import warnings
import zipfile
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from leakybayes.errors import FileFormatError
from leakybayes.tasks.reading.columns import LABEL_ROLES
from leakybayes.tasks.reading.formats import (
    HEADER_ROWS,
    SAMPLE_ROWS,
    Layout,
    Sheet,
    find_decimal,
    find_header,
    header_row,
    trimmed,
)
from leakybayes.tasks.reading.values import has_padded_codes

SEPARATORS = (",", ";", "\t", "|", " ")
MAX_TEXT_BYTES = 2_000_000_000  # Unpacked.

_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_BLANKS = ["", "NA", "NaN", "null"]


def read_text(path: Path, layout: Layout) -> Sheet:
    """Read a file whose separator, header and decimal mark its first rows show."""
    content = _unpacked(path)
    csv.field_size_limit(MAX_TEXT_BYTES)  # jsPsych puts whole pages and recordings in one cell.
    file = io.TextIOWrapper(io.BytesIO(content), layout.encoding, newline="")
    head = list(itertools.islice(file, SAMPLE_ROWS))
    if "\0" in "".join(head):
        raise UnicodeError("it holds zero bytes")
    separator = _separator(head, layout)
    sample = list(_records(head, separator))
    names, first = find_header(sample, layout)
    body = sample[first:]
    decimal = find_decimal(names, body, layout, "," if separator == ";" else ".")

    file.seek(0)
    is_utf8 = codecs.lookup(layout.encoding).name.startswith("utf-8")
    lines, skipped = _scan(file, separator, first, len(names), content if is_utf8 else None)
    left_out = sorted(itertools.chain(range(first), *skipped.values()))
    if len(left_out) == len(lines):
        raise FileFormatError("there are no rows under the header")
    skipped = {"above the header": list(range(first - 1))} | skipped

    samples = itertools.islice(itertools.zip_longest(*body, fillvalue=""), len(names))
    words = {k for k, cells in enumerate(samples) if has_padded_codes(cells)}
    words |= {k for k, name in enumerate(names) if layout.columns.plays(name, LABEL_ROLES)}
    blanks: dict[Any, list[str]] = {k: _BLANKS for k in range(len(names)) if k not in words}
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        cells = pd.read_csv(
            io.BytesIO(content),
            encoding="utf-8" if is_utf8 else layout.encoding,
            sep=separator,
            skipinitialspace=True,
            header=None,
            skiprows=left_out,
            skip_blank_lines=False,
            usecols=range(len(names)),
            dtype=dict.fromkeys(words, object),
            keep_default_na=False,
            na_values=blanks,
            decimal=decimal,
        )
    cells.index = pd.Index(np.delete(lines, left_out))
    return Sheet(names, cells, decimal, {why: lines[at].tolist() for why, at in skipped.items()})


def _unpacked(path: Path) -> bytes:
    suffix = path.suffix.lower()
    too_large = FileFormatError(f"the text is over {MAX_TEXT_BYTES:,} bytes: split it")
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise too_large
    if suffix not in (*_OPENERS, ".zip"):
        return path.read_bytes()
    content = io.BytesIO()
    try:
        with _only_member(path) if suffix == ".zip" else _OPENERS[suffix](path) as file:
            while chunk := file.read(2**24):
                if content.tell() + content.write(chunk) > MAX_TEXT_BYTES:
                    raise too_large
    except (
        OSError,
        EOFError,
        RuntimeError,
        lzma.LZMAError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise FileFormatError(f"this is not a readable {suffix} file ({error})") from error
    return content.getvalue()


def _only_member(path: Path) -> Any:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/")]
        names = [name for name in names if not Path(name).name.startswith(".")]
        if len(names) != 1:
            raise FileFormatError(f"the archive holds {len(names)} files: unpack it")
        return archive.open(names[0])


def _records(lines: Iterable[str], separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _separator(head: Sequence[str], layout: Layout) -> str:
    text, scores = "".join(head), {}
    marks = [mark for mark in SEPARATORS if mark in text]
    for separator in marks if set(marks) - {" "} else [",", *marks]:
        rows = list(itertools.islice(_records(head, separator), HEADER_ROWS))
        if layout.header is None:
            header = rows[header_row(rows, layout.columns)]
            scores[separator] = (layout.columns.header_score(header)[0], len(trimmed(header)))
        else:
            fitting = sum(len(trimmed(row)) == len(layout.header) for row in rows)
            scores[separator] = (fitting > 0, fitting or max(map(len, rows), default=0))
    # Spaces also part the words of a title or name, so they count only if nothing else does.
    spaces = scores.pop(" ", (False, 0))
    best = max(scores, key=scores.__getitem__)
    is_one_cell = layout.header is not None and scores[best][1] == 1
    return " " if (spaces[0] or is_one_cell) and not scores[best][0] else best


def _scan(
    file: Iterable[str], separator: str, first: int, width: int, content: bytes | None
) -> tuple[np.ndarray, dict[str, list[int]]]:
    """Return the line on which each record starts, and the records to skip, by reason.

    pandas reports no line numbers, and pads a short row whose cells may have slipped.
    """
    reader = _records(file, separator)
    ends = [0, *(reader.line_num for _ in itertools.islice(reader, first))]
    if content and (count := _count_plain_rows(content, separator, ends[-1], width)):
        return np.r_[np.array(ends[:-1], int), ends[-1] + np.arange(count)] + 1, {}
    skipped: dict[str, list[int]] = {}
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


def _count_plain_rows(content: bytes, separator: str, lines_above: int, width: int) -> int:
    """Count the lines below the header if each is one row of `width` cells; otherwise return 0."""
    if separator == " " or width == 1:
        return 0
    if b"\r" in content and content.count(b"\r") != content.count(b"\r\n"):
        return 0
    others = bytes(set(range(256)) - set(f'{separator}"\n'.encode()))
    # Only the punctuation is left, and a quoted cell that holds none of it leaves "".
    marks = content.translate(None, others) + (b"" if content.endswith(b"\n") else b"\n")
    marks = marks.split(b"\n", lines_above)[-1].replace(b'""', b"")
    row = f"{separator * (width - 1)}\n".encode()
    count = len(marks) // width
    return count if marks == row * count else 0
