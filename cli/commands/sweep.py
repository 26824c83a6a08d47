"""`leakybayes sweep`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from leakybayes.cli import options
from leakybayes.cli.printing import faults_unsaid
from leakybayes.cli.sweep_settings import SweepSettings, read_sweep_file
from leakybayes.errors import ParameterError

if TYPE_CHECKING:
    import xarray as xr

    from leakybayes.validation.sweeps import Sweep

SHOWN_CELLS = 10


@options.grouped_options
def command(
    model: Annotated[
        str,
        typer.Argument(
            metavar="MODEL|FILE.toml",
            help='A model, such as "ExpCircuit(alpha=0.7)", or a file that holds these options.',
        ),
    ],
    settings: SweepSettings,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only estimate the cells, time and memory.")
    ] = False,
) -> None:
    """Run a model over a grid or Sobol samples of parameters. Exits with 1 if a cell fails."""
    from leakybayes.parallel import connect

    if model.lower().endswith(".toml"):
        model, settings = read_sweep_file(Path(model), settings)
    _check_outputs(settings)
    plan = _plan(model, settings)
    workers = 1 if settings.workers is None else settings.workers
    if dry_run:
        typer.echo(plan.estimate(workers=workers))
        return
    with connect(settings.scheduler) as executor, faults_unsaid():
        result = plan.run(workers=workers, executor=executor)
    _finish(result, settings)


def _check_outputs(settings: SweepSettings) -> None:
    inputs, store = settings.trials or (), settings.store
    options.check_output(settings.output)
    options.check_place(settings.output, inputs, store)
    options.check_place(settings.plot, store=store)
    if store and any(store.resolve() == path.resolve() for path in inputs):
        raise ParameterError(f"the store {store} is also an input: name another folder")
    if settings.plot:
        from leakybayes.validation.plots.style import check_figure_path

        check_figure_path(settings.plot)


def _plan(model: str, settings: SweepSettings) -> "Sweep":
    from leakybayes.cli.specs import parse_model, parse_task
    from leakybayes.cli.sweep_values import parse_metric, parse_parameters
    from leakybayes.validation.sweeps import Sweep

    if not settings.vary and settings.repeats is None:
        raise ParameterError("name what to sweep, as in --vary alpha=0.5,0.7")
    named: dict[str, Any] = {
        name: getattr(settings, name)
        for name in ("n_trials", "samples", "repeats", "seed", "engine", "record", "store")
        if getattr(settings, name) is not None
    }
    built, parameters = parse_model(model, settings.set), parse_parameters(settings.vary)
    table = settings.load(seed=0)  # For a task this only checks the options: each repeat draws.
    return Sweep(
        built,
        parse_task(settings.task) if settings.task else table,
        parameters,
        metrics=[parse_metric(text) for text in settings.metric or ()] or None,
        exact=parse_model(settings.exact) if settings.exact else None,
        **named,
    )


def _finish(result: "xr.Dataset", settings: SweepSettings) -> None:
    from leakybayes.files import save
    from leakybayes.validation.sweeps.results import best_cells
    from leakybayes.validation.sweeps.runner import FAILED, OK

    if settings.output:
        save(result, settings.output)
    typer.echo(f"{result['status'].size:,} cells, seed {result.attrs['seed']}")
    typer.echo(best_cells(result, SHOWN_CELLS).to_string(index=False, float_format="{:.4g}".format))
    if settings.plot:
        from leakybayes.validation.sweeps.plots import plot_sweep

        plot_sweep(result).save(settings.plot)
    for path in filter(None, (settings.output, settings.plot)):
        typer.echo(f"Saved {path}")
    if result.attrs["status"] != OK:
        typer.echo(f"Warning: {result.attrs['status']}", err=True)
    if any(said.startswith(FAILED) for said in set(result["status"].values.flat)):
        raise typer.Exit(1)
