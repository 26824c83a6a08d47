"""Row filters. Conditions are parsed, never evaluated as code."""

import contextlib
import operator
import re
import shlex
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
import pandas as pd

from leakybayes.errors import LeakyBayesWarning, ParameterError, TrialsError
from leakybayes.parameters import unknown_name
from leakybayes.tasks.reading.columns import ANSWER_ROLES, CATEGORY_ROLES
from leakybayes.tasks.reading.table import Table
from leakybayes.tasks.reading.units import PLAUSIBLE_MEDIAN
from leakybayes.tasks.reading.values import label, map_distinct, match_key, number
from leakybayes.trials import RESTART_COLUMNS

Where = str | Sequence[str] | Mapping[str, object]

_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_CONDITION = re.compile(r"(.+?)\s*(==|!=|<=|>=|=|<|>|\snot\s+in\s|\sin\s)\s*(.+)", re.DOTALL)
_UNQUOTED = r"""(?=(?:[^"']|"[^"]*"|'[^']*')*$)"""
_AND, _OR = re.compile(rf"\s(?:and|&)\s{_UNQUOTED}"), re.compile(rf"\s(?:or|\|)\s{_UNQUOTED}")
_TRUTH_VALUES: dict[str | float, float] = {"false": 0.0, "true": 1.0}


@dataclass(frozen=True)
class Condition:
    """One column compared with one value or another column, or looked up among several values."""

    column: str
    relation: str
    values: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.column} {self.relation} {', '.join(self.values)}"

    def holds(self, table: Table, *, numbers_must_occur: bool) -> np.ndarray:
        """Say for each row whether it meets the condition."""
        column = _find_column(table, self.column)
        cells = table.cells[column]
        if self.relation in _ORDERINGS:
            values = pd.to_numeric(cells, errors="coerce").astype(float)
            if values.isna().all():
                raise TrialsError(f"column {self.column!r} holds no numbers to compare")
            limit = cast(float, number(self.values[0]))
            ordered = _ORDERINGS[self.relation](values, limit).to_numpy()
            # Missed responses stay, and so does text, which is then reported as such.
            return ordered | values.isna().to_numpy() if column in ANSWER_ROLES else ordered

        # Subjects 007 and 7 differ if the file has both; otherwise either spelling finds them.
        present = [label(cell) for cell in cells.dropna().unique()]
        exact = column in RESTART_COLUMNS and set(self.values) <= set(present)
        key = label if exact else _value_key
        known = {"", *map(key, present)}
        absent = [value for value in self.values if key(value) not in known]
        if len(self.values) == len(absent) == 1 and (other := table.find(absent[0])):
            same = map_distinct(cells, key) == map_distinct(table.cells[other], key)
            return same.to_numpy() == (self.relation == "==")
        for value in absent:
            if numbers_must_occur or isinstance(_value_key(value), str):
                shown = ", ".join(present[:10]) + (", ..." if len(present) > 10 else "")
                message = f"no row has {self.column} {value!r}; there are {shown}"
                if self.relation == "==":
                    raise TrialsError(message)
                warnings.warn(message, LeakyBayesWarning, stacklevel=5)
        wanted = {key(value) for value in self.values}
        found = map_distinct(cells, lambda cell: key(cell) in wanted)
        return found.to_numpy(na_value="" in wanted).astype(bool) == (self.relation == "==")


@dataclass(frozen=True)
class Either:
    """Conditions joined by ``or``. Each alternative is conditions joined by ``and``."""

    alternatives: tuple[tuple[Condition, ...], ...]

    def __str__(self) -> str:
        return " or ".join(" and ".join(map(str, parts)) for parts in self.alternatives)

    def holds(self, table: Table, *, numbers_must_occur: bool) -> np.ndarray:
        """Say for each row whether it meets any alternative."""
        met = [
            np.all([part.holds(table, numbers_must_occur=numbers_must_occur) for part in parts], 0)
            for parts in self.alternatives
        ]
        return np.any(met, axis=0)


