"""`read_trials`: a lab's files as trials that every model takes."""

import codecs
import warnings
from collections.abc import Mapping, Sequence
from numbers import Real

import numpy as np
import pandas as pd

from leakybayes.errors import LeakyBayesWarning, ParameterError, TrialsError
from leakybayes.tasks.reading import labels, units
from leakybayes.tasks.reading.columns import ANSWER_ROLES, CATEGORY_ROLES, NUMBER_ROLES, ColumnMap
from leakybayes.tasks.reading.files import Paths, find_files, join, read_file
from leakybayes.tasks.reading.filters import Where, apply_conditions, as_texts, parse_where
from leakybayes.tasks.reading.table import Table
from leakybayes.tasks.reading.values import MISSING_MARKS, is_number, map_distinct, match_key
from leakybayes.trials import RESTART_COLUMNS


def read_trials(
    paths: Paths,
    *,
    columns: Mapping[str, str | None] | None = None,
    unit: units.Unit = None,
    where: Where | None = None,
    categories: labels.Categories = None,
    missing: object | Sequence[object] = (),
    decimal: str | None = None,
    encoding: str = "utf-8-sig",
    sheet: str | None = None,
) -> pd.DataFrame:
    """Read trials from CSV, TSV, xlsx or netCDF files.

    Parameters
    ----------
    paths
        A file, a folder, a pattern such as ``"data/*.csv"``, or a list of these. If several files
        have no `subject` column, each is one subject, named after the file.
    columns
        The file's name for each role: ``{"stimulus": "dur"}``. A column already named after a role
        needs no entry; ``{"block": None}`` says that it means something else.
    unit
        ``"ms"``, ``"s"`` or, for rotations, ``"deg"``; or one for each role, as in
        ``{"stimulus": "ms", "response": "s"}``. Times are returned in ms.
    where
        The rows to keep: ``"phase == test and trial > 10"``, or ``{"block": [1, 2]}``.
    categories
        The labels of categories 0, 1, ...: ``["left", "right"]``. Left out, text labels are taken
        in alphabetical order. ``{"outcome": [...], "choice": [...]}`` gives choices their own.
    missing
        Codes for a missed response, such as ``-999``, besides an empty cell, NA, null and None.
    decimal
        ``"."`` or ``","``. Needed only where a number such as 1,234 leaves it open.
    encoding
        Of text files.
    sheet
        Of workbooks that have several.

    Returns
    -------
    One row a trial, indexed by its row in the file. A missed response is NaN and its row stays.
    ``attrs["excluded"]`` lists every row left out, with the reason; ``attrs["categories"]`` holds
    the category labels.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "lab.csv")
    ...     _ = path.write_text("ID;dur;rep\\n007;0,6;0,65\\n007;0,9;\\n")
    ...     columns = {"subject": "ID", "stimulus": "dur", "response": "rep"}
    ...     read_trials(path, columns=columns, unit="s")
      subject  stimulus  response
    2     007     600.0     650.0
    3     007     900.0       NaN
    """
    column_map, conditions = ColumnMap(columns or {}), parse_where(where or ())
    unit_of, labels_of = units.units_by_role(unit), labels.categories_by_role(categories)
    _check_text_options(decimal, encoding)
    files = find_files(paths)
    read = [read_file(*file, column_map, encoding, decimal, sheet) for file in files.items()]
    table = join([table for table, _ in read])

    _blank_missing(table, as_texts(missing), labels_of)
    apply_conditions(table, conditions)
    numeric = [role for role in NUMBER_ROLES if _is_numeric(table, role, column_map)]
    _exclude_non_trials(table, numeric)
    units_known = all(is_result for _, is_result in read) and unit in (None, "ms", "deg")
    for role in numeric:
        _require_numbers(table, role)
        if role in units.ALLOWED_UNITS and not units_known:
            units.convert(table, role, unit_of.get(role))
    category_labels = labels.number_categories(table, labels_of)
    for role in RESTART_COLUMNS:
        if role in table:
            labels.settle_labels(table, role)
    if len(files) > 1:
        labels.label_by_file(table)

    trials = _tidy(table, several_files=len(files) > 1)
    trials.attrs = {"excluded": table.excluded, "categories": list(category_labels)}
    return trials


