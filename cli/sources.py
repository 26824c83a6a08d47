"""Where a command's trials come from: files, or a task and a count."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from leakybayes.errors import ParameterError

if TYPE_CHECKING:
    import pandas as pd

DEFAULT_TRIALS = 500


@dataclass(frozen=True)
class Reading:
    """The options of `leakybayes.read_trials`, for a command under `grouped_options`."""

    column: Annotated[
        list[str] | None,
        typer.Option(metavar="ROLE=NAME", help="Map a column, as in stimulus=dur. Repeatable."),
    ] = None
    unit: Annotated[
        list[str] | None,
        typer.Option(metavar="UNIT", help="ms, s or deg; or repeated, as in response=s."),
    ] = None
    where: Annotated[
        list[str] | None,
        typer.Option(metavar="CONDITION", help='Keep rows, as in "phase == test". Repeatable.'),
    ] = None
    categories: Annotated[
        list[str] | None,
        typer.Option(
            metavar="A,B,...", help="Labels of categories 0, 1, ...; or repeated, as in choice=f,j."
        ),
    ] = None
    missing: Annotated[
        list[str] | None,
        typer.Option(metavar="CODE", help="A code for a missed response. Repeatable."),
    ] = None
    filename: Annotated[
        str | None,
        typer.Option(metavar="PATTERN", help='What names say, as in "{subject}_run{run}".'),
    ] = None
    sort_by: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Put each sequence's rows in this order.")
    ] = None
    period: Annotated[
        float | None, typer.Option(metavar="DEGREES", help="Where angles wrap: 180 or 360.")
    ] = None
    skip_bad_files: Annotated[
        bool, typer.Option("--skip-bad-files", help="Go on without files that cannot be used.")
    ] = False
    header: Annotated[
        str | None, typer.Option(metavar="A,B,...", help="Column names, if the files have none.")
    ] = None
    decimal: Annotated[str | None, typer.Option(help="The decimal mark, if ambiguous.")] = None
    encoding: Annotated[str | None, typer.Option(help="Of text files. [default: UTF-8]")] = None
    sheet: Annotated[str | None, typer.Option(help="Or MATLAB variable, among several.")] = None

    def read(self, paths: Sequence[Path]) -> "pd.DataFrame":
        """Read trial files, and say which rows were left out and how labels were numbered."""
        from leakybayes.cli.specs import parse_pairs
        from leakybayes.tasks.reading import describe_excluded, read_trials

        trials = read_trials(
            list(paths),
            columns={role: name or None for role, name in parse_pairs(self.column).items()},
            unit=_one_or_by_role(self.unit, str),
            where=self.where,
            categories=_one_or_by_role(self.categories, lambda labels: labels.split(",")),
            missing=self.missing or (),
            filename=self.filename,
            sort_by=self.sort_by,
            period=self.period,
            skip_bad_files=self.skip_bad_files,
            header=self.header,
            decimal=self.decimal,
            encoding=self.encoding or "utf-8-sig",
            sheet=self.sheet,
        )
        for line in [*describe_excluded(trials), *trials.attrs["notes"]]:
            typer.echo(line, err=True)
        if labels := trials.attrs["categories"]:
            numbered = ", ".join(f"{number} = {label}" for number, label in enumerate(labels))
            typer.echo(f"Categories: {numbered}", err=True)
        return trials


@dataclass(frozen=True)
class TrialSource(Reading):
    """Files or a task, for a command under `grouped_options`."""

    trials: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="A file, folder or pattern. Repeatable."),
    ] = None
    task: Annotated[
        str | None, typer.Option(help='Draw trials from a task, such as "ChangePoint(alpha=0.7)".')
    ] = None
    n_trials: Annotated[
        int | None,
        typer.Option("--n-trials", "-n", help=f"How many to draw. [default: {DEFAULT_TRIALS}]"),
    ] = None

    def load(self, seed: int) -> "pd.DataFrame":
        """Read the files, or draw from the task with this seed."""
        from leakybayes.cli.specs import parse_task

        if self.trials and self.task is None and self.n_trials is None:
            return self.read(self.trials)
        if self.trials or self.task is None:
            raise ParameterError(
                "give either --trials FILE, or --task (such as ChangePoint) with --n-trials"
            )
        if any(getattr(self, name) for name in vars(Reading())):
            raise ParameterError("the options for reading files do not apply to --task")
        count = DEFAULT_TRIALS if self.n_trials is None else self.n_trials
        return parse_task(self.task).sample(count, seed=seed)


def _one_or_by_role(given: list[str] | None, convert: Callable[[str], Any]) -> Any:
    """Read an option that is given once for all roles, or repeated as ``role=value``."""
    from leakybayes.cli.specs import parse_pairs

    if not given:
        return None
    if len(given) == 1 and "=" not in given[0]:
        return convert(given[0])
    return {role: convert(text) for role, text in parse_pairs(given).items()}
