"""`leakybayes validate`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from leakybayes.cli.options import EngineOption, SetOption, check_place, grouped_options
from leakybayes.cli.sources import TrialSource
from leakybayes.errors import ParameterError


@grouped_options
def command(
    source: TrialSource,
    model: Annotated[
        str | None,
        typer.Argument(metavar="[MODEL]", help="Your own model, in place of the built-in ones."),
    ] = None,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The folder for the report.")
    ] = Path("report"),
    suite: Annotated[str, typer.Option(help="circuits, ryali2018, sohn2021 or rl.")] = "circuits",
    data: Annotated[Path | None, typer.Option(help="The folder of human data.")] = None,
    quick: Annotated[bool, typer.Option("--quick", help="Shorten long runs.")] = False,
    changes: SetOption = None,
    seed: Annotated[int, typer.Option(help="Fixes the report.")] = 1,
    engine: EngineOption = "fast",
    workers: Annotated[
        int | None,
        typer.Option(
            "--workers",
            "-j",
            help="Processes. [default: up to 4 for the built-in circuits, else 1]",
        ),
    ] = None,
) -> None:
    """Run a suite of checks and write its report. Exits with 1 if a check fails or none applies."""
    import loky

    from leakybayes import validate
    from leakybayes.cli.specs import parse_model
    from leakybayes.validation.report.page import format_measured

    check_place(output / "index.html", source.trials or ())
    if changes and model is None:
        raise ParameterError("--set needs a model to change")
    if workers is None:
        workers = min(loky.cpu_count(), 4) if model is None and suite == "circuits" else 1
    settings: dict[str, Any] = {"seed": seed, "engine": engine, "workers": workers}
    own = None if model is None else parse_model(model, changes)
    if source != TrialSource():
        settings["trials"] = source.load(seed)
    report = validate(own, suite=suite, output=output, quick=quick, data=data, **settings)
    for check in report.checks:
        if not check.skipped:
            scored = f"{format_measured(check)} ({check.threshold}) {check.fault}"
            typer.echo(f"{check.status}  {check.name}: {scored}".strip())
    typer.echo(f"{report.verdict}. Wrote {output / 'index.html'}")
    if not report.passed:
        raise typer.Exit(1)
