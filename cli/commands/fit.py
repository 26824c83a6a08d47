"""`leakybayes fit`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from leakybayes.cli import options
from leakybayes.cli.printing import finish
from leakybayes.cli.sources import Reading
from leakybayes.errors import ParameterError

if TYPE_CHECKING:
    import xarray as xr

MAX_PRINTED = 30


@options.grouped_options
def command(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="Files, folders or patterns of trials.")
    ],
    reading: Reading,
    models: Annotated[
        list[str] | None,
        typer.Option(
            "--model",
            "-m",
            metavar="MODEL",
            help='Such as DBM or "EXP(gains=optimal)". Repeatable. [default: the usual rivals]',
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", help="A folder for the report, or a .csv or .nc for the fits alone."
        ),
    ] = None,
    free: Annotated[
        str | None, typer.Option(metavar="A,B,...", help="The parameters to fit in each --model.")
    ] = None,
    by: Annotated[
        str | None,
        typer.Option(metavar="A,B,...", help='Columns to fit apart; "" pools. [default: subject]'),
    ] = None,
    response: Annotated[
        str | None,
        typer.Option(help="choice, report, updated_report or reaction_time, if there are several."),
    ] = None,
    coding: Annotated[
        str, typer.Option(metavar="outcome|repetition", help="What a sequence model learns.")
    ] = "outcome",
    criterion: Annotated[
        str, typer.Option(metavar="bic|aic|cross_validation", help="What selects a model.")
    ] = "bic",
    folds: Annotated[int, typer.Option(min=0, help="Folds of cross-validation; 0 for none.")] = 6,
    repeats: Annotated[
        int | None,
        typer.Option(min=0, help="Studies simulated for the report's recovery. [default: 3 to 20]"),
    ] = None,
    simulations: Annotated[
        int | None, typer.Option(help="Runs of a circuit behind each likelihood. [default: 4]")
    ] = None,
    seed: options.SeedOption = None,
    engine: options.EngineOption = "fast",
    workers: options.WorkersOption = 1,
) -> None:
    """Fit models to people's trials, compare them, and write a report."""
    from leakybayes.cli.specs import parse_model
    from leakybayes.validation import comparison, fitting
    from leakybayes.validation.comparison.defaults import sized_to

    is_report = output is not None and (output.is_dir() or not output.suffix[1:].isalpha())
    if output is not None and not is_report:
        if output.suffix.lower() not in (".csv", ".nc"):
            raise ParameterError(f"--output {output}: name a folder, or a .csv or .nc file")
        options.check_output(output, files)
    elif output is not None:
        options.check_place(output / "fits.csv", files)
    if not models and (free, simulations) != (None, None):
        raise ParameterError("--free and --simulations need a --model")
    own: dict[str, Any] = {"free": _names(free), "simulations": simulations}
    parsed = {text: parse_model(text) for text in models or ()}
    trials = reading.read(files)
    named: Any = {text: (sized_to(model, trials, coding), own) for text, model in parsed.items()}
    if by is None and "subject" not in trials:
        typer.echo(
            "There is no subject column, so the trials are fitted as one person's.", err=True
        )
    named = named or comparison.usual_models(trials, response, coding)
    shared: dict[str, Any] = {"by": _names(by), "response": response, "coding": coding}
    shared |= {"seed": seed, "engine": engine, "workers": workers}
    comparing: dict[str, Any] = shared | {"criterion": criterion, "folds": folds or None}

    if output is not None and is_report:
        from leakybayes.tasks.reading.files import find_files
        from leakybayes.validation.comparison.report import fit_report

        paths = list(find_files(files).values())
        result = fit_report(trials, output, named, repeats=repeats, files=paths, **comparing)
        _print_comparison(result)
        typer.echo(f"Wrote {output / 'index.html'}")
        return
    if len(named) > 1:
        result = comparison.compare(named, trials, **comparing)
        _print_comparison(result)
    else:
        ((model, _),) = named.values()
        result = fitting.fit(model, trials, **shared | own)
        table = result.to_dataframe().query("status != 'no trials'")
        table = table.drop(columns=["aic", "bic", "converged", "at_bound"]).reset_index()
        typer.echo(table.to_string(index=False, max_rows=MAX_PRINTED, float_format=_number))
    finish(result, output)


def _names(text: str | None) -> list[str] | None:
    return None if text is None else [name.strip() for name in text.split(",") if name.strip()]


def _number(value: float) -> str:
    return f"{value:.1f}" if abs(value) >= 100 else f"{value:.4g}"


def _print_comparison(result: "xr.Dataset") -> None:
    from leakybayes.validation.comparison.findings import comparison_finding, model_table

    typer.echo(model_table(result).to_string(index=False, float_format=_number))
    typer.echo(result.attrs.get("finding") or comparison_finding(result))
