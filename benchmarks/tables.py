"""Rows as Markdown, and their place in docs/benchmarks.md."""

import importlib.metadata
import os
import platform
import re
from collections.abc import Iterable
from pathlib import Path

from benchmarks.harness import CLOCK_VARIABLE, Row

HEADER = ("Case", "Size", "Through", "Time", "Peer", "Peer's time", "Speed-up", "Note")


def section(docstring: str, rows: Iterable[Row]) -> str:
    """Return a feature's heading, method, table and hardware. Empty columns are left out."""
    title, _, method = docstring.partition("\n")
    body = [line for row in rows for line in lines(row)]
    columns = [column for column in zip(HEADER, *body, strict=True) if any(column[1:])]
    table = [f"| {' | '.join(line)} |" for line in zip(*columns, strict=True)]
    table.insert(1, "|---" * len(columns) + "|")
    parts = (f"## {title.rstrip('.')}", method.strip(), "\n".join(table), f"*{hardware()}*")
    return "\n\n".join(filter(None, parts))


def hardware() -> str:
    """Describe the machine and the clock in one line."""
    cpuinfo = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    processor = named[1] if named else platform.processor()
    libraries = ", ".join(f"{n} {importlib.metadata.version(n)}" for n in ("NumPy", "Numba"))
    clock = "CPU" if os.environ.get(CLOCK_VARIABLE) == "cpu" else "Wall"
    return (
        f"{clock} time on {processor} ({platform.machine()}, {os.cpu_count()} cores), "
        f"{platform.system()}, Python {platform.python_version()}, {libraries}."
    )


def with_section(page: str, feature: str, text: str) -> str:
    """Return `page` with a feature's section replaced, or added at the end."""
    opening, closing = f"<!-- {feature} -->", f"<!-- /{feature} -->"
    before, found, rest = page.partition(opening)
    after = rest.partition(closing)[2] if found else "\n"
    return f"{before.rstrip()}\n\n{opening}\n{text}\n{closing}{after}"


def duration(seconds: float) -> str:
    """Write a time to three figures."""
    return f"{_figures(seconds)} s" if seconds >= 1 else f"{_figures(seconds * 1000)} ms"


def lines(row: Row) -> list[tuple[str, ...]]:
    """Return a line of cells for each peer; only the first repeats the case."""
    peers = [
        (name, duration(peer.seconds), f"**{_figures(peer.seconds / row.ours.seconds)}×**")
        for name, peer in row.peers.items()
    ] or [("", "", "")]
    first = (row.case, row.size, row.ours.route, duration(row.ours.seconds), *peers[0], row.note)
    return [first, *(("", "", "", "", *peer, "") for peer in peers[1:])]


def _figures(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
