"""`leakybayes simulate`."""

import math
from typing import TYPE_CHECKING, Annotated, Any

import typer

from leakybayes.cli import options
from leakybayes.cli.printing import faults_unsaid, finish
from leakybayes.cli.sources import TrialSource
from leakybayes.errors import LeakyBayesError, ParameterError

if TYPE_CHECKING:
    import xarray as xr


@options.grouped_options
def command(
    model: options.ModelArgument,
    source: TrialSource,
    output: options.OutputOption = None,
    changes: options.SetOption = None,
    record: Annotated[
        list[str] | None,
        typer.Option(metavar="WHAT", help="spikes, traces or a variable: memory1.v. Repeatable."),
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
    _print_measures(run)
    finish(run, output)


def _print_measures(result: "xr.Dataset") -> None:
    from leakybayes.validation.measures import Run, measures_for

    run = Run.of(result)
    for measure in measures_for(run).values():
        if measure.applies(run):
            try:
                value = measure(run)
            except LeakyBayesError as problem:  # The run itself is sound, and must be saved.
                typer.echo(f"{measure.label}: unknown, since {problem}")
                continue
            if not math.isnan(value):
                typer.echo(f"{measure.label}: {value:.4g} {measure.unit}".rstrip())
