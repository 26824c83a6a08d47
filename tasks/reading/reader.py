"""`read_trials`: a lab's files as trials that every model takes."""

import codecs
import warnings
from collections.abc import Collection, Mapping, Sequence
from numbers import Real

import numpy as np
import pandas as pd

from leakybayes.errors import LeakyBayesWarning, ParameterError, TrialsError
from leakybayes.tasks.reading import labels, loading, names, units
from leakybayes.tasks.reading.angles import check_wrapping, unwrap_angles
from leakybayes.tasks.reading.columns import (
    ANSWER_ROLES,
    CATEGORY_ROLES,
    NUMBER_ROLES,
    ROLES,
    ColumnMap,
)
from leakybayes.tasks.reading.files import Paths, find_files
from leakybayes.tasks.reading.filters import Where, apply_conditions, as_texts, parse_where
from leakybayes.tasks.reading.formats import Layout
from leakybayes.tasks.reading.order import sort_rows
from leakybayes.tasks.reading.spare import checking, spare_roles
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
    filename: str | None = None,
    sort_by: str | None = None,
    period: float | None = None,
    skip_bad_files: bool = False,
    header: str | Sequence[str] | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8-sig",
    sheet: str | None = None,
) -> pd.DataFrame:
    """Read trials from text files, plain or compressed, or from xlsx, MATLAB or netCDF files.

    Parameters
    ----------
    paths
        A file, a folder, a pattern such as ``"data/*.csv"``, or a list of these. BIDS names give
        subject, session and run. Otherwise, if several files have no `subject` column, each is one
        subject, named after the file.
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
    filename
        What the files' names say, such as ``"{subject}_{condition}_run{run}"``. Each name in
        braces becomes a column, ``*`` stands for any text, and ``/`` reaches up to folders.
    sort_by
        A column of numbers, such as ``"onset"``, that puts each sequence's rows in order.
    period
        In degrees, for angles that wrap: 180 for orientations, 360 for directions.
    skip_bad_files
        Go on without the files that cannot be read or lack a column, such as aborted runs.
    header
        The names of the columns, in order, for files that have none.
    decimal
        ``"."`` or ``","``. Needed only where a number such as 1,234 leaves it open.
    encoding
        Of text files.
    sheet
        The sheet of a workbook, or variable of a MATLAB file, if several hold trials.

    Returns
    -------
    One row a trial, indexed by its row in the file. A missed response is NaN and its row stays.
    ``attrs["excluded"]`` lists every row left out, with the reason; ``attrs["categories"]`` holds
    the category labels, ``attrs["headings"]`` the file's name for each role, ``attrs["units"]`` the
    file's units, and ``attrs["notes"]`` whatever else a command would print.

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
    headings = header.split(",") if isinstance(header, str) else header
    layout = Layout(column_map, as_texts(headings) if headings else None, decimal, encoding, sheet)
    claimed = {role for role, name in column_map.given.items() if name}
    claimed |= {*(unit if isinstance(unit, Mapping) else ()), *(["outcome"] if labels_of else ())}
    if period is not None:
        claimed |= {"stimulus", "response"}

    found = find_files(paths)
    file_labels = names.labels_from_names(found, filename)
    if file_labels:
        found = {name: found[name] for name in sorted(found, key=names.natural_order)}
    if all(map(loading.is_bids_events, found.values())):
        unit_of = {"onset": "s", "reaction_time": "s"} | unit_of
    tables, failures = loading.read_files(found, layout)
    present = {role for table in tables.values() for role in _usable_roles(table, claimed)}
    spare = spare_roles(present, claimed)
    failures |= loading.lacking_roles(tables, spare)
    if failures and (not skip_bad_files or len(failures) == len(found)):
        loading.refuse(failures, len(found))
    table = loading.join([part for name, part in tables.items() if name not in failures], failures)
    table.has_units &= unit in (None, "ms", "deg")
    named = names.add_labels(table, file_labels, overrule=filename is not None)

    _blank_missing(table, as_texts(missing), labels_of)
    apply_conditions(table, conditions)
    for role, message in list(table.twins.items()):
        if role not in spare:
            raise TrialsError(message)
        table.set_aside(role)
    usable = _usable_roles(table, claimed)
    _exclude_non_trials(table, usable, spare)
    if "subject" not in column_map.given:
        names.adopt_person_column(table)
    for role in RESTART_COLUMNS:
        if role in table:
            labels.settle_labels(table, role)
    if len(found) > 1:
        names.keep_files_apart(table, named)
    category_labels = _settle_values(table, usable, spare, unit_of, labels_of)
    if sort_by is not None:
        sort_rows(table, sort_by)

    trials = _tidy(table, several_files=len(found) > 1)
    if period is not None:
        if unit_of.get("stimulus") != "deg":
            raise ParameterError("a period is in degrees: give the unit as deg")
        trials = unwrap_angles(trials, period)
    elif unit_of.get("stimulus") == "deg" and "stimulus" not in spare:
        check_wrapping(trials)
    trials.attrs = {
        "excluded": table.excluded,
        "categories": list(category_labels),
        "headings": {role: table.headings[role] for role in ROLES if role in table},
        "units": {role: name for role, name in unit_of.items() if role in table},
        "notes": table.notes,
    }
    return trials


def _settle_values(
    table: Table,
    roles: Sequence[str],
    spare: Collection[str],
    unit_of: Mapping[str, str],
    labels_of: dict[str, tuple[str, ...]],
) -> tuple[str, ...]:
    """Bring numbers to the project's units and number the categories. Return their labels."""
    for role in [role for role in roles if role in NUMBER_ROLES]:
        with checking(table, [role], spare):
            _require_numbers(table, role)
            if role in units.ALLOWED_UNITS and not table.has_units:
                units.convert(table, role, unit_of.get(role))
    with checking(table, [role for role in roles if role in CATEGORY_ROLES], spare):
        return labels.number_categories(table, labels_of)
    return ()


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
            distinct = cells.dropna().unique()
            keys = map(match_key, distinct) if cells.dtype.kind == "O" else distinct
            if blank := [cell for cell, key in zip(distinct, keys, strict=True) if key in marks]:
                table.cells[role] = cells.mask(cells.isin(blank))


