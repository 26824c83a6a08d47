"""`leakybayes export`."""

from pathlib import Path
from typing import Annotated

import typer

from leakybayes.cli.options import ResultArgument, check_place
from leakybayes.errors import FileFormatError


def command(
    result: ResultArgument,
    output: Annotated[Path, typer.Option("--output", "-o", help="A .nwb or .csv file.")],
) -> None:
    """Convert a saved result to NWB (spikes, traces and trials) or to a CSV table."""
    from leakybayes.files import save
    from leakybayes.validation.export import to_nwb
    from leakybayes.validation.results import open_result

    write = {".nwb": to_nwb, ".csv": save}.get(output.suffix.lower())
    if write is None:
        raise FileFormatError(f"cannot export to {output}: name a file that ends in .nwb or .csv")
    check_place(output)
    write(open_result(result), output)
    typer.echo(f"Saved {output}")
