"""Where a command's trials come from: files, or a task and a count."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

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
        typer.Option(metavar="OURS=YOURS", help="Map a column, as in stimulus=dur. Repeatable."),
    ] = None
    unit: Annotated[str | None, typer.Option(help="The unit of times in the files: ms or s.")] = (
        None
    )

    def read(self, paths: Sequence[Path]) -> "pd.DataFrame":
        """Read trial files."""
        from leakybayes import read_trials
        from leakybayes.cli.specs import parse_pairs

        return read_trials(list(paths), columns=parse_pairs(self.column), unit=self.unit)


@dataclass(frozen=True)
class TrialSource(Reading):
    """Files or a task, for a command under `grouped_options`."""

    trials: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="A file of trials. Repeatable.")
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
        if any(getattr(self, name) is not None for name in vars(Reading())):
            raise ParameterError("the options for reading files do not apply to --task")
        count = DEFAULT_TRIALS if self.n_trials is None else self.n_trials
        return parse_task(self.task).sample(count, seed=seed)
