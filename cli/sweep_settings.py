"""The options of `leakybayes sweep`, from the command line or, by the same names, from TOML."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from leakybayes.cli import options
from leakybayes.cli.sources import TrialSource


@dataclass(frozen=True)
class SweepSettings(TrialSource):
    """Every option is None until given, so that the command line can overrule a file."""

    vary: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=VALUES",
            help="A list (alpha=0.5,0.7), even steps (alpha=0:1:11, neurons=50:800:5:log) or, "
            'with --samples, a range ("alpha=Range(0, 1)"). task.alpha is the task\'s; '
            "alpha,task.alpha sets both. Repeatable.",
        ),
    ] = None
    set: options.SetOption = None
    samples: Annotated[int | None, typer.Option(help="Sobol points to cover the ranges.")] = None
    repeats: Annotated[int | None, typer.Option(help="Seeds for each cell. [default: 1]")] = None
    metric: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Built in, or my_file.py:function. Repeatable."),
    ] = None
    exact: Annotated[
        str | None, typer.Option(metavar="MODEL", help="What rmse_to_exact compares with.")
    ] = None
    record: Annotated[
        list[str] | None,
        typer.Option(metavar="WHAT", help="Spikes or traces that your metrics read. Repeatable."),
    ] = None
    seed: options.SeedOption = None
    engine: Annotated[
        str | None, typer.Option(metavar="fast|brian2", help="What simulates a circuit.")
    ] = None
    store: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Keep finished cells here; the same command resumes."),
    ] = None
    workers: Annotated[int | None, typer.Option("--workers", "-j", help="Processes to use.")] = None
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None
    output: options.OutputOption = None
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the first metric: .svg, .pdf or .png.")
    ] = None
