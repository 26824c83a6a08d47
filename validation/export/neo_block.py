"""A simulation as Neo objects, for Elephant and the tools built on it."""

import warnings
from typing import TYPE_CHECKING

import numpy as np
import xarray as xr

from leakybayes.errors import LeakyBayesWarning, MissingExtraError, ParameterError
from leakybayes.validation.activity.events import END, START
from leakybayes.validation.export.timeline import Timeline

if TYPE_CHECKING:
    import neo


def to_neo(
    run: xr.Dataset,
    event: str = START,
    window: tuple[float, float | None] = (0, None),
    *,
    until: str | None = END,
    by_trial: bool = True,
) -> "neo.Block":
    """Return a result of `simulate` as a Block with a Segment for each trial, in order of time.

    A Segment holds a SpikeTrain for each neuron (annotated with its `group`), an AnalogSignal for
    each trace and the Event "events". Its annotations are the trial's columns, and the Block's
    are the result's provenance.

    Parameters
    ----------
    event, window, until
        What each Segment covers, as in `Spikes.counts`. Its times are in ms from `event`.
    by_trial
        False gives one Segment on the run's own clock, with the Epoch "trials", whose array
        annotations are the columns.

    Examples
    --------
    >>> import leakybayes as lb
    >>> trials = lb.tasks.ChangePoint().sample(5, seed=1)
    >>> run = lb.simulate(lb.circuits.ExpCircuit(neurons=200), trials, seed=1, record="spikes")
    >>> block = to_neo(run)
    >>> len(block.segments), len(block.segments[0].spiketrains)
    (5, 200)
    """
    try:
        import neo
    except ImportError as error:
        raise MissingExtraError("Export to Neo", "export") from error
    from leakybayes.validation.activity import Spikes
    from leakybayes.validation.export.neo_segments import Cutter

    timeline = Timeline(run)
    cutter, block = Cutter(timeline), neo.Block(name="leakybayes")
    block.annotate(**run.attrs)
    if not by_trial:
        if (event, tuple(window), until) != (START, (0, None), END):
            raise ParameterError("event, window and until cut trials, so they need by_trial=True")
        block.segments.append(cutter.whole())
        return block
    trials = Spikes([], [], timeline.events, duration=timeline.end)
    limits = trials.limits(event, window, None, until)
    if absent := np.isnan(limits[:, 0]).sum():
        message = f"{absent:,} trials have no {event!r}, or none of the window, and get no Segment"
        warnings.warn(message, LeakyBayesWarning, stacklevel=2)
    block.segments.extend(list(cutter.trials(timeline.events[event].to_numpy(), limits)))
    return block
