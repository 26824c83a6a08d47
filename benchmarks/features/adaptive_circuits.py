"""The circuit that learns α.

Brian2 runs the same cells, weights and plasticity, with membrane noise, at dt = 1 ms and a trial a
second. Our time is a whole `simulate` call with a new seed. Brian2's is its simulation loop alone,
on the first trials, scaled to all of them. The note gives the RMS gap between α and the learning
rule on those trials: ours, then Brian2's. The benchmark fails if either is above 0.01.
"""

import itertools
from collections.abc import Iterator

import leakybayes as lb
from benchmarks.harness import Row, Timing, time_call, time_command
from benchmarks.peers.adaptive_job import adaptive_job
from benchmarks.peers.process import run_peer
from leakybayes.circuits import AdaptiveCircuit
from leakybayes.validation.measures import rmse

CIRCUIT = AdaptiveCircuit(alpha=0.3, learning_rate=0.05)
TASK = lb.tasks.ChangePoint(alpha=0.9)


def rows(long: bool) -> Iterator[Row]:
    optimal = CIRCUIT.replace(gains="optimal")
    yield compare("The paper's rule", CIRCUIT, 1000, 100)
    yield compare("Optimal gains", optimal, 1000, 100)
    if long:
        yield compare("Optimal gains", optimal.replace(neurons=20_000), 200, 20)
    trials, rate = TASK.sample(10_000, seed=1), optimal.replace(level="rate")
    ours = time_call(lambda: lb.simulate(rate, trials, seed=1, progress=False))
    yield Row("Optimal gains, rate units", "10,000 trials", ours)
    trials["outcome"][:1000].to_csv("trials.csv", index=False)
    command = time_command("simulate", "AdaptiveCircuit", "--trials", "trials.csv", "-o", "run.nc")
    yield Row("The paper's rule", "800 cells, 1,000 trials", command)


def compare(case: str, circuit: AdaptiveCircuit, n_trials: int, peer_trials: int) -> Row:
    """Time one circuit here and in Brian2, and check that both learn as the rule does."""
    trials, seeds = TASK.sample(n_trials, seed=1), itertools.count(2)
    lb.simulate(circuit, trials[:2], seed=1, progress=False)
    ours = time_call(
        lambda: lb.simulate(circuit, trials, seed=next(seeds), progress=False), warm=False
    )
    job = adaptive_job(circuit, trials["outcome"].to_numpy()[:peer_trials], seed=1)
    peer = run_peer("adaptive_brian2:standalone", job)
    rule = lb.simulate(circuit.formula(), trials[:peer_trials]).alpha
    gaps = rmse(ours.result.alpha[:peer_trials], rule), rmse(peer.result, rule)
    if not all(gap <= 0.01 for gap in gaps):
        raise RuntimeError(f"{case}: α strays from its rule, by {gaps}")
    return Row(
        case,
        f"{circuit.neurons:,} cells, {n_trials:,} trials",
        ours,
        {"Brian2 standalone": Timing(peer.seconds * n_trials / peer_trials)},
        "Gap {:.4f}; {:.4f}".format(*gaps),
    )
