"""A simulation as Neo objects, for Elephant and the tools built on it."""

from typing import TYPE_CHECKING

import numpy as np
import xarray as xr

from leakybayes.errors import MissingExtraError
from leakybayes.validation.export.timeline import Timeline

if TYPE_CHECKING:
    import neo


def to_neo(run: xr.Dataset) -> "neo.Block":
    """Return a result of `simulate` as a Block with one Segment. Times are in ms.

    The Segment holds a SpikeTrain for each neuron (annotated with its `group`), an AnalogSignal
    for each trace, and the Epoch "trials", whose array annotations are the trials' columns.
    The Block's annotations are the result's provenance.

    >>> import leakybayes as lb
    >>> trials = lb.tasks.ChangePoint().sample(5, seed=1)
    >>> run = lb.simulate(lb.circuits.ExpCircuit(neurons=200), trials, seed=1, record="spikes")
    >>> len(to_neo(run).segments[0].spiketrains)
    200
    """
    try:
        import neo
        from quantities import ms
    except ImportError as error:
        raise MissingExtraError("Export to Neo", "export") from error

    timeline = Timeline(run)
    segment = neo.Segment()
    columns = {
        str(name): np.asarray(cells, None if cells.dtype.kind in "biuf" else str)
        for name, cells in timeline.trials.items()
    }
    durations = (timeline.stops - timeline.starts) * ms
    segment.epochs.append(
        neo.Epoch(timeline.starts * ms, durations, name="trials", array_annotations=columns)
    )
    if "spike_time" in run:
        times, ends = timeline.spikes_by_neuron()
        groups = run["neuron_group"].values
        segment.spiketrains = [
            neo.SpikeTrain(train, timeline.end * ms, ms, name=str(cell), group=str(groups[cell]))
            for cell, train in enumerate(np.split(times, ends[:-1]))
        ]
    for name, trace in timeline.traces.items():
        values = trace.values.reshape(len(trace), -1)
        start, step = float(run["time"][0]) * ms, timeline.step * ms
        segment.analogsignals.append(
            neo.AnalogSignal(
                values, "dimensionless", t_start=start, sampling_period=step, name=name
            )
        )
    block = neo.Block(name="leakybayes")
    block.annotate(**run.attrs)
    block.segments.append(segment)
    return block
