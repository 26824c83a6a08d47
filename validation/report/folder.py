"""A report's folder. One report replaces another whole, and no other file there is touched."""

import base64
import contextlib
import csv
import hashlib
import html
import json
import re
import tempfile
from collections.abc import Collection, Iterator
from pathlib import Path

from leakybayes.errors import FileFormatError
from leakybayes.files import PathLike, copy_access, write_text

PAGE, RESULTS = "index.html", "results.json"
#: The name and SHA-256 of each file that leakybayes wrote. One that was edited is the user's.
MANIFEST = ".leakybayes-files"
_EXCLUDED = ["file", "reason", "count", "rows"]
_OWN_NAME = re.compile(r"(\w+/)?\w[\w.-]*")


def check_report_folder(folder: PathLike, names: Collection[str] = ()) -> None:
    """Refuse a folder that cannot take a report, with files of these `names` beside its page."""
    existing = next(path for path in (Path(folder), *Path(folder).parents) if path.exists())
    try:
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        message = f"cannot write a report to {folder}: {existing}: {error.strerror}"
        raise FileFormatError(message) from None
    _refuse_others(Path(folder), [PAGE, RESULTS, *names], own_files(Path(folder)))


@contextlib.contextmanager
def staged(folder: Path, *, replace: bool = True) -> Iterator[Path]:
    """Yield an empty folder whose files then move into `folder`, in place of its old report.

    The old page leaves first and the new one comes last, so that even a kill between two renames
    mixes no two reports. After an error, the old report is as it was.
    """
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as temporary:
        new, old = Path(temporary, "new"), Path(temporary, "old")
        yield new
        files = (path for path in new.rglob("*") if path.is_file())
        coming = {path.relative_to(new).as_posix(): sha256(path) for path in files}
        own = own_files(folder)
        _refuse_others(folder, coming, own)
        leaving = [name for name in own if replace or name in coming]
        for name in coming.keys() & own.keys():
            copy_access(folder / name, new / name)
        write_text(json.dumps([*own.items(), *coming.items()]), folder / MANIFEST)
        moves = [(folder / name, old / name) for name in sorted(leaving, key=PAGE.__ne__)]
        moves += [(new / name, folder / name) for name in sorted(coming, key=PAGE.__eq__)]
        _move_all(moves)
    for emptied in {(folder / name).parent for name in leaving} - {folder}:
        with contextlib.suppress(OSError):
            emptied.rmdir()


def own_files(folder: Path) -> dict[str, str]:
    """Return the SHA-256 of each file that is still as a report left it."""
    if not (folder / MANIFEST).exists():
        return {name: sha256(folder / name) for name in _without_manifest(folder)}
    try:
        listed = [
            (str(name), digest) for name, digest in json.loads((folder / MANIFEST).read_text())
        ]
    except (ValueError, TypeError):
        return {}
    return {
        name: digest
        for name, digest in listed
        if _OWN_NAME.fullmatch(name) and (folder / name).is_file()
        if sha256(folder / name) == digest
    }


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _refuse_others(folder: Path, names: Collection[str], own: Collection[str]) -> None:
    for name in names:
        if name not in own and ((folder / name).exists() or (folder / name).is_symlink()):
            raise FileFormatError(
                f"the report would replace {folder / name}, which is not an earlier report's or "
                "has been edited: move it, or name another folder"
            )


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    """Rename every file, or none."""
    with contextlib.ExitStack() as undo:
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            undo.callback(_move_back, target, source)
            source.rename(target)
        undo.pop_all()


def _move_back(target: Path, source: Path) -> None:
    if not source.exists():
        target.rename(source)


def _without_manifest(folder: Path) -> list[str]:
    """Recognise a report of version 0.1 by its page, and its other files by what that shows."""
    try:
        page = html.unescape((folder / PAGE).read_text("utf-8"))
        results = json.loads((folder / RESULTS).read_bytes())
        title = results["title"]
        if "leakybayes" not in results["versions"] or "Repeating this report" not in page:
            return []
    except (OSError, ValueError, LookupError, TypeError):
        return []
    found = [folder / PAGE, folder / RESULTS]
    for path in folder.glob("figures/*.svg"):
        found += [path] * (f',{base64.b64encode(path.read_bytes()).decode()}"' in page)
    for path in folder.glob("tables/*.csv"):
        found += [path] * all(f">{name}</th>" in page for name in _header(path))
    if title == "Fit report":
        found += [folder / "comparison.nc", folder / "fits.csv"]
        found += [folder / "recovery.nc"] * bool(results["settings"]["repeats"])
        found += [path for path in folder.glob("excluded.csv") if _header(path) == _EXCLUDED]
    ended = (folder / PAGE).stat().st_mtime + 2  # It was written last: a later file was edited.
    unedited = (path for path in found if path.is_file() and path.stat().st_mtime <= ended)
    return [path.relative_to(folder).as_posix() for path in unedited]


def _header(table: Path) -> list[str]:
    with table.open(encoding="utf-8", errors="replace") as file:
        return next(csv.reader(file), None) or ["?"]
