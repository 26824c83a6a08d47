"""What the names of files say: whose trials they hold, and from which session and run."""

import re
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd

from leakybayes.errors import ParameterError, TrialsError
from leakybayes.tasks.reading.columns import ROLES, name_key
from leakybayes.tasks.reading.formats import without_compression
from leakybayes.tasks.reading.table import Table
from leakybayes.tasks.reading.values import as_labels
from leakybayes.trials import RESTART_COLUMNS, person_column

#: For each file, its label in each column.
FileLabels = dict[str, dict[str, str]]

_BIDS_COLUMNS = {"sub": "subject", "ses": "session", "run": "run"}
_BIDS_NAME = re.compile(r"sub-([^\W_]*\d[^\W_]*_.+|[^\W_]+_[a-z]+-.+)")
_BIDS_ENTITY = re.compile(r"(?<![^_])([a-z]+)-([^\W_]+)(?![^_])")
_REPEAT = re.compile(r"(run|session|sess|ses|block|day)[-_ ]?\d+", re.IGNORECASE)
_PERSON = re.compile(r"(s|p|pp|sub|subj|subject|participant)[-_ ]?\d+", re.IGNORECASE)


def labels_from_names(files: Mapping[str, Path], pattern: str | None) -> FileLabels:
    """Read each file's labels by the user's pattern, or by BIDS if every file follows it."""
    if pattern is not None:
        return {name: _by_pattern(name, path, pattern) for name, path in files.items()}
    found = {name: bids_entities(name, path) for name, path in files.items()}
    if not all("sub" in entities for entities in found.values()):
        return {}
    table = pd.DataFrame(found.values(), index=list(found)).fillna({"ses": "1", "run": "1"})
    kept = [key for key in table if key in _BIDS_COLUMNS or table[key].nunique(dropna=False) > 1]
    table = table[kept].fillna("n/a").rename(columns=_BIDS_COLUMNS)
    return {str(name): dict(labels) for name, labels in table.iterrows()}


def bids_entities(name: str, path: Path) -> dict[str, str]:
    """Return the pairs such as ``sub-01`` in a file's name and in the folders that hold it."""
    # A folder above all the files, such as sub-projects, counts only with a number as its label.
    folders = [part for part in path.parts[-4:-1] if re.fullmatch(r"(sub|ses)-\d+", part)]
    folders += [part for part in name.split("/")[:-1] if re.fullmatch(r"(sub|ses)-[^\W_]+", part)]
    stem = _stem(path.name)
    named = [stem] if folders or _BIDS_NAME.fullmatch(stem) else []
    entities = dict(pair for part in folders + named for pair in _BIDS_ENTITY.findall(part))
    if entities.get("run", "").isdecimal():
        entities["run"] = str(int(entities["run"]))
    return entities


def natural_order(name: str) -> list[int | str]:
    """Return a key that puts run-2 before run-10."""
    return [int(part) if k % 2 else part for k, part in enumerate(re.split(r"(\d+)", name))]


def add_labels(table: Table, labels: FileLabels, *, overrule: bool) -> list[str]:
    """Add the names' labels as columns, and return which. Unless overruled, a file's own stay."""
    added = []
    for column in reversed(next(iter(labels.values()), {})):
        cells = table.by_file({file: found[column] for file, found in labels.items()})
        if column in table and overrule:
            table.set_aside(column)
        if column not in table:
            table.insert(0, column, cells)
            added.append(column)
        elif column == "subject":
            _require_one_name_each(table, cells)
    return added


def adopt_person_column(table: Table) -> None:
    """Take a column such as `participant` as the subject, unless the files part people as well."""
    person = None if "subject" in table else person_column(table.cells)
    if person is None:
        return
    people, pairs = table.groups([person]).max() + 1, table.groups([person], by_file=True).max() + 1
    if not people == pairs == len(table.files):
        table.insert(0, "subject", pd.Categorical(as_labels(table.cells[person])))
        table.notes.append(f"Column {person!r} is taken as subject")


