"""`leakybayes plot`."""

from pathlib import Path
from typing import Annotated

import typer

from leakybayes.cli.options import ResultArgument, check_place


def command(
    result: ResultArgument,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A .svg, .pdf or .png file. [default: RESULT.svg]"),
    ] = None,
    variable: Annotated[
        str | None, typer.Option(help="The metric of a sweep, or the trace of a simulation.")
    ] = None,
    trials: Annotated[
        tuple[int, int] | None,
        typer.Option(metavar="FIRST STOP", help="The trials of a simulation to show, from 0."),
    ] = None,
) -> None:
    """Draw a saved simulation, sweep, fit or comparison."""
    from leakybayes import plot

    output = output or result.with_suffix(".svg")
    check_place(output)
    plot(result, output, variable=variable, trials=trials)
    typer.echo(f"Saved {output}")
