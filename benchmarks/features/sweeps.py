"""Sweeps.

The cheap cells are the `EXP` observer on 500 trials, over a grid of gains, with the five default
metrics. The loop that they are compared with calls `simulate` for each cell and computes one
metric; it is timed on 200 cells and scaled. Memory is the peak of the whole process so far. Two
workers are compared with one on a spiking sweep, first when they have to start and then in a second
call, which finds them running.
"""

import itertools
import sys
import time
from collections.abc import Iterator

import numpy as np

import leakybayes as lb
from benchmarks.harness import Row, Timing, time_call, time_command

TRIALS = lb.tasks.ChangePoint().sample(500, seed=1)
LOOPED_CELLS = 200


def rows(long: bool) -> Iterator[Row]:
    model, stores = lb.observers.EXP(), map("store-{}".format, itertools.count())
    loop = time_call(lambda: _loop(model), runs=2)
    lb.sweep(model, TRIALS, _gains(2, 2), store=next(stores))
    for cells in (1000, 10_000, 100_000, *([1_000_000] if long else [])):
        gains = _gains(cells // 100, 100)
        ours = time_call(
            lambda: lb.sweep(model, TRIALS, gains, store=next(stores), progress=False).sizes,
            warm=False,
        )
        peers = {"Loop over `simulate`": Timing(loop.seconds * cells / LOOPED_CELLS)}
        note = f"{ours.seconds / cells * 1e6:.0f} µs a cell{_peak_memory()}"
        yield Row("Cheap cells, with a store", f"{cells:,} cells", ours, peers, note)

    for name, steps in (("EXP", 10), ("EXP", 100), ("ExpCircuit", 4)):
        varied = [f"--vary=recurrent_gain=0.1:0.6:{steps}", f"--vary=input_gain=0.1:0.3:{steps}"]
        command = time_command("sweep", name, "--task=ChangePoint", *varied, "-oout.nc", warm=False)
        yield Row(f"`{name}`, 500 trials", f"{steps**2:,} cells", command)

    yield from _two_workers(long)


def _two_workers(long: bool) -> Iterator[Row]:
    circuit, gains = lb.circuits.ExpCircuit(), _gains(32 if long else 10, 10)
    lb.simulate(circuit, TRIALS[:2])

    def spiking(workers: int) -> Timing:
        started = time.perf_counter()  # Wall time, whichever clock the other rows use.
        result = lb.sweep(circuit, TRIALS, gains, seed=1, workers=workers, progress=False)
        return Timing(time.perf_counter() - started, result)

    alone = spiking(1)
    for case in ("Two workers, starting", "Two workers, running"):
        together = spiking(2)
        if not together.result.identical(alone.result):
            raise RuntimeError("two workers gave other numbers than one")
        yield Row(
            case, f"{alone.result.status.size} spiking cells", together, {"One worker": alone}
        )


def _gains(recurrent: int, inputs: int) -> dict[str, np.ndarray]:
    return {
        "recurrent_gain": np.linspace(0.1, 0.6, recurrent),
        "input_gain": np.linspace(0.1, 0.3, inputs),
    }


def _loop(model: lb.Model) -> list[float]:
    exact = lb.simulate(lb.observers.DBM(), TRIALS).prediction.values
    runs = (
        lb.simulate(model.replace(input_gain=gain), TRIALS).prediction.values
        for gain in np.linspace(0.1, 0.3, LOOPED_CELLS)
    )
    return [np.sqrt(np.mean((run - exact) ** 2)) for run in runs]


def _peak_memory() -> str:
    if sys.platform != "linux":
        return ""
    import resource

    return f", {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000:.0f} MB"
