"""The trials in a MATLAB file: a table, a struct array, a matrix, or vectors of one length."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from leakybayes.errors import FileFormatError
from leakybayes.parameters import unknown_name
from leakybayes.tasks.matlab import load_matlab
from leakybayes.tasks.reading.columns import CATEGORY_ROLES
from leakybayes.tasks.reading.formats import Layout, Sheet, grid_sheet
from leakybayes.trials import RESTART_COLUMNS

MAX_MATLAB_BYTES = 2_000_000_000
MAX_DEPTH = 4  # Of structs within structs.
LOOSE_VECTORS = "workspace"


def read_matlab(path: Path, layout: Layout) -> Sheet:
    """Read the one variable that holds trials, or the one named as `sheet`. Rows count from 1."""
    if path.stat().st_size > MAX_MATLAB_BYTES:
        raise FileFormatError(f"the file is over {MAX_MATLAB_BYTES:,} bytes: save the trials alone")
    found = dict(_tables(LOOSE_VECTORS, load_matlab(path), MAX_DEPTH))
    if layout.sheet is not None and layout.sheet not in found:
        raise FileFormatError(unknown_name("variable", layout.sheet, found))
    table = found[layout.sheet or _only_table(found, layout)]
    return (
        grid_sheet(_grid(table), layout) if isinstance(table, np.ndarray) else _sheet(table, layout)
    )


def _tables(name: str, value: Any, depth: int) -> Iterator[tuple[str, dict[str, Any] | np.ndarray]]:
    """Yield all that could be trials, by name: variables by their names, or a grid of cells."""
    if isinstance(value, pd.DataFrame):
        table = value.reset_index() if value.index.name else value  # A timetable's row times.
        yield name, {str(column): cells.to_numpy() for column, cells in table.items()}
    elif isinstance(value, np.ndarray) and value.dtype.names and value.size == 1:
        yield from _tables(name, {field: value[field].item() for field in value.dtype.names}, depth)
    elif isinstance(value, np.ndarray) and value.dtype.names and value.size:
        yield name, {field: value[field] for field in value.dtype.names}
    elif isinstance(value, np.ndarray) and value.ndim == 2 and min(value.shape) > 1:
        yield name, value
    elif isinstance(value, dict) and depth:
        yield name, value
        prefix = "" if depth == MAX_DEPTH else f"{name}."
        for field, inner in value.items():
            yield from _tables(f"{prefix}{field}", inner, depth - 1)


def _only_table(found: Mapping[str, dict[str, Any] | np.ndarray], layout: Layout) -> str:
    def holds_trials(table: dict[str, Any] | np.ndarray) -> bool:
        if isinstance(table, dict):
            return layout.header is None and any(
                layout.columns.roles_of(name) and _values(name, value, layout).size > 1
                for name, value in table.items()
            )
        if layout.header is not None:
            return table.shape[1] == len(layout.header)
        return any(layout.columns.roles_of(str(_cell(cell))) for cell in table[0])

    tables = [name for name, table in found.items() if holds_trials(table)]
    if len(tables) > 1:
        raise FileFormatError(f"there are several tables ({', '.join(tables)}): name one as sheet")
    if not tables:
        contents = "; ".join(
            f"{name} has {', '.join(table)}"
            if isinstance(table, dict)
            else f"{name} is {len(table)}×{table.shape[1]}"
            for name, table in found.items()
        )
        raise FileFormatError(
            f"no table or vector has a role's name ({contents:.300}): map their names as columns, "
            "or name a matrix's columns as header"
        )
    return tables[0]


def _sheet(variables: Mapping[str, Any], layout: Layout) -> Sheet:
    """Put the vectors as long as the roles' side by side. A lone subject fills a column."""
    vectors: dict[str, np.ndarray] = {}
    lengths: dict[str, int] = {}
    for name, value in variables.items():
        values, roles = _values(name, value, layout), layout.columns.roles_of(name)
        cells = values.ravel()
        if cells.dtype.kind in "OUT":
            cells = np.fromiter(map(_cell, cells), object)
        nested = cells.dtype.kind == "O" and any(isinstance(cell, np.ndarray) for cell in cells)
        if nested or cells.size != max(values.shape, default=1):
            if roles and cells.size:
                raise FileFormatError(f"{name!r} holds several values a row: save one row a trial")
        elif cells.size == 1 and set(roles) & set(RESTART_COLUMNS):
            vectors[name] = cells
        elif cells.size > 1:
            vectors[name] = cells
            lengths |= {name: cells.size} if roles else {}
    if len(set(lengths.values())) != 1:
        sizes = ", ".join(f"{name} has {size:,}" for name, size in lengths.items())
        raise FileFormatError(
            f"the vectors should have one length, but {sizes or 'none has a role'}"
        )
    length = max(lengths.values())
    kept = {name: cells for name, cells in vectors.items() if cells.size in (1, length)}
    columns = {k: np.resize(cells, length) for k, cells in enumerate(kept.values())}
    table = pd.DataFrame(columns, index=pd.RangeIndex(1, length + 1))
    # MATLAB stores whole numbers in as few bits as they need.
    small = [k for k, cells in columns.items() if cells.dtype.kind in "iu"]
    return Sheet(list(kept), table.astype(dict.fromkeys(small, np.int64)), layout.decimal or ".")


def _grid(matrix: np.ndarray) -> pd.DataFrame:
    cells = pd.DataFrame(matrix)
    return cells.map(_cell).astype(object) if matrix.dtype.kind == "O" else cells


def _values(name: str, value: Any, layout: Layout) -> np.ndarray:
    """Return a variable as an array; an empty one if it holds neither numbers nor text."""
    values = np.asarray(value) if isinstance(value, np.ndarray | pd.Categorical) else np.empty(0)
    if values.dtype.kind == "U" and values.size == 1 and layout.columns.plays(name, CATEGORY_ROLES):
        return np.array(list(str(values.item())))  # One letter a trial, as in 'LRRL'.
    return values if values.dtype.kind in "biufOUTmM" else np.empty(0)


def _cell(cell: Any) -> Any:
    """Unwrap a cell of one value. An empty one is missing."""
    while isinstance(cell, np.ndarray) and cell.size <= 1 and not cell.dtype.names:
        cell = cell.item() if cell.size else np.nan
    return cell