def rows_where(trials: pd.DataFrame, condition: Where, *, option: str = "where") -> np.ndarray:
    """Say for each row of a table whether it meets a condition, written as for `read_trials`.

    Times are in ms, whatever the file's unit. A number that no row has is no error, but such a
    word is. Errors begin with `option`, the argument that held the condition.

    >>> trials = pd.DataFrame({"outcome": [0, 1, 1], "choice": [0, 0, 1], "valid": [1, 1, 0]})
    >>> rows_where(trials, "choice != outcome or valid == 0").tolist()
    [False, True, True]
    """
    headings = trials.attrs.get("headings", {})
    table = Table(trials, {name: headings.get(name, str(name)) for name in trials.columns})
    met = np.ones(len(trials), bool)
    for part in parse_where(condition, option):
        with _naming(option):
            alternatives = part.alternatives if isinstance(part, Either) else ((part,),)
            restated = [tuple(_as_read(one, table) for one in parts) for parts in alternatives]
            met &= Either(tuple(restated)).holds(table, numbers_must_occur=False)
    return met


def parse_where(where: Where, option: str = "where") -> list[Condition | Either]:
    """Return the conditions that a row must all meet."""
    if isinstance(where, Mapping):
        return [Condition(column, "==", as_texts(values)) for column, values in where.items()]
    conditions: list[Condition | Either] = []
    for text in as_texts(where):
        with _naming(option):
            parts = tuple(tuple(map(_parse, _AND.split(part))) for part in _OR.split(text))
        conditions += [Either(parts)] if len(parts) > 1 else parts[0]
    return conditions


def apply_conditions(table: Table, conditions: Sequence[Condition | Either]) -> None:
    """Exclude each row under the first condition that it fails."""
    with _naming("where"):
        failing = [~condition.holds(table, numbers_must_occur=True) for condition in conditions]
        left = np.ones(len(table.cells), bool)
        for condition, fails in zip(conditions, failing, strict=True):
            table.exclude(fails[left], f"fails {condition}")
            left &= ~fails
            if not left.any():
                raise TrialsError(f"no row is left after {condition}")


def as_texts(values: object) -> tuple[str, ...]:
    """Return one value or several as a tuple of text."""
    if isinstance(values, Iterable) and not isinstance(values, str):
        return tuple(map(label, values))
    return (label(values),)


def _parse(text: str) -> Condition:
    problem = ParameterError(
        f"cannot read {text!r}; write conditions such as 'phase == test', "
        "'block in 1, 2' or 'trial > 10', joined by 'and' or 'or'"
    )
    parts = _CONDITION.fullmatch(text.strip())
    if parts is None or text.lstrip().startswith("("):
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
    column = table.find(name)
    if column is None:
        raise TrialsError(unknown_name("column", name, filter(None, table.headings.values())))
    return column


def _as_read(condition: Condition, table: Table) -> Condition:
    """Restate a condition for trials that `read_trials` has numbered and brought to ms."""
    column, attrs = _find_column(table, condition.column), table.cells.attrs
    if attrs.get("units", {}).get(column) == "s":
        for value in map(number, condition.values):
            if value and abs(value) < PLAUSIBLE_MEDIAN[0]:
                raise TrialsError(f"times are in ms here: for {value:g} s, write {value * 1000:g}")
    if column not in CATEGORY_ROLES or condition.relation in _ORDERINGS:
        return condition
    codes = {match_key(name): str(k) for k, name in enumerate(attrs.get("categories", ()))}
    return replace(condition, values=tuple(codes.get(match_key(v), v) for v in condition.values))


def _value_key(cell: object) -> str | float:
    key = match_key(cell)
    return _TRUTH_VALUES.get(key, key)


@contextlib.contextmanager
def _naming(option: str) -> Iterator[None]:
    try:
        yield
    except (ParameterError, TrialsError) as error:
        raise type(error)(f"{option}: {error}") from None
