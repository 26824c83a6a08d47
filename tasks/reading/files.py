"""From the paths, folders and patterns that a user gives to the files of trials."""

import glob
import os
import re
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from leakybayes.errors import ParameterError
from leakybayes.tasks.reading.formats import WORKBOOK_SUFFIXES, without_compression
from leakybayes.tasks.reading.names import bids_entities

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

#: A folder gives the files of the first of these groups that it has: the others are often notes.
FOLDER_SUFFIXES = ((".csv", ".tsv", ".nc", *WORKBOOK_SUFFIXES), (".dat",), (".mat",), (".txt",))
BIDS_ENDINGS = ("_events.tsv", "_beh.tsv")


def find_files(paths: Paths) -> dict[str, Path]:
    """Expand folders and patterns. Each file is named by its path below their common folder."""
    if not isinstance(paths, os.PathLike | Iterable) or hasattr(paths, "read"):
        raise TypeError(f"paths should name files, not be a {type(paths).__name__}")
    found: list[Path] = []
    for given in [paths] if isinstance(paths, str | os.PathLike) else paths:
        path = Path(given).expanduser()
        matches = [path] if path.exists() else map(Path, glob.glob(str(path), recursive=True))  # noqa: PTH207
        files = [file for match in matches for file in _files_at(match)]
        if not files:
            raise FileNotFoundError(f"there is no file of trials at {given}")
        found += sorted(Path(os.path.normpath(file.absolute())) for file in files)
    if not found:
        raise ParameterError("paths names no file")
    if (twice := pd.Index(found).duplicated()).any():
        raise ParameterError(f"{found[twice.argmax()]} is given twice")
    folder = os.path.commonpath([path.parent for path in found])
    return {path.relative_to(folder).as_posix(): path for path in found}


def _files_at(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    people = [folder for folder in path.glob("sub-*") if folder.is_dir()]
    if re.fullmatch(r"(sub|ses)-[^\W_]*\d[^\W_]*", path.name):
        people = [path]
    below = _visible(file for folder in people for file in folder.rglob("*"))
    for ending in BIDS_ENDINGS:
        if events := [file for file in below if _plain_name(file).endswith(ending)]:
            return _of_one_task(events, path, ending)
    beside = [file for file in _visible(path.iterdir()) if file.name != "participants.tsv"]
    for files in (beside, below):
        for suffixes in FOLDER_SUFFIXES:
            if found := [f for f in files if without_compression(f).suffix.lower() in suffixes]:
                return found
    return []


def _plain_name(file: Path) -> str:
    return without_compression(file).name.lower()


def _visible(paths: Iterable[Path]) -> list[Path]:
    """Leave out hidden files, a folder's README, and compressed copies of its files."""
    files = {path for path in paths if not path.is_dir()}
    return [
        file
        for file in files
        if not file.name.lower().startswith((".", "~$", "readme"))
        and (without_compression(file) == file or without_compression(file) not in files)
    ]


def _of_one_task(files: list[Path], folder: Path, ending: str) -> list[Path]:
    tasks = sorted({bids_entities(file.name, file).get("task", "") for file in files} - {""})
    if len(tasks) > 1:
        raise ParameterError(
            f"{folder} holds the tasks {', '.join(tasks)}: give a pattern for those to read, "
            f"such as '{folder}/**/*task-{tasks[0]}_*{ending[1:]}'"
        )
    return files
