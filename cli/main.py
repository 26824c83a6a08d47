"""The `leakybayes` program. Commands import their libraries when run, to keep --help quick."""

import gc
import importlib
import io
import pkgutil
import sys
import warnings
from typing import Annotated

import typer

import leakybayes
from leakybayes.cli import commands
from leakybayes.errors import LeakyBayesError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for _module in pkgutil.iter_modules(commands.__path__):
    app.command(_module.name)(
        importlib.import_module(f"{commands.__name__}.{_module.name}").command
    )


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"leakybayes {leakybayes.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version and exit.", callback=_print_version)
    ] = False,
) -> None:
    """Simulate, sweep, fit and validate circuits and Bayesian observers."""


def main() -> None:
    """Run the command line; a problem that the user can fix is one line, with exit status 2."""
    # Importing the libraries makes many objects and no garbage; searching it took a third of a run.
    gc.set_threshold(200_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # Not every encoding has α.
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    try:
        app()
    except (LeakyBayesError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(2)
    finally:
        gc.freeze()