def _check_text_options(decimal: str | None, encoding: str) -> None:
    if decimal not in (None, ".", ","):
        raise ParameterError(f"decimal should be '.' or ',' (got {decimal!r})")
    try:
        codecs.lookup(encoding)
    except LookupError:
        raise ParameterError(f"unknown encoding {encoding!r}") from None


def _blank_missing(table: Table, codes: Sequence[str], labels_of: Mapping[str, Sequence]) -> None:
    for role in dict.fromkeys((*ANSWER_ROLES, *CATEGORY_ROLES)):
        if role in table and (codes or role in CATEGORY_ROLES):
            # "none" or "-" is a category if the user lists it as one.
            listed = set(map(match_key, labels_of.get(role, ())))
            marks = {*(MISSING_MARKS - listed), *map(match_key, codes)}
            cells = table.cells[role]
            keys = map_distinct(cells, match_key) if cells.dtype.kind == "O" else cells
            table.cells[role] = cells.mask(keys.isin(list(marks)))


def _is_numeric(table: Table, role: str, column_map: ColumnMap) -> bool:
    """Say whether a column plays a numeric role: jsPsych's own `stimulus` holds HTML, for one."""
    if role not in table:
        return False
    cells = table.cells[role].dropna()
    return role in column_map.given or any(is_number(str(cell)) for cell in cells)


def _exclude_non_trials(table: Table, numeric: Sequence[str]) -> None:
    """Leave out the rows of instructions and pauses, in which nothing is shown or answered."""
    usable = {*numeric, *(role for role in CATEGORY_ROLES if role in table)}
    present = [role for role in ("outcome", "stimulus") if role in usable]
    if not present:
        return
    shown = max(present, key=lambda role: table.cells[role].count())
    answers = [role for role in ANSWER_ROLES if role in table]
    blank = table.cells[[shown, *answers]].isna().all(axis=1).to_numpy()
    if blank.all():
        raise TrialsError(f"column {table.headings[shown]!r} is empty")
    if blank.any():
        file, row = table.cells.index[int(blank.argmax())]
        reason = f"no {shown} and no response"
        table.exclude(blank, reason)
        message = f"rows with {reason} are left out: {blank.sum():,}, the first {file}, row {row}"
        warnings.warn(message, LeakyBayesWarning, stacklevel=3)
    advice = "if such rows are not trials, filter them out with where"
    table.require(table.cells[shown].notna().to_numpy(), shown, f"the trial's {shown}", advice)


def _require_numbers(table: Table, role: str) -> None:
    cells = table.cells[role]
    if cells.dtype.kind in "mM":
        raise TrialsError(f"column {table.headings[role]!r} holds dates or durations, not numbers")
    if cells.dtype.kind == "O":  # What is still text is no number with the file's decimal mark.
        values = map_distinct(cells, lambda cell: cell if isinstance(cell, Real) else np.nan)
    else:
        values = cells
    values = values.astype(float)
    table.require(
        (np.isfinite(values) | cells.isna()).to_numpy(),
        role,
        "a plain number",
        "correct it, give the decimal mark, or name a code for missed responses as missing",
    )
    table.cells[role] = values


def _tidy(table: Table, *, several_files: bool) -> pd.DataFrame:
    """Index rows as an error should name them, and undo what excluded rows did to the columns."""
    trials = table.cells.infer_objects()
    places = trials.index
    trials.index = pd.Index(
        [f"{row} of {file}" for file, row in places]
        if several_files
        else places.get_level_values("row").to_numpy()
    )
    for name, cells in list(trials.items()):
        if table.headings.get(str(name)) == "" and cells.isna().all():
            del trials[name]
        elif name not in NUMBER_ROLES and cells.dtype.kind == "f" and _whole(cells.to_numpy()):
            trials[name] = cells.astype(np.int64)
    return trials


def _whole(values: np.ndarray) -> bool:
    return bool(np.all((values == np.floor(values)) & (np.abs(values) < 2**53)))
