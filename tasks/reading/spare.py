"""Columns that bear the name of a role in the other kind of task, as jsPsych's `response` does."""

import contextlib
from collections.abc import Collection, Iterator

from leakybayes.errors import TrialsError
from leakybayes.tasks.reading.columns import ANSWER_ROLES, SEQUENCE_ROLES, TIMING_ROLES
from leakybayes.tasks.reading.table import Table


def spare_roles(present: Collection[str], claimed: Collection[str]) -> tuple[str, ...]:
    """Return the roles of a kind of task that these trials are not, and the user never named."""
    answers = [role for role in SEQUENCE_ROLES if role in ANSWER_ROLES and role in present]
    is_sequence = "outcome" in present and bool(answers)
    is_timing = "stimulus" in present and "response" in present
    names_timing = any(role in claimed for role in TIMING_ROLES)
    names_sequence = any(role in claimed for role in SEQUENCE_ROLES)
    if not names_timing and ("outcome" in claimed or (is_sequence and not is_timing)):
        return TIMING_ROLES
    if not names_sequence and is_timing and (names_timing or not is_sequence):
        return SEQUENCE_ROLES
    return ()


@contextlib.contextmanager
def checking(table: Table, roles: Collection[str], spare: Collection[str]) -> Iterator[None]:
    """Check some roles' columns. If they fail but are spare, keep them under other names."""
    try:
        yield
    except TrialsError:
        if not all(role in spare for role in roles):
            raise
        for role in roles:
            table.set_aside(role)
