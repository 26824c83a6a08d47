"""The timing circuits.

Our time is a whole `simulate` call at dt = 1 ms: it learns the prior and, from each reward, the
cost. The peer is the same network and task, written by hand for Brian2 standalone in float32. Its
time is its simulation loop alone, scaled to as many steps as ours took. The benchmark fails unless
both give the same mean and SD of measurement, estimate and production to within four standard
errors; the note gives the largest gap.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import leakybayes as lb
from benchmarks.harness import Row, Timing, time_call, time_command
from benchmarks.peers.timing_brian2 import standalone
from leakybayes.circuits import TimingCircuit

SPIKING_TRIALS, RATE_TRIALS = 200, 2000
#: The peer's interval and the length of its run, in steps.
INTERVAL, STEPS = 750, 200_000


def rows(long: bool) -> Iterator[Row]:
    trials = lb.tasks.ReadySetGo().sample(RATE_TRIALS, seed=1)
    few, size = trials[:SPIKING_TRIALS], f"{SPIKING_TRIALS:,} trials"
    cases = {"timing": TimingCircuit(), "timing-large": TimingCircuit(wm=0.08, wp=0.05)}
    for name, circuit in list(cases.items())[: 1 + long]:
        ours = time_call(lambda: lb.simulate(circuit, few, seed=1, progress=False))
        # A flat prior that stays flat makes the trials independent, at the same cost a step.
        steady = circuit.replace(prior_rate=0, cost_rate=0)
        peer = standalone(name, steady, INTERVAL, STEPS)
        gap = _largest_gap(steady, peer.result)
        if not gap < 4:
            raise RuntimeError(f"{name}: the engines differ by {gap:.1f} standard errors")
        steps = ours.result.attrs["duration"] / circuit.dt
        cells = sum(group.size for group in circuit.describe().spiking_groups)
        peers = {"Brian2 standalone": Timing(peer.seconds * steps / STEPS)}
        note = f"{gap:.1f} standard errors over {peer.result.shape[1]:,} trials"
        yield Row("Spiking circuit", f"{cells:,} cells, {size}", ours, peers, note)

    for dt in (1, 5):
        circuit = TimingCircuit(level="rate", dt=dt)
        ours = time_call(lambda: lb.simulate(circuit, trials, seed=1, progress=False))
        yield Row(f"Rate circuit, dt = {dt} ms", f"{RATE_TRIALS:,} trials", ours)
    task = ("--task", "ReadySetGo", "-n", SPIKING_TRIALS)
    command = time_command("simulate", "TimingCircuit", *task, "-o", "run.nc", runs=1)
    yield Row("Spiking circuit", size, command)


def _largest_gap(circuit: TimingCircuit, peer: np.ndarray) -> float:
    """Return the largest difference in a mean or a log SD, in standard errors."""
    count = peer.shape[1]
    trials = pd.DataFrame({"stimulus": np.full(2 * count, INTERVAL * circuit.dt)})
    run = lb.simulate(circuit, trials, seed=2, progress=False)
    ours = np.array([run["measurement"], run["estimate"], run["response"] / run["estimate"]])
    theirs = np.array([circuit.time_code.decode(peer[0]), peer[1], peer[2] / peer[1]])
    error = np.sqrt(1 / count + 1 / len(trials))
    means = (theirs.mean(axis=1) - ours.mean(axis=1)) / (ours.std(axis=1) * error)
    sds = np.log(theirs.std(axis=1) / ours.std(axis=1)) / (error / np.sqrt(2))
    return float(np.abs([means, sds]).max())
