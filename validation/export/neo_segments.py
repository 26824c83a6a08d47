"""Stretches of a simulation as Neo Segments. Importing this needs Neo."""

from collections.abc import Iterator
from typing import Any

import neo
import numpy as np
import quantities as pq
from neo.core.spiketrainlist import SpikeTrainList

from leakybayes.validation.activity.events import ROUNDING
from leakybayes.validation.export.timeline import Timeline, by_neuron


class Cutter:
    """Cuts Segments from one timeline."""

    def __init__(self, timeline: Timeline) -> None:
        self.timeline, run = timeline, timeline.run
        self.columns = {
            str(name): np.asarray(cells, None if cells.dtype.kind in "biuf" else str)
            for name, cells in timeline.trials.items()
        }
        self.events, self.names = timeline.events.to_numpy(), timeline.events.columns.to_numpy(str)
        self.clock = run["time"].values if timeline.traces else np.empty(0)
        self.traces = {
            name: (trace.values.reshape(len(trace), -1), _units(timeline.unit_of(name)))
            for name, trace in timeline.traces.items()
        }
        self.labels = timeline.neurons
        if self.labels:
            times, neurons = run["spike_time"].values, run["spike_neuron"].values
            order = np.argsort(times, kind="stable")
            self.times, self.neurons = times[order], neurons[order]

    def whole(self) -> neo.Segment:
        """Return the run as one Segment."""
        line = self.timeline
        segment = self._segment(0, 0, line.end, self.events)
        times, durations = line.starts * pq.ms, (line.stops - line.starts) * pq.ms
        segment.epochs.append(
            neo.Epoch(times, durations, name="trials", array_annotations=self.columns)
        )
        return segment

    def trials(self, zeros: np.ndarray, limits: np.ndarray) -> Iterator[neo.Segment]:
        """Yield a Segment for each trial that has `limits`, timed from its place in `zeros`."""
        for row in np.flatnonzero(~np.isnan(limits[:, 0])):
            first, stop = limits[row]
            segment = self._segment(zeros[row], first, stop, self.events[[row]])
            segment.annotations.update({k: cells[row].item() for k, cells in self.columns.items()})
            segment.name, segment.index = f"trial {self.columns['trial'][row]}", int(row)
            yield segment

    def _segment(self, zero: float, first: float, stop: float, events: np.ndarray) -> neo.Segment:
        segment, edges = neo.Segment(), np.array([first, stop]) - ROUNDING
        # Rounded, so that equal windows have equal ends wherever they lie on the clock.
        since, until = np.round([first - zero, stop - zero], 6)
        inside = (events >= edges[0]) & (events <= stop + ROUNDING)
        labels = np.broadcast_to(self.names, events.shape)[inside]
        segment.events.append(neo.Event(events[inside] - zero, labels, pq.ms, name="events"))
        if self.labels:
            own = slice(*np.searchsorted(self.times, edges))
            trains = _Trains.from_spike_time_array(
                np.maximum(self.times[own] - zero, since),
                self.neurons[own],
                range(len(self.labels["group"])),
                units=pq.ms,
                t_start=since * pq.ms,
                t_stop=until * pq.ms,
                **self.labels,
            )
            # The public setter takes only a list of trains that are already made.
            segment._spiketrains, trains.segment = trains, segment
        samples = slice(*np.searchsorted(self.clock, edges))
        for name, (values, units) in self.traces.items() if samples.stop > samples.start else ():
            start, step = (self.clock[samples.start] - zero) * pq.ms, self.timeline.step * pq.ms
            signal = neo.AnalogSignal(
                values[samples].copy(), t_start=start, sampling_period=step, name=name, **units
            )
            segment.analogsignals.append(signal)
        return segment


class _Trains(SpikeTrainList):
    """Trains made when first read, with one sort where Neo would scan once for each neuron."""

    def _spiketrains_from_array(self) -> None:
        times, count = np.asarray(self._spike_time_array), len(self._all_channel_ids)
        times, ends = by_neuron(times, self._channel_id_array, count)
        self._items = []
        for cell, own in enumerate(np.split(times, ends[:-1])):
            train = neo.SpikeTrain(own, units=pq.ms, name=str(cell), **self._spiketrain_metadata)
            train.annotations.update({name: each[cell] for name, each in self._annotations.items()})
            train.segment = self.segment
            self._items.append(train)


def _units(text: str) -> dict[str, Any]:
    """Read a unit such as "m^2 s^-1". One that Neo does not know becomes an annotation."""
    try:
        return {"units": pq.Quantity(1, "*".join(text.split())).units}
    except (LookupError, SyntaxError, RuntimeError):
        return {"units": pq.dimensionless, "unit": text}
