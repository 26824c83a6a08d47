"""The command line, reports and exports.

Each command is timed from start to exit with a warm compilation cache, on the default spiking
circuit. The peer of `to_nwb` is pynwb filled row by row, with `add_unit` and `add_trial`.
"""

import datetime
from collections.abc import Iterator

import numpy as np
import pynwb
import xarray as xr

import leakybayes as lb
from benchmarks.harness import Row, time_call, time_command


def rows(long: bool) -> Iterator[Row]:
    simulate = ("simulate", "ExpCircuit", "--task", "ChangePoint", "--seed", 1, "-o", "run.nc")
    for count in (500, 10_000):
        timing = time_command(*simulate, "-n", count, warm=count == 500)
        yield Row("`simulate`", f"{count:,} trials", timing)
    for count in (10, 200):
        trials = lb.tasks.ChangePoint().sample(count, seed=1)
        run = lb.simulate(lb.circuits.ExpCircuit(), trials, seed=1, record="spikes")
        lb.save(run, "run.nc")
        size = f"{run.sizes['spike']:,} spikes"
        yield Row("`plot`, with a raster", size, time_command("plot", "run.nc", warm=False))
        peer = {"pynwb row by row": time_call(lambda: _row_by_row(run), warm=False)}
        yield Row("`to_nwb`", size, time_call(lambda: lb.to_nwb(run, "run.nwb")), peer)
    yield Row("`models`", "", time_command("models", warm=False))
    if long:
        yield Row("`validate`", "default suite", time_command("validate", runs=1))


def _row_by_row(run: xr.Dataset) -> None:
    file = pynwb.NWBFile("Simulation", "peer", datetime.datetime.now(datetime.UTC))
    seconds, neurons = run["spike_time"].values / 1000, run["spike_neuron"].values
    ends = np.bincount(neurons, minlength=run.sizes["neuron"]).cumsum()
    for train in np.split(seconds[np.argsort(neurons, kind="stable")], ends[:-1]):
        file.add_unit(spike_times=train)
    for start in run["trial_time"].values / 1000:
        file.add_trial(start_time=start, stop_time=start + 1)
    with pynwb.NWBHDF5IO("peer.nwb", "w") as writer:
        writer.write(file)
