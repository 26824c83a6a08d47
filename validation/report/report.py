"""A report: sections, their verdict, and what is needed to repeat them."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from leakybayes.catalog import to_plain
from leakybayes.files import PathLike, save, write_csv, write_text
from leakybayes.provenance import FORMAT_VERSION, versions
from leakybayes.validation.report import overview
from leakybayes.validation.report.checks import Check
from leakybayes.validation.report.folder import PAGE, RESULTS, own_files, sha256, staged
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
        self.data = [(path.name, sha256(path)) for path in files]

    @property
    def checks(self) -> list[Check]:
        return [check for section in self.sections for check in section.checks]

    @property
    def passed(self) -> bool:
        """Whether some check passed, and none failed."""
        statuses = {check.status for check in self.checks}
        return "pass" in statuses and "fail" not in statuses

    @property
    def verdict(self) -> str:
        return overview.verdict(self.checks)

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

    def write(self, folder: PathLike, beside: Mapping[str, Any] | None = None) -> Path:
        """Write the page, ``results.json``, ``figures/`` and ``tables/``; return its path.

        They replace an earlier report whole or not at all. `beside` maps the names of further
        files to results or tables.
        """
        folder = Path(folder)
        own = own_files(folder)
        others = (*folder.glob("figures/*"), *folder.glob("tables/*"))
        stems = {p.stem.lower() for p in others if f"{p.parent.name}/{p.name}" not in own}
        with staged(folder) as new:
            for block in (block for section in self.sections for block in section.blocks):
                if isinstance(block, Figure):
                    write_text(block.svg, new / "figures" / f"{_stem(block.name, stems)}.svg")
                elif isinstance(block, Table) and block.name:
                    write_csv(block.rows, new / "tables" / f"{_stem(block.name, stems)}.csv")
            for name, data in (beside or {}).items():
                (write_csv if isinstance(data, pd.DataFrame) else save)(data, new / name)
            write_text(json.dumps(self.to_plain(), indent=1, allow_nan=False) + "\n", new / RESULTS)
            page = render_page(self.sections, self.settings.get("seed") or 0, report=self)
            write_text(page, new / PAGE)
        return folder / PAGE

    def __repr__(self) -> str:
        return f"<Report {self.title!r}: {self.verdict}>"


def _stem(name: str, taken: set[str]) -> str:
    """Return a safe file name that is not yet in `taken`, and add it there."""
    stem = base = re.sub(r"[^a-z0-9]+", "-", name.lower())[:80].strip("-") or "unnamed"
    while stem in taken:
        stem = f"{base}-{len(taken)}" if stem == base else f"{stem}-2"
    taken.add(stem)
    return stem


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _finite(part) for name, part in value.items()}
    if isinstance(value, list):
        return [_finite(part) for part in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
