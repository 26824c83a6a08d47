"""Columns of labels: who did the trial, and which category came up."""

import difflib
import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from leakybayes.errors import ParameterError, TrialsError
from leakybayes.parameters import unknown_name
from leakybayes.tasks.reading.columns import CATEGORY_ROLES, CHOICE_ROLES, PROBABILITY_ROLES
from leakybayes.tasks.reading.filters import as_texts
from leakybayes.tasks.reading.table import Table
from leakybayes.tasks.reading.values import map_distinct, match_key
from leakybayes.tasks.sequences.dirichlet import MAX_CATEGORIES
from leakybayes.trials import SLIP_RATIO, Trials

#: A label is taken for a slip if every other is this many times as common. `SLIP_RATIO` is enough
#: if it occurs only once, or twice and is spelt nearly as a common one.
STRAY_RATIO = 30
_WHOLE_NUMBER = re.compile("(0|-?[1-9][0-9]{0,14})([.,]0)?")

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
    numbered = {role: _numbered(table, role, labels[role]) for role in roles}
    if not given and labels[roles[0]]:
        _refuse_stray_labels(table, roles[0], numbered[roles[0]], labels[roles[0]])
    for role, numbers in numbered.items():
        table.cells[role] = numbers if numbers.isna().any() else numbers.astype(np.int64)
    return labels[roles[0]]


def count_categories(trials: pd.DataFrame) -> int:
    """Return how many categories the outcomes have: those listed, or 0, 1, ... with none astray.

    >>> count_categories(pd.DataFrame({"outcome": [0, 2, 1, 1]}))
    3
    """
    if labels := trials.attrs.get("categories"):
        return max(len(labels), 2)
    checked = Trials(trials[["outcome"]] if "outcome" in trials else trials)
    outcomes = checked.categories("outcome", MAX_CATEGORIES)
    counts = np.bincount(outcomes, minlength=2)
    advice = "list them in categories, or give each model a prior of that length"
    if (rare := _far_rarer(counts)).any():
        usual = ", ".join(map(str, np.flatnonzero(~rare & (counts > 0))))
        expected = f"one of {usual} as in nearly all rows (if there are more categories, {advice})"
        checked.require(~rare[outcomes], "outcome", expected)
    if counts.size > 2 and not counts.all():
        raise TrialsError(
            f"column 'outcome' goes up to {counts.size - 1} but never holds {counts.argmin()}: "
            "number the categories from 0, or list them in categories"
        )
    return counts.size


def settle_labels(table: Table, role: str) -> None:
    """Check a subject, session or block column. It becomes integers only if nothing is lost."""
    cells = table.cells[role]
    table.require(cells.notna().to_numpy(), role, "a label", "fill it in, or filter with where")
    codes, distinct = pd.factorize(cells)
    names = distinct.tolist()
    if all(map(_WHOLE_NUMBER.fullmatch, names)):
        table.cells[role] = np.array([int(re.split("[.,]", name)[0]) for name in names])[codes]
    first_spelling: dict[str, str] = {}
    for name in names:
        if (first := first_spelling.setdefault(name.casefold(), name)) != name:
            table.require((cells != name).to_numpy(), role, repr(first), "spell each label one way")


def _numbered(table: Table, role: str, labels: Sequence[str]) -> pd.Series:
    codes = {match_key(name): code for code, name in enumerate(labels)}

    def code(cell: object) -> float:
        key = match_key(cell)
        return codes.get(key, -1) if codes or isinstance(key, str) else key

    numbers = map_distinct(table.cells[role], code, float)
    table.require(
        (numbers.isna() | ((numbers >= 0) & (numbers == np.floor(numbers)))).to_numpy(),
        role,
        f"one of {', '.join(labels[:10])}" if codes else "a category 0, 1, ...",
        "list the labels as categories, or name a code for missed responses as missing",
    )
    return numbers


def _far_rarer(counts: np.ndarray) -> np.ndarray:
    """Find the categories below a wide gap in frequency, with at least two above it."""
    falling = np.sort(counts[counts > 0])[::-1]
    gaps = np.flatnonzero(falling[1:-1] >= STRAY_RATIO * falling[2:])
    return (counts > 0) & (counts <= (falling[gaps[0] + 2] if gaps.size else 0))


def _refuse_stray_labels(
    table: Table, role: str, numbers: pd.Series, labels: Sequence[str]
) -> None:
    codes = numbers.fillna(len(labels)).to_numpy(np.int64)
    counts = np.bincount(codes, minlength=len(labels) + 1)[:-1]
    stray = _far_rarer(counts)
    if len(counts) > 2 and np.sort(counts)[1] >= SLIP_RATIO:
        stray |= counts == 1
    for k in np.flatnonzero((counts > 0) & (counts <= 2)):
        common = [labels[i].casefold() for i in np.flatnonzero(counts >= SLIP_RATIO * counts[k])]
        if len(common) > 1 and difflib.get_close_matches(labels[k].casefold(), common, 1, 0.7):
            stray[k] = True
    usual = ", ".join(
        [name for name, is_stray in zip(labels, stray, strict=True) if not is_stray][:10]
    )
    table.require(
        ~np.append(stray, False)[codes],
        role,
        f"one of {usual}, as in nearly all rows",
        "correct it, or list every label as categories if this is one too",
    )


def _found_labels(table: Table, role: str) -> tuple[str, ...]:
    """Return a column's text labels in alphabetical order; none if it is mostly numbers."""
    cells = table.cells[role]
    if len({match_key(name) for name in cells.dropna().unique()}) < 2:
        cells = pd.concat([cells, *(table.cells[pick] for pick in CHOICE_ROLES if pick in table)])
    counts = cells.value_counts()
    counts = counts[counts > 0]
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
