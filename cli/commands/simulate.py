"""`leakybayes simulate`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from leakybayes.cli import options
from leakybayes.cli.printing import faults_unsaid, finish
from leakybayes.cli.sources import TrialSource
from leakybayes.errors import ParameterError, UnsupportedError

if TYPE_CHECKING:
    import xarray as xr

    from leakybayes.model import Model


@options.grouped_options
def command(
    model: options.ModelArgument,
    source: TrialSource,
    output: options.OutputOption = None,
    changes: options.SetOption = None,
    record: Annotated[
        list[str] | None,
        typer.Option(metavar="WHAT", help="spikes, traces or a variable: memory.v. Repeatable."),
    ] = None,
    seed: options.SeedOption = None,
    engine: options.EngineOption = "fast",
) -> None:
    """Run a model on trials. Exits with 1 if it saturates, falls silent or diverges."""
    from leakybayes.cli.specs import parse_model
    from leakybayes.seeds import resolve_seed
    from leakybayes.simulation import simulate

    options.check_output(output, source.trials or ())
    if record and (output is None or output.suffix.lower() != ".nc"):
        raise ParameterError("--record needs --output FILE.nc: a CSV holds no spikes or traces")
    built, seed = parse_model(model, changes), resolve_seed(seed)
    trials = source.load(seed)
    settings: dict[str, Any] = {"seed": seed, "engine": engine, "record": record or ()}
    with faults_unsaid():
        run = simulate(built, trials, **settings)
    typer.echo(f"{type(built).__name__}: {len(trials):,} trials, seed {seed}")
    if "prediction" in run:
        _print_errors(built, run)
    elif "response" in run and "stimulus" in run:
        _print_responses(run)
    finish(run, output)


def _print_errors(model: "Model", run: "xr.Dataset") -> None:
    from leakybayes.validation.references import formula_and_exact, predictions, rmse

    for observer in formula_and_exact(dict(model)):
        if type(observer) is not type(model):
            try:
                error = f"{rmse(run['prediction'], predictions(observer, run)):.4f}"
            except UnsupportedError as problem:  # The run itself is sound, and must be saved.
                error = f"unknown, since {problem}"
            typer.echo(f"RMSE to {type(observer).__name__}: {error}")


def _print_responses(run: "xr.Dataset") -> None:
    error = (run["response"] - run["stimulus"].astype(float)).to_series()
    unit = run["response"].attrs.get("units", "")
    typer.echo(f"Response - stimulus: mean {error.mean():.1f}, SD {error.std():.1f} {unit}")
    if missed := error.isna().sum():
        typer.echo(f"Missed responses: {missed:,}")
