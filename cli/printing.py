"""What several commands print."""

import warnings
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from leakybayes.errors import LeakyBayesWarning

if TYPE_CHECKING:
    import xarray as xr


def finish(result: "xr.Dataset", output: Path | None) -> None:
    """Save a result if asked; then, if its status is a fault, say so and exit with 1."""
    from leakybayes.files import save

    if output is not None:
        save(result, output)
        typer.echo(f"Saved {output}")
    if result.attrs.get("status", "ok") != "ok":
        typer.echo(f"Fault: {result.attrs['status']}", err=True)
        raise typer.Exit(1)


def faults_unsaid() -> AbstractContextManager[None]:
    """Hold back the warning about a result's fault, which `finish` will print."""
    return warnings.catch_warnings(action="ignore", category=LeakyBayesWarning)
