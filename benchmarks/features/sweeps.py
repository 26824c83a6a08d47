"""Sweeps.

The cheap cells are the `EXP` observer on 500 trials, over a grid of gains, with a store and the
five default metrics. NumPy steps all cells at once and adds up the same metrics, for two categories
only. Memory is the peak of the whole process so far. The fits are to one person's choices; the
peer is the same fit with each run alone. `--cpu` leaves out the rows with two workers.
"""

import itertools
import os
import sys
import time
from collections.abc import Iterator
from unittest import mock

import numpy as np

import leakybayes as lb
from benchmarks.harness import CLOCK_VARIABLE, Row, Timing, time_call, time_command
from benchmarks.peers.comparing import time_ours
from leakybayes.circuits import Circuit, ExpCircuit
from leakybayes.circuits.engines.fast.lanes import kernels

TRIALS = lb.tasks.ChangePoint().sample(500, seed=1)
#: NumPy is fastest on about this many cells at a time.
NUMPY_CELLS = 10_000
FITTED_TRIALS = 150


def rows(long: bool) -> Iterator[Row]:
    model, stores = lb.observers.EXP(), map("store-{}".format, itertools.count())
    lb.sweep(model, TRIALS, _gains(4, 4), store=next(stores))
    for cells in (1000, 100_000, *([1_000_000] if long else [])):
        gains = _gains(cells // 100, 100)
        ours = time_call(
            lambda: lb.sweep(model, TRIALS, gains, store=next(stores), progress=False), warm=False
        )
        peer = time_call(lambda: _in_numpy(gains), warm=False)
        found = ours.result.drop_vars("status").to_dataarray().values.reshape(5, -1)
        if not np.allclose(found, peer.result):
            raise RuntimeError("NumPy gave other metrics")
        note = f"{ours.seconds / cells * 1e6:.0f} µs a cell{_peak_memory()}"
        yield Row("Cheap cells", f"{cells:,} cells", ours, {"NumPy": peer}, note)

    noises = time_ours(ExpCircuit(), {"noise": np.linspace(0.3, 1, 64).tolist()}, 100)
    plain = {"64 plain runs": Timing(64 * time_ours(ExpCircuit(), {}, 100).seconds)}
    yield Row("`ExpCircuit` over `noise`, 100 trials", "64 cells", noises, plain)
    yield _spiking_fit(["alpha"], simulations=4)
    yield _spiking_fit(["recurrent_gain", "input_gain"], simulations=2)

    varied = ["--vary=recurrent_gain=0.1:0.6:100", "--vary=input_gain=0.1:0.3:100"]
    command = time_command("sweep", "EXP", "--task=ChangePoint", *varied, "-oout.nc", warm=False)
    yield Row("`EXP`, 500 trials", "10,000 cells", command)

    if os.environ.get(CLOCK_VARIABLE) != "cpu":
        yield from _two_workers(long)


def _spiking_fit(free: list[str], simulations: int) -> Row:
    trials = TRIALS[:FITTED_TRIALS]
    belief = lb.simulate(lb.observers.EXP(alpha=0.75), trials).prediction.values[:, 1]
    chosen = np.random.default_rng(1).random(belief.size) < 1 / (1 + (1 / belief - 1) ** 3)
    person = trials.assign(choice=chosen.astype(int))

    def fit() -> float:
        settings = {"free": free, "simulations": simulations, "seed": 1, "progress": False}
        return lb.fit(ExpCircuit(), person, **settings)[free[0]].item()

    for count in (16, 32, 64)[: 2 * len(free) - 1]:  # These compile the kernels.
        time_ours(ExpCircuit(), {"alpha": np.linspace(0.1, 0.9, count).tolist()}, 2)
    ours = time_call(fit, runs=1, warm=False)
    with (
        mock.patch.object(Circuit, "runs_at_once", return_value=1),
        mock.patch.object(kernels, "gains_from_lanes", return_value=False),
    ):
        alone = time_call(fit, runs=1, warm=False)
    if ours.result != alone.result:
        raise RuntimeError("batches changed the fit")
    case = f"`fit` of {' and '.join(free)}, spiking"
    return Row(case, f"{FITTED_TRIALS} trials", ours, {"Lone runs": alone})


def _two_workers(long: bool) -> Iterator[Row]:
    circuit, gains = ExpCircuit(), _gains(64 if long else 16, 8)

    def spiking(workers: int) -> Timing:
        started = time.perf_counter()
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


def _gains(recurrent: int, inputs: int) -> dict[str, list[float]]:
    return {
        "recurrent_gain": np.linspace(0.1, 0.6, recurrent).tolist(),
        "input_gain": np.linspace(0.1, 0.3, inputs).tolist(),
    }


def _in_numpy(gains: dict[str, list[float]]) -> np.ndarray:
    """Return the default metrics over (metric, cell)."""
    exact = lb.simulate(lb.observers.DBM(), TRIALS).prediction.values[:, 1] - 0.5
    shown = list(zip(TRIALS.outcome - 0.5, exact, TRIALS.p_true_1 - 0.5, strict=True))
    cells, found = np.reshape(np.meshgrid(*gains.values(), indexing="ij"), (2, -1)), []
    for recurrent, gain in np.array_split(cells, -(-cells.shape[1] // NUMPY_CELLS), axis=1):
        y, squared, largest, to_true, loss, right = np.zeros((6, gain.size))
        for x, ideal, true in shown:
            error, given = (y - ideal) ** 2, 0.5 + 2 * x * y
            squared += error
            np.maximum(largest, error, out=largest)
            to_true += (y - true) ** 2
            loss -= np.log(given)
            right += np.sign(given - 0.5)
            y = recurrent * y + gain * x
        count = len(shown)
        roots = np.sqrt([squared / count, largest, to_true / count])
        found.append([*roots, loss / count, (right / count + 1) / 2])
    return np.hstack(found)


def _peak_memory() -> str:
    if sys.platform != "linux":
        return ""
    import resource

    return f", {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000:.0f} MB"
