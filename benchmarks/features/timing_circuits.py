"""The timing circuits.

Our time is a whole `simulate` call at dt = 1 ms: it learns the prior and, from each reward, the
cost. Brian2 standalone runs the same network, as `to_brian2` builds it, and its time is its
simulation loop alone. It cannot wait for Go, so it runs trials of a fixed length, and its time is
scaled to as many steps as ours took. The benchmark fails unless both engines give the same mean and
SD of measurement and of production to within four standard errors; the note gives the largest gap.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import leakybayes as lb
from benchmarks.harness import Row, Timing, time_call, time_command
from benchmarks.peers.timing_brian2 import standalone
from leakybayes.circuits import TimingCircuit

TRIALS = 2000
#: The peer's interval and trial length, in steps.
INTERVAL, PERIOD = 400, 1400


def rows(long: bool) -> Iterator[Row]:
    trials = lb.tasks.ReadySetGo().sample(TRIALS, seed=1)
    size = f"{TRIALS:,} trials"
    for name, circuit, peer_trials in (
        ("timing", TimingCircuit(), 500),
        ("timing-large", TimingCircuit(wm=0.08, wp=0.05), 100),
    ):
        ours = time_call(lambda: lb.simulate(circuit, trials, seed=1, progress=False))
        count = peer_trials * (8 if long else 1)
        # A flat prior that stays flat makes the trials independent, at the same cost a step.
        steady = circuit.replace(prior_rate=0, cost_rate=0)
        peer = standalone(name, steady, INTERVAL, PERIOD, count)
        gap = _largest_gap(steady, peer.result)
        if not gap < 4:
            raise RuntimeError(f"{name}: the engines differ by {gap:.1f} standard errors")
        steps = float(ours.result["stimulus"].sum() + ours.result["response"].sum()) / circuit.dt
        cells = sum(group.size for group in circuit.describe().spiking_groups)
        peers = {"Brian2 standalone": Timing(peer.seconds * steps / (count * PERIOD))}
        note = f"{gap:.1f} standard errors over {count:,} trials"
        yield Row("Spiking circuit", f"{cells:,} cells, {size}", ours, peers, note)

    for dt in (1, 5):
        circuit = TimingCircuit(level="rate", dt=dt)
        ours = time_call(lambda: lb.simulate(circuit, trials, seed=1, progress=False))
        yield Row(f"Rate circuit, dt = {dt} ms", size, ours)
    task = ("--task", "ReadySetGo", "-n", TRIALS)
    command = time_command("simulate", "TimingCircuit", *task, "-o", "run.nc", runs=1)
    yield Row("Spiking circuit", size, command)


def _largest_gap(circuit: TimingCircuit, peer: np.ndarray) -> float:
    """Return the largest difference in a stage's mean or log SD, in standard errors."""
    count = peer.shape[1]
    trials = pd.DataFrame({"stimulus": np.full(4 * count, INTERVAL * circuit.dt)})
    run = lb.simulate(circuit, trials, seed=2, progress=False)
    ours = np.array([run["measurement"], run["response"] / run["estimate"]])
    theirs = np.array([circuit.time_code.decode(peer[0]), 1 + peer[1]])
    error = np.sqrt(1 / count + 1 / len(trials))
    means = (theirs.mean(axis=1) - ours.mean(axis=1)) / (ours.std(axis=1) * error)
    sds = np.log(theirs.std(axis=1) / ours.std(axis=1)) / (error / np.sqrt(2))
    return float(np.abs([means, sds]).max())
