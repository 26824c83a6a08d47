"""Row filters. Conditions are parsed, never evaluated as code."""

import operator
import re
import shlex
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np
import pandas as pd

from leakybayes.errors import LeakyBayesWarning, ParameterError, TrialsError
from leakybayes.parameters import unknown_name
from leakybayes.tasks.reading.columns import ANSWER_ROLES, name_key
from leakybayes.tasks.reading.table import Table
from leakybayes.tasks.reading.values import label, map_distinct, match_key, number
from leakybayes.trials import RESTART_COLUMNS

Where = str | Sequence[str] | Mapping[str, object]

_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_CONDITION = re.compile(r"(.+?)\s*(==|!=|<=|>=|=|<|>|\snot\s+in\s|\sin\s)\s*(.+)", re.DOTALL)
_AND = re.compile(r"""\s(?:and|&)\s(?=(?:[^"']|"[^"]*"|'[^']*')*$)""")


@dataclass(frozen=True)
class Condition:
    """One column compared with one value, or looked up among several."""

    column: str
    relation: str
    values: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.column} {self.relation} {', '.join(self.values)}"

    def holds(self, table: Table) -> np.ndarray:
        """Say for each row whether it meets the condition."""
        column = _find_column(table, self.column)
        cells = table.cells[column]
        if self.relation in _ORDERINGS:
            values = pd.to_numeric(cells, errors="coerce")
            if values.isna().all():
                raise TrialsError(f"where: column {self.column!r} holds no numbers to compare")
            limit = cast(float, number(self.values[0]))
            ordered = _ORDERINGS[self.relation](values, limit).to_numpy()
            # Missed responses stay, and so does text, which is then reported as such.
            return ordered | values.isna().to_numpy() if column in ANSWER_ROLES else ordered

        # Subjects 007 and 7 differ if the file has both; otherwise either spelling finds them.
        present = [label(cell) for cell in cells.dropna().unique()]
        exact = column in RESTART_COLUMNS and set(self.values) <= set(present)
        key = label if exact else match_key
        wanted = {key(value) for value in self.values}
        found = map_distinct(cells, lambda cell: key(cell) in wanted).to_numpy(
            na_value="" in wanted
        )
        known = {"", *map(key, present)}
        for value in self.values:
            if key(value) not in known:
                shown = ", ".join(present[:10]) + (", ..." if len(present) > 10 else "")
                message = f"where: no row has {self.column} {value!r}; there are {shown}"
                if self.relation == "==":
                    raise TrialsError(message)
                warnings.warn(message, LeakyBayesWarning, stacklevel=4)
        return found.astype(bool) == (self.relation == "==")


def parse_where(where: Where) -> list[Condition]:
    """Return the conditions that a row must all meet."""
    if isinstance(where, Mapping):
        return [Condition(column, "==", as_texts(values)) for column, values in where.items()]
    return [_parse(part) for text in as_texts(where) for part in _AND.split(text)]


def apply_conditions(table: Table, conditions: Sequence[Condition]) -> None:
    """Exclude each row under the first condition that it fails."""
    failing = [~condition.holds(table) for condition in conditions]
    left = np.ones(len(table.cells), bool)
    for condition, fails in zip(conditions, failing, strict=True):
        table.exclude(fails[left], f"fails {condition}")
        left &= ~fails
        if not left.any():
            raise TrialsError(f"where: no row is left after {condition}")


def as_texts(values: object) -> tuple[str, ...]:
    """Return one value or several as a tuple of text."""
    if isinstance(values, Iterable) and not isinstance(values, str):
        return tuple(map(label, values))
    return (label(values),)


def _parse(text: str) -> Condition:
    problem = ParameterError(
        f"where: cannot read {text!r}; write conditions such as 'phase == test', "
        "'block in 1, 2' or 'trial > 10', joined by 'and'"
    )
    parts = _CONDITION.fullmatch(text.strip())
    if parts is None:
        raise problem
    column, relation, listed = parts[1].strip("`\"' "), " ".join(parts[2].split()), parts[3]
    lexer = shlex.shlex(listed.strip("[]()") if "in" in relation else listed, posix=True)
    lexer.whitespace, lexer.whitespace_split, lexer.commenters, lexer.escape = ",", True, "", ""
    try:
        values = tuple(value.strip() for value in lexer)
    except ValueError:
        raise problem from None
    if not values or re.search("[<>=]", re.sub("\"[^\"]*\"|'[^']*'", "", listed)):
        raise problem
    if relation in _ORDERINGS:
        if len(values) > 1 or number(values[0]) is None:
            raise problem
        return Condition(column, relation, values)
    return Condition(column, "!=" if relation in ("!=", "not in") else "==", values)


def _find_column(table: Table, name: str) -> str:
    """Find a column by the file's name for it or, failing that, by its role."""
    columns = {name_key(column): column for column in table.headings}
    columns |= {name_key(heading): column for column, heading in table.headings.items()}
    if name_key(name) not in columns:
        known = filter(None, table.headings.values())
        raise TrialsError(f"where: {unknown_name('column', name, known)}")
    return columns[name_key(name)]
