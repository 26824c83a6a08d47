"""A report: sections, their verdict, and what is needed to repeat them."""

import hashlib
import json
import math
import re
import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from leakybayes.catalog import to_plain
from leakybayes.errors import FileFormatError
from leakybayes.files import PathLike, write_csv, write_text
from leakybayes.provenance import FORMAT_VERSION, versions
from leakybayes.validation.report.checks import Check
from leakybayes.validation.report.page import render_page
from leakybayes.validation.report.sections import Figure, Section, Table


class Report:
    """Checks, figures and tables that `write` turns into a page and files.

    `settings` are the seed and other arguments needed to repeat the work.
    """

    def __init__(
        self, title: str, summary: str, sections: Sequence[Section], settings: Mapping[str, Any]
    ) -> None:
        self.title, self.summary, self.sections = title, summary, list(sections)
        self.settings = dict(settings)
        self.versions = versions()
        files = dict.fromkeys(Path(path) for section in sections for path in section.data)
        #: The name and SHA-256 of each data file.
        self.data = [(path.name, _sha256(path)) for path in files]

    @property
    def checks(self) -> list[Check]:
        return [check for section in self.sections for check in section.checks]

    @property
    def passed(self) -> bool:
        """Whether something was checked, and no check failed."""
        return {check.status for check in self.checks} - {"not applicable"} == {"pass"}

    @property
    def verdict(self) -> str:
        counts = Counter(check.status for check in self.checks)
        if counts.keys() == {"not applicable"}:
            return "No check applies, so nothing was validated"
        return (
            f"{counts['pass']} passed, {counts['fail']} failed, "
            f"{counts['not applicable']} not applicable"
        )

    def to_plain(self) -> dict[str, Any]:
        """Return the contents of ``results.json``, with null for what is not a finite number."""
        checks = [
            check.to_plain() | {"section": section.title}
            for section in self.sections
            for check in section.checks
        ]
        results = {
            "format_version": FORMAT_VERSION,
            "title": self.title,
            "passed": self.passed if checks else None,
            "checks": checks,
            "settings": self.settings,
            "versions": self.versions,
            "data": [{"file": name, "sha256": digest} for name, digest in self.data],
        }
        return _finite(to_plain(results))

    def write(self, folder: PathLike) -> Path:
        """Write the page, ``results.json``, ``figures/`` and ``tables/``; return its path."""
        folder = Path(folder)
        stems: set[str] = set()
        for block in (block for section in self.sections for block in section.blocks):
            if isinstance(block, Figure):
                write_text(block.svg, folder / "figures" / f"{_stem(block.name, stems)}.svg")
            elif isinstance(block, Table) and block.name:
                write_csv(block.rows, folder / "tables" / f"{_stem(block.name, stems)}.csv")
        results = json.dumps(self.to_plain(), indent=1, allow_nan=False)
        write_text(results + "\n", folder / "results.json")
        write_text(
            render_page(self.sections, self.settings.get("seed") or 0, report=self),
            folder / "index.html",
        )
        return folder / "index.html"

    def __repr__(self) -> str:
        return f"<Report {self.title!r}: {self.verdict}>"


def check_report_folder(folder: PathLike) -> None:
    """Refuse a folder that `Report.write` cannot write to. Call it before long work."""
    existing = next(path for path in (Path(folder), *Path(folder).parents) if path.exists())
    try:
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        message = f"cannot write a report to {folder}: {existing}: {error.strerror}"
        raise FileFormatError(message) from None


def _stem(name: str, taken: set[str]) -> str:
    """Return a safe file name that is not yet in `taken`, and add it there."""
    stem = base = re.sub(r"[^a-z0-9]+", "-", name.lower())[:80].strip("-") or "unnamed"
    while stem in taken:
        stem = f"{base}-{len(taken)}" if stem == base else f"{stem}-2"
    taken.add(stem)
    return stem


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _finite(part) for name, part in value.items()}
    if isinstance(value, list):
        return [_finite(part) for part in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
