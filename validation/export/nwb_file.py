"""A simulation as a Neurodata Without Borders file."""

import datetime
import io
import json
import re
import uuid
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import xarray as xr

from leakybayes.catalog import to_plain
from leakybayes.errors import FileFormatError, MissingExtraError
from leakybayes.files import PathLike, atomic_path
from leakybayes.validation.export.timeline import Timeline, by_neuron

if TYPE_CHECKING:
    import pynwb

_LABELS = {"group": "The population that the neuron belongs to", "cell": "Its place in that group"}


def to_nwb(run: xr.Dataset, path: PathLike) -> None:
    """Write a result of `simulate` as an NWB file.

    Spikes go in `units`, traces in `acquisition`, the trials' columns and events in `trials` and
    the provenance in `notes`. The subject is the model. NWB's own times and the events are in
    seconds; the columns keep their units.
    """
    try:
        import h5py  # type: ignore[import-untyped]
        import pynwb
    except ImportError as error:
        raise MissingExtraError("Export to NWB", "export") from error
    if Path(path).suffix != ".nwb" or Path(path).is_dir():
        raise FileFormatError(f"cannot export to {path}: name a file that ends in .nwb")

    timeline = Timeline(run)
    model = timeline.model["type"]
    file = pynwb.NWBFile(
        session_description=f"Simulation of {model}",
        subject=pynwb.file.Subject(
            subject_id=model, description=f"A model, not an animal: {run.attrs['model']}", sex="U"
        ),
        identifier=str(uuid.uuid4()),
        session_start_time=datetime.datetime.now(datetime.UTC),
        notes=json.dumps(to_plain(run.attrs)),
        trials=_trials(timeline),
        units=_units(timeline) if "spike_time" in run else None,
    )
    for name, trace in timeline.traces.items():
        file.add_acquisition(
            pynwb.TimeSeries(
                name=name,
                data=trace.values,
                unit=timeline.unit_of(name) or "a.u.",
                starting_time=float(run["time"][0]) / 1000,
                rate=1000 / timeline.step,
            )
        )
    content = io.BytesIO()  # HDF5 crashes if a disk fills under it.
    with h5py.File(content, "w") as hdf5, pynwb.NWBHDF5IO(file=hdf5, mode="w") as writer:
        writer.write(file)
    with atomic_path(path) as temporary:
        temporary.write_bytes(content.getbuffer())


def _trials(timeline: Timeline) -> "pynwb.epoch.TimeIntervals":
    from pynwb.epoch import TimeIntervals

    columns = [
        _column("start_time", "Start of the trial (s)", timeline.starts / 1000),
        _column("stop_time", "End of the trial (s)", timeline.stops / 1000),
    ]
    for event, times in timeline.events.iloc[:, 1:-1].items():
        name = "stop_event" if event == "stop" else re.sub(r"[:/]", "_", str(event))
        columns.append(_column(f"{name}_time", f"Time of {event} (s)", times.to_numpy() / 1000))
    taken = {*(column.name for column in columns), "id", "tags", "timeseries", *dir(TimeIntervals)}
    for given, cells in timeline.trials.items():
        name, unit = str(given).replace(":", "_"), timeline.unit_of(str(given))
        while name in taken:  # NWB keeps these names for itself.
            name = f"input_{name}"
        taken.add(name)
        values = cells.to_numpy() if cells.dtype.kind in "biuf" else list(map(str, cells))
        columns.append(_column(name, f"{given} ({unit})" if unit else str(given), values))
    ids = np.arange(len(timeline.trials))
    return TimeIntervals(name="trials", description="One row a trial", id=ids, columns=columns)


def _units(timeline: Timeline) -> "pynwb.misc.Units":
    from pynwb.core import VectorIndex
    from pynwb.misc import Units

    run = timeline.run
    times, ends = by_neuron(
        run["spike_time"].values, run["spike_neuron"].values, run.sizes["neuron"]
    )
    observed = np.tile([0, timeline.end / 1000], (ends.size, 1))
    intervals = _column("obs_intervals", "When the neuron was simulated (s)", observed)
    dt = run.attrs.get("dt", timeline.model.get("dt"))
    spike_times = _column("spike_times", "Spike times (s)", times / 1000)
    return Units(
        name="units",
        description="Simulated neurons",
        id=np.arange(ends.size),
        resolution=dt and float(dt) / 1000,
        columns=[
            spike_times,
            VectorIndex(name="spike_times_index", data=ends.astype(np.uint64), target=spike_times),
            intervals,
            VectorIndex(
                name="obs_intervals_index",
                data=np.arange(1, ends.size + 1, dtype=np.uint64),
                target=intervals,
            ),
            *(_column(name, _LABELS[name], each) for name, each in timeline.neurons.items()),
        ],
    )


def _column(name: str, description: str, values: np.ndarray | list[str]) -> "pynwb.core.VectorData":
    from pynwb.core import VectorData

    return VectorData(name=name, description=description, data=values)
