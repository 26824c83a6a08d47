"""Columns of labels: who did the trial, and which category came up."""

import re
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from leakybayes.errors import ParameterError, TrialsError
from leakybayes.parameters import unknown_name
from leakybayes.tasks.reading.columns import CATEGORY_ROLES, CHOICE_ROLES, PROBABILITY_ROLES
from leakybayes.tasks.reading.filters import as_texts
from leakybayes.tasks.reading.table import Table
from leakybayes.tasks.reading.values import map_distinct, match_key

Categories = Sequence[object] | Mapping[str, Sequence[object]] | None


def categories_by_role(categories: Categories) -> dict[str, tuple[str, ...]]:
    """Check the user's `categories`. Choices take the outcomes' labels unless given their own."""
    if categories is None:
        return {}
    given = categories if isinstance(categories, Mapping) else {"outcome": categories}
    labels = {role: as_texts(names) for role, names in given.items()}
    for role, names in labels.items():
        if role not in CATEGORY_ROLES:
            raise ParameterError(f"categories: {unknown_name('role', role, CATEGORY_ROLES)}")
        if not 2 <= len(set(map(match_key, names))) == len(names):
            raise ParameterError(f"categories should list two or more different labels: {names}")
    if "outcome" not in labels or len(set(map(len, labels.values()))) > 1:
        raise ParameterError("categories should list the outcomes, and as many choices if any")
    picks = next((labels[role] for role in CHOICE_ROLES if role in labels), labels["outcome"])
    return dict.fromkeys(CHOICE_ROLES, picks) | labels


def number_categories(table: Table, given: dict[str, tuple[str, ...]]) -> tuple[str, ...]:
    """Turn outcomes and choices into 0 ... m - 1. Return the labels, unless they were numbers."""
    roles = [role for role in CATEGORY_ROLES if role in table]
    if not roles:
        return ()
    labels = given or dict.fromkeys(roles, _found_labels(table, roles[0]))
    for role in roles:
        codes = {match_key(name): code for code, name in enumerate(labels[role])}
        keys = map_distinct(table.cells[role], match_key)
        numbers = pd.to_numeric(keys.map(codes) if codes else keys, errors="coerce")
        table.require(
            (table.cells[role].isna() | ((numbers >= 0) & (numbers % 1 == 0))).to_numpy(),
            role,
            f"one of {', '.join(labels[role][:10])}" if codes else "a category 0, 1, ...",
            "list the labels as categories, or name a code for missed responses as missing",
        )
        table.cells[role] = numbers if numbers.isna().any() else numbers.astype(np.int64)
    return labels[roles[0]]


def label_by_file(table: Table) -> None:
    """Keep learners in different files apart: as subjects or, within a subject, as sessions."""
    files = table.cells.index.get_level_values("file")
    stems = {file: str(PurePosixPath(file).with_suffix("")) for file in files.unique()}
    names = files.map(stems) if len(set(stems.values())) == len(stems) else files
    if "subject" not in table:
        table.cells.insert(0, "subject", names)
    elif "session" not in table:
        pairs = pd.DataFrame({"subject": table.cells["subject"].to_numpy(), "file": files})
        if not pairs.drop_duplicates()["subject"].is_unique:
            table.cells.insert(1, "session", names)


def settle_labels(table: Table, role: str) -> None:
    """Check a subject, session or block column. It becomes integers only if nothing is lost."""
    cells = table.cells[role]
    table.require(cells.notna().to_numpy(), role, "a label", "fill it in, or filter with where")
    codes, names = pd.factorize(cells)
    if pd.Series(names).str.fullmatch("(0|-?[1-9][0-9]{0,14})([.,]0)?").all():
        table.cells[role] = np.array([int(re.split("[.,]", name)[0]) for name in names])[codes]
    first_spelling: dict[str, str] = {}
    for name in names:
        if (first := first_spelling.setdefault(name.casefold(), name)) != name:
            table.require((cells != name).to_numpy(), role, repr(first), "spell each label one way")


def _found_labels(table: Table, role: str) -> tuple[str, ...]:
    """Return a column's text labels in alphabetical order; none if it is mostly numbers."""
    cells = table.cells[role]
    if len({match_key(name) for name in cells.dropna().unique()}) < 2:
        cells = pd.concat([cells, *(table.cells[pick] for pick in CHOICE_ROLES if pick in table)])
    counts = cells.value_counts()
    is_text = np.array([isinstance(match_key(name), str) for name in counts.index], bool)
    if counts[is_text].sum() <= counts[~is_text].sum():
        return ()
    spellings = {str(match_key(name)): name for name in reversed(counts.index)}
    if spellings.keys() <= {"false", "true"}:
        return ("false", "true")
    labels = tuple(spellings[key] for key in sorted(spellings))
    words = {key.rstrip(".,;:!?") for key in spellings}
    if len(words) < len(spellings):
        raise TrialsError(
            f"column {table.headings[role]!r} has labels that differ only in punctuation "
            f"({', '.join(map(repr, labels[:10]))}): correct them, or list them as categories"
        )
    if any(report in table for report in PROBABILITY_ROLES):
        raise TrialsError(
            f"a report is the probability of which outcome: {' or '.join(labels[:10])}? "
            "List the labels as categories, with that one second"
        )
    return labels
