"""`leakybayes models`."""

import textwrap
from typing import Annotated

import typer


def command(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME]...", help="Show only these.")
    ] = None,
    brief: Annotated[bool, typer.Option("--brief", help="Leave out the parameters.")] = False,
) -> None:
    """List the models, tasks, priors and costs with their parameters, units and defaults."""
    from leakybayes.catalog import built_in_classes, find_class
    from leakybayes.discovery import parameter_table, summary

    for described in [find_class(name) for name in names] if names else built_in_classes():
        package = described.__module__.split(".")[1]
        typer.secho(f"{package}.{described.__name__}", bold=True, nl=False)
        typer.echo(f": {summary(described)}")
        if brief:
            continue
        for name, default, unit, meaning in parameter_table(described).itertuples(index=False):
            setting = f"    {name} = {default} {unit}".rstrip().ljust(36) + "  "
            typer.echo(textwrap.fill(setting + meaning, 100, subsequent_indent=" " * 38))
        typer.echo()
