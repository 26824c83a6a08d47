"""`leakybayes sweep`."""

from typing import TYPE_CHECKING, Annotated

import typer

from leakybayes.cli import options
from leakybayes.cli.printing import faults_unsaid
from leakybayes.cli.sweep_settings import SweepSettings
from leakybayes.errors import ParameterError

if TYPE_CHECKING:
    import xarray as xr

    from leakybayes.cli.sweep_request import SweepRequest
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
    from leakybayes.cli.sweep_request import sweep_request
    from leakybayes.parallel import connect

    request = sweep_request(model, settings)
    _check_outputs(request)
    plan = _plan(request)
    if dry_run:
        typer.echo(plan.estimate(workers=request.workers))
        return
    with connect(request.scheduler) as executor, faults_unsaid():
        result = plan.run(workers=request.workers, executor=executor)
    _finish(result, request)


def _check_outputs(request: "SweepRequest") -> None:
    inputs, store = request.source.trials or (), request.store
    options.check_output(request.output)
    options.check_place(request.output, inputs, store)
    options.check_place(request.plot, store=store)
    if store and any(store.resolve() == path.resolve() for path in inputs):
        raise ParameterError(f"the store {store} is also an input: name another folder")
    if request.plot:
        from leakybayes.validation.plots.style import check_figure_path

        check_figure_path(request.plot)


def _plan(request: "SweepRequest") -> "Sweep":
    from leakybayes.cli.specs import parse_model, parse_task
    from leakybayes.cli.sweep_values import parse_metric, parse_parameters
    from leakybayes.validation.sweeps import Sweep

    if not request.vary and request.repeats is None:
        raise ParameterError("name what to sweep, as in --vary alpha=0.5,0.7")
    plain = {"samples", "repeats", "seed", "engine", "record", "store"}
    model, parameters = parse_model(request.model, request.set), parse_parameters(request.vary)
    source = request.source
    table = source.load(seed=0)  # For a task this only checks the options: each repeat draws.
    return Sweep(
        model,
        parse_task(source.task) if source.task else table,
        parameters,
        n_trials=source.n_trials,
        metrics=[parse_metric(text) for text in request.metric] or None,
        exact=parse_model(request.exact) if request.exact else None,
        **request.model_dump(include=plain, exclude_none=True),
    )


def _finish(result: "xr.Dataset", request: "SweepRequest") -> None:
    from leakybayes.files import save
    from leakybayes.validation.sweeps.results import best_cells
    from leakybayes.validation.sweeps.runner import FAILED, OK

    if request.output:
        save(result, request.output)
    typer.echo(f"{result['status'].size:,} cells, seed {result.attrs['seed']}")
    typer.echo(best_cells(result, SHOWN_CELLS).to_string(index=False, float_format="{:.4g}".format))
    if request.plot:
        from leakybayes.validation.sweeps.plots import plot_sweep

        plot_sweep(result).save(request.plot)
    for path in filter(None, (request.output, request.plot)):
        typer.echo(f"Saved {path}")
    if result.attrs["status"] != OK:
        typer.echo(f"Warning: {result.attrs['status']}", err=True)
    if any(said.startswith(FAILED) for said in set(result["status"].values.flat)):
        raise typer.Exit(1)
