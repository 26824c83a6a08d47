"""`leakybayes rerun`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from leakybayes.cli import options
from leakybayes.cli.printing import faults_unsaid, finish
from leakybayes.cli.sources import Reading


@options.grouped_options
def command(
    result: options.ResultArgument,
    reading: Reading,
    output: options.OutputOption = None,
    define: Annotated[
        Path | None, typer.Option(metavar="FILE.py", help="The file that defines your own model.")
    ] = None,
    trials: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="The same trials again, for a fit or a sweep of a file."),
    ] = None,
) -> None:
    """Repeat a saved result from its provenance. Exits with 1 if the numbers differ."""
    from leakybayes.cli.specs import load_file
    from leakybayes.provenance import versions
    from leakybayes.validation.results import (
        ROUNDING,
        differences,
        open_result,
        run_again,
        why_different,
    )

    saved = open_result(result)
    options.check_output(output, [result, *(trials or ())] if result.is_file() else trials or ())
    if define is not None:
        load_file(define)
    table = reading.read(trials) if trials else None
    with faults_unsaid():
        repeat = run_again(saved, table)
    for name, version in json.loads(saved.attrs["versions"]).items():
        if version != versions().get(name):
            typer.echo(f"{name} was {version} and is now {versions().get(name)}")
    if changed := differences(saved, repeat, ROUNDING):
        typer.echo(f"Differs in {', '.join(changed)}\n{why_different(saved)}")
    elif differences(saved, repeat):
        typer.echo(f"The same as {result}, but for rounding")
    else:
        typer.echo(f"Identical to {result}")
    finish(repeat, output)
    if changed:
        raise typer.Exit(1)