def keep_files_apart(table: Table, named: list[str]) -> None:
    """Let no learner run on from file to file. `named` lists the columns that names gave."""
    files = table.files
    stems = {file: _stem(file) for file in files}
    if len(set(stems.values())) < len(stems):
        stems = {file: file for file in files}
    if "subject" not in table and not named:
        _refuse_repeats(stems)
        table.insert(0, "subject", table.by_file(stems))
    elif "subject" not in table and _shared_by_files(table, named):
        raise ParameterError("filename should say which part of a name is the {subject}")
    elif _shared_by_files(table, list(RESTART_COLUMNS[:3])):
        if "session" not in table:
            table.insert(1, "session", table.by_file(stems))
        elif "run" in named:
            table.cells["run"] = table.by_file(stems)
        elif named and "run" not in table:
            table.insert(2, "run", table.by_file(stems))


def _stem(name: str) -> str:
    return str(without_compression(PurePosixPath(name)).with_suffix(""))


def _by_pattern(name: str, path: Path, pattern: str) -> dict[str, str]:
    """Match the end of the path, with or without its suffix, in the only way that there is."""
    parts = re.split(r"\{(\w+)\}", pattern)
    columns = [name_key(part) if name_key(part) in ROLES else part for part in parts[1::2]]
    taken = set(columns) & (set(ROLES) - set(RESTART_COLUMNS))
    if not columns or taken or len(set(columns)) < len(columns):
        raise ParameterError(
            "filename should put subject, session, run, block or a name of your own in braces, "
            f"each once, as in '{{subject}}_run{{run}}' (got {pattern!r})"
        )
    tail = "/".join(path.parts[-1 - pattern.count("/") :])
    for text in (_stem(tail), tail):
        shortest, longest = (_match(parts[::2], text, repeat) for repeat in ("?", ""))
        if shortest != longest:
            raise TrialsError(
                f"filename: {pattern!r} reads {name} as {shortest} or as {longest}; spell out more"
            )
        if shortest:
            return dict(zip(columns, shortest, strict=True))
    raise TrialsError(f"filename: {tail} does not match {pattern!r}; * stands for any text")


def _match(literals: list[str], text: str, lazy: str) -> tuple[str, ...] | None:
    escaped = [re.escape(literal).replace(r"\*", f"[^/]*{lazy}") for literal in literals]
    found = re.fullmatch(f"([^/]+{lazy})".join(escaped), text, re.IGNORECASE)
    return found.groups() if found else None


def _shared_by_files(table: Table, columns: list[str]) -> bool:
    """Say whether some combination of labels in these columns occurs in several files."""
    present = [column for column in columns if column in table]
    with_files = table.groups(present, by_file=True)
    return len(np.unique(with_files)) > len(np.unique(table.groups(present)))


def _require_one_name_each(table: Table, named: pd.Categorical) -> None:
    pairs = pd.DataFrame({"own": table.cells["subject"].array, "named": named})
    pairs = pairs.dropna().drop_duplicates()
    if (twice := pairs["own"].duplicated()).any():
        own = pairs["own"][twice].iloc[0]
        first, second = pairs["named"][pairs["own"] == own].iloc[:2]
        raise TrialsError(
            f"the files of sub-{first} and sub-{second} both say that they are subject {own}: "
            "correct them, or map subject to nothing to go by the files' names"
        )


def _refuse_repeats(stems: Mapping[str, str]) -> None:
    """Refuse to count files as people if names share a person's code, or differ only in a run."""
    codes = {file: found[0] for file, stem in stems.items() if (found := _PERSON.match(stem))}
    codes = codes if len(set(codes.values())) > 1 else {}  # One code for all may be the study's.
    seen: dict[str, str] = {}
    for file, stem in stems.items():
        first = seen.setdefault(codes.get(file) or _REPEAT.sub("#", stem), file)
        if first != file:
            raise TrialsError(
                f"{first} and {file} look like one person's, but would be two subjects: give "
                "filename, such as '{subject}_run{run}', or '{subject}' if they are two people's"
            )
