"""Start-up."""

from collections.abc import Iterator

from benchmarks.harness import Row, time_command


def rows(long: bool) -> Iterator[Row]:
    yield Row("`leakybayes --help`", "", time_command("--help"))
