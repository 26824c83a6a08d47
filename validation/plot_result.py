"""`plot`: the standard figure of any result."""

import inspect

import xarray as xr

from leakybayes.errors import ParameterError
from leakybayes.files import PathLike
from leakybayes.validation.plots.style import StyledFigure, check_figure_path
from leakybayes.validation.results import for_kind, open_result

_PLOTS = {
    "activity": "plots.activity:plot_activity",
    "simulate": "plots.simulations:plot_simulation",
    "sweep": "sweeps.plots:plot_sweep",
    "fit": "fitting.plots:plot_fit",
    "compare": "comparison.plots:plot_comparison",
    "recover": "comparison.plots:plot_recovery",
}


def plot(
    result: xr.Dataset | xr.DataArray | PathLike,
    output: PathLike | None = None,
    *,
    variable: str | None = None,
    trials: tuple[int, int] | None = None,
) -> StyledFigure:
    """Draw a simulation, sweep, fit, comparison, recovery or analysis of spikes as a figure.

    Parameters
    ----------
    result
        The Dataset, its netCDF file, or a sweep's store.
    output
        An SVG, PDF or PNG file to write.
    variable
        The metric of a sweep, or the one trace of a simulation to show.
    trials
        The (first, stop) rows of a simulation to show. By default: 100 trials of predictions,
        all trials of responses, and 10 trials of spikes and traces.

    Examples
    --------
    >>> import leakybayes as lb
    >>> run = lb.simulate(lb.observers.EXP(), lb.tasks.ChangePoint().sample(200, seed=1))
    >>> plot(run, trials=(50, 120)).axes[0].get_xlabel()
    'Trial'
    """
    if output is not None:
        check_figure_path(output)
    if isinstance(result, xr.DataArray):
        result = result.to_dataset(name=result.name or "value", promote_attrs=True)
    result = open_result(result)
    draw = for_kind(result, _PLOTS, "plot")
    given = {"variable": variable, "trials": trials}
    choices = {name: value for name, value in given.items() if value is not None}
    for name in choices.keys() - inspect.signature(draw).parameters.keys():
        raise ParameterError(f"{name} does not apply to a result of {result.attrs['kind']}")
    figure = draw(result, **choices)
    if output is not None:
        figure.save(output)
    return figure
