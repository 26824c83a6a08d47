"""The groups of trials that are fitted apart: each subject's, by default."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from leakybayes.trials import RESTART_COLUMNS, Trials, TrialsLike

#: The label of the one group when trials are not split.
EVERYONE = "all"
PERSON = "subject"


@dataclass(frozen=True)
class Subset:
    """The trials fitted together. A learner also sees rows that are not `own`, or are skipped."""

    labels: tuple[Hashable, ...]
    trials: Trials
    own: np.ndarray
    #: Where its rows stand in the table that the user gave.
    positions: np.ndarray


def as_table(trials: TrialsLike) -> pd.DataFrame:
    """Return the trials as a DataFrame, in the order given."""
    trials = Trials.of(trials)
    moved = trials.given_positions
    return trials.table if moved is None else trials.table.take(np.argsort(moved))


def grouping(trials: Trials, by: str | Sequence[str] | None) -> tuple[str, ...]:
    """Return the columns that split the trials: by default `subject`, if there is one."""
    if by is None:
        return (PERSON,) if PERSON in trials else ()
    return (by,) if isinstance(by, str) else tuple(dict.fromkeys(by))


def person_among(trials: Trials, by: tuple[str, ...]) -> str:
    """Return the column of `by` that is `subject` under another name, or else `subject`."""
    same = (c for c in by if PERSON in trials and (trials.codes(c) == trials.codes(PERSON)).all())
    return PERSON if PERSON in by else next(same, PERSON)


def split(trials: Trials, by: tuple[str, ...], *, learns: bool) -> list[Subset]:
    """Split the trials. For a model that `learns`, a group keeps each sequence it touches whole."""
    everything = np.arange(len(trials))
    given = everything if trials.given_positions is None else trials.given_positions
    if not by:
        return [Subset((EVERYONE,), trials, np.ones(len(trials), dtype=bool), given)]
    codes = label_codes(trials, by)
    order = np.argsort(codes, kind="stable")
    members = np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)
    cuts_sequences = learns and not set(by) <= set(RESTART_COLUMNS)
    cells = [trials.table[column].array for column in by]
    groups = []
    for own in members:
        rows = own
        if cuts_sequences:
            bounds = trials.bounds
            touched = np.unique(np.searchsorted(bounds, own, side="right") - 1)
            rows = np.concatenate([everything[bounds[i] : bounds[i + 1]] for i in touched])
        part = trials if rows.size == len(trials) else Trials(trials.table.take(rows))
        labels = tuple(column[own[0]] for column in cells)
        groups.append(Subset(labels, part, codes[rows] == codes[own[0]], given[rows]))
    return groups


def label_codes(trials: Trials, columns: Sequence[str]) -> np.ndarray:
    """Number each combination of labels in these columns, in order of first appearance."""
    codes = trials.codes(columns[0]) if columns else np.zeros(len(trials), dtype=np.int64)
    for column in columns[1:]:
        codes = pd.factorize(codes * len(trials) + trials.codes(column))[0]
    return codes