def _usable_roles(table: Table, claimed: Collection[str]) -> list[str]:
    """Return the roles but for unclaimed numeric ones that hold only text, as jsPsych's HTML."""
    return [
        role
        for role in ROLES
        if role in table
        and (role not in NUMBER_ROLES or role in claimed or _has_numbers(table.cells[role]))
    ]


def _has_numbers(cells: pd.Series) -> bool:
    if cells.dtype.kind in "fiu":
        return not np.isnan(cells.to_numpy(float, na_value=np.nan)).all()
    return any(is_number(str(cell)) for cell in cells.dropna())


def _exclude_non_trials(table: Table, usable: Sequence[str], spare: Collection[str]) -> None:
    """Leave out the rows of instructions and pauses, in which nothing is shown or answered."""
    present = [role for role in ("outcome", "stimulus") if role in usable and role not in spare]
    if not present:
        return
    shown = max(present, key=lambda role: table.cells[role].count())
    answers = [role for role in ANSWER_ROLES if role in table and role not in spare]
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
    places = table.places
    rows = places.get_level_values("row").to_numpy()
    trials = table.cells.set_axis(pd.Index(rows)).infer_objects()
    if several_files:
        ends = np.array([f" of {file}" for file in places.levels[0]], object)[places.codes[0]]
        trials.index = pd.Index(
            [f"{row}{end}" for row, end in zip(rows.tolist(), ends, strict=True)]
        )
    for name, cells in list(trials.items()):
        if table.headings.get(str(name)) == "" and cells.isna().all():
            del trials[name]
        elif isinstance(cells.array, pd.Categorical):
            trials[name] = cells.array.categories.array.take(cells.array.codes, allow_fill=True)
        elif name not in NUMBER_ROLES and cells.dtype.kind == "f" and _whole(cells.to_numpy()):
            trials[name] = cells.astype(np.int64)
    return trials


def _whole(values: np.ndarray) -> bool:
    return bool(np.all((values == np.floor(values)) & (np.abs(values) < 2**53)))
