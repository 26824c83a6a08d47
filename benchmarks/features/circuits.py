"""The EXP circuit against other simulators.

Each peer runs the same cells and weights, at dt = 1 ms with a trial a second. A sweep is 8 × 8
gains, which the peers run as one batch. Our time is a whole `simulate` or `sweep` call with a new
seed, so it includes drawing cells, solving decoders and the metrics. A peer's time is its
simulation loop alone, in float32 where ours is float64, with building and compiling left out; it
runs the first trials, and its time is scaled to all of them. The note gives the RMSE to EXP on the
first trials: ours, then the range of the peers'. A peer's must be under twice ours.

Two rows are no faster than BrainPy. Without noise, a sweep is plain arithmetic, and float32 fits
twice as many cells in a register; we keep float64, which spike-for-spike agreement with Brian2
needs. A rate circuit is a single unit: BrainPy advances all 64 in one vector, while we run each
alone, and spend about four fifths of the time on its set-up, checks and metrics.
"""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

import leakybayes as lb
from benchmarks.harness import Row, Timing, time_call
from benchmarks.peers.exp_job import exp_job, predictions
from benchmarks.peers.process import run_peer
from leakybayes.circuits import ExpCircuit

PEERS = {
    "Brian2 standalone": "exp_brian2:standalone",
    "BrainPy": "exp_brainpy:run",
    "Brian2 Cython": "exp_brian2:cython",
    "Nengo": "exp_nengo:run",
}
COMPILED_LOOPS = ("Brian2 standalone", "BrainPy")
#: Our own error is taken over at least this many trials, since a sweep's cells share their noise.
CHECKED_TRIALS = 25
GAINS = {"recurrent_gain": np.linspace(0.3, 0.65, 8), "input_gain": np.linspace(0.1, 0.31, 8)}


class Case(NamedTuple):
    name: str
    circuit: ExpCircuit
    swept: bool
    trials: int
    #: How many of them the peers run: those with a compiled loop, and those with a Python loop.
    peer_trials: tuple[int, int]


CASES = [
    Case("One circuit, noise", ExpCircuit(), False, 500, (50, 25)),
    Case("Sweep of 64, noise", ExpCircuit(), True, 100, (4, 4)),
    Case("One circuit, no noise", ExpCircuit(noise=0), False, 500, (200, 25)),
    Case("Sweep of 64, no noise", ExpCircuit(noise=0), True, 100, (10, 4)),
    Case("One large circuit, noise", ExpCircuit(neurons=20_000), False, 100, (6, 6)),
    Case("One rate circuit", ExpCircuit(level="rate"), False, 5000, (1000, 25)),
    Case("Sweep of 64 rate circuits", ExpCircuit(level="rate"), True, 500, (500, 25)),
]


def rows(long: bool) -> Iterator[Row]:
    for case in CASES:
        yield compare(case, PEERS)


def compare(case: Case, peers: dict[str, str]) -> Row:
    """Time one case here and in each peer, and check that they are equally accurate."""
    trials, seeds = lb.tasks.ChangePoint().sample(case.trials, seed=1), itertools.count(2)

    def run(trials: pd.DataFrame) -> None:
        if case.swept:
            lb.sweep(case.circuit, trials, GAINS, seed=next(seeds), progress=False)
        else:
            lb.simulate(case.circuit, trials, seed=next(seeds), progress=False)

    run(trials[:2])
    ours = time_call(lambda: run(trials), warm=False)

    grid = [dict(zip(GAINS, pair, strict=True)) for pair in itertools.product(*GAINS.values())]
    changes = grid if case.swept else [{}]
    circuits = [case.circuit.replace(**change) for change in changes]
    first = trials[: max(*case.peer_trials, CHECKED_TRIALS)]
    wanted = np.array([lb.simulate(lb.observers.EXP(**c), first).prediction for c in changes])
    own = np.array([lb.simulate(c, first, seed=1, progress=False).prediction for c in circuits])

    timings, errors = {}, []
    for name, function in peers.items():
        count = case.peer_trials[name not in COMPILED_LOOPS]
        timing = run_peer(function, exp_job(circuits, first["outcome"].to_numpy()[:count], seed=1))
        timings[name] = Timing(timing.seconds * case.trials / count)
        errors.append(_rmse(predictions(circuits, timing.result), wanted[:, :count]))
        if not errors[-1] <= 2 * _rmse(own, wanted) + 1e-4:
            raise RuntimeError(f"{case.name}: {name} is less accurate, with RMSE {errors[-1]:.4f}")
    cells = f"{case.circuit.neurons:,} cells, " if case.circuit.level == "spiking" else ""
    note = f"RMSE {_rmse(own, wanted):.4f}; {min(errors):.4f}–{max(errors):.4f}"
    return Row(case.name, f"{cells}{case.trials:,} trials", ours, timings, note)


def _rmse(values: np.ndarray, wanted: np.ndarray) -> float:
    return float(np.sqrt(np.mean((values - wanted) ** 2)))
