"""The columns that mean something to a model, and which of a file's columns they are."""

import functools
import re
from collections.abc import Collection, Mapping, Sequence

from leakybayes.errors import ParameterError, TrialsError
from leakybayes.parameters import unknown_name
from leakybayes.tasks.reading.values import is_number
from leakybayes.trials import RESTART_COLUMNS

CATEGORY_ROLES = ("outcome", "choice", "updated_choice")
CHOICE_ROLES = CATEGORY_ROLES[1:]
LABEL_ROLES = (*RESTART_COLUMNS, *CATEGORY_ROLES)
PROBABILITY_ROLES = ("report", "updated_report")
NUMBER_ROLES = (
    "stimulus",
    "response",
    "cost_shift",
    "reward",
    "onset",
    "reaction_time",
    *PROBABILITY_ROLES,
)
ROLES = (*LABEL_ROLES, *NUMBER_ROLES)
#: What a person answers. An empty cell in one of these is a missed response.
ANSWER_ROLES = ("response", *CHOICE_ROLES, "reaction_time", *PROBABILITY_ROLES)
TIMING_ROLES = ("stimulus", "response", "cost_shift", "reward")
SEQUENCE_ROLES = (*CATEGORY_ROLES, "onset", "reaction_time", *PROBABILITY_ROLES)
#: Shows whether rows are in order. It can be mapped as a role is, but is otherwise left as it is.
TRIAL_NUMBER = "trial"
#: The standard's columns, for BIDS events that name no outcome or stimulus.
BIDS_EVENTS = {"outcome": "trial_type", "reaction_time": "response_time"}


@functools.lru_cache(maxsize=4096)
def name_key(name: object) -> str:
    """Return what two names share if they differ only in letter case, spaces or underscores."""
    return re.sub(r"[\s_-]+", "_", str(name).strip()).casefold()


class ColumnMap:
    """The user's ``columns``: for each role, the file's name for it, or None for no column."""

    def __init__(self, columns: Mapping[str, str | None]) -> None:
        if not isinstance(columns, Mapping):
            raise ParameterError("columns should be a mapping such as {'stimulus': 'duration'}")
        for role, name in columns.items():
            if role not in (*ROLES, TRIAL_NUMBER):
                turned = f"; write it as {name}={role}" if name in ROLES else ""
                raise ParameterError(f"columns: {unknown_name('role', role, ROLES)}{turned}")
        self.given = dict(columns)
        taken = {name_key(name) for name in columns.values() if name is not None}
        self._sources = {role: role for role in ROLES if role not in taken} | self.given
        self._keys = {role: name_key(name) for role, name in self._sources.items() if name}
        self._known = {*self._keys.values(), *ROLES}

    def roles_of(self, name: str) -> list[str]:
        """Return the roles that a file's column of this name plays."""
        key = name_key(name)
        return [role for role, source in self._keys.items() if source == key]

    def plays(self, name: str, roles: Collection[str]) -> bool:
        """Say whether a file's column of this name plays any of these roles."""
        return any(role in roles for role in self.roles_of(name))

    def names_a_role(self, cells: Sequence[str]) -> bool:
        """Say whether any cell of a row is the name of a role's column."""
        return not self._known.isdisjoint(map(name_key, cells))

    def header_score(self, cells: Sequence[str]) -> tuple[bool, int, int]:
        """Rank a row as the header: it names roles, and has more words than a title or a trial."""
        filled = [cell for cell in map(str.strip, cells) if cell]
        numbers = sum(map(is_number, filled))
        known = len({name_key(cell) for cell in filled} & self._known)
        return known > numbers, len(filled) - numbers, known

    def assign(self, names: Sequence[str]) -> tuple[dict[str, int], dict[str, int]]:
        """Return the name that each column takes in the trials, with its position in the file.

        Also return the position of a second column for each role that two could play.
        """
        assigned: dict[str, int] = {}
        twins: dict[str, int] = {}
        for position, name in enumerate(names):
            # Of two names that differ only in letter case, the user's own spelling picks one.
            roles = [
                role
                for role in self.roles_of(name)
                if self.given.get(role) == name or self.given.get(role) not in names
            ]
            twins |= {role: position for role in roles if role in assigned}
            roles = [role for role in roles if role not in assigned]
            assigned |= dict.fromkeys(roles, position)
            if not roles:
                is_reserved = name_key(name) in (*ROLES, *self.given)
                kept = f"input_{name}" if is_reserved else name
                while not kept or kept in assigned:
                    kept = f"{kept or 'column'}_{position + 1}"
                assigned[kept] = position
        for role, source in self.given.items():
            if source is not None and role not in assigned:
                present = ", ".join(filter(None, names))
                raise TrialsError(f"there is no column {source!r} for {role}; there are {present}")
        return assigned, twins

    def for_bids_events(self, names: Sequence[str]) -> "ColumnMap":
        """Return the map with the standard's columns in the roles that a file leaves open."""
        if any(self.plays(name, ("outcome", "stimulus")) for name in names):
            return self
        taken = {*self.given, *(role for name in names for role in self.roles_of(name))}
        standard = {
            role: name
            for role, key in BIDS_EVENTS.items()
            for name in names
            if name_key(name) == key and role not in taken and not self.roles_of(name)
        }
        return ColumnMap(self.given | standard) if "outcome" in standard else self
