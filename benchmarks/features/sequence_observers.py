"""Sequence observers.

Each row is `simulate` on change-point trials, input checks and the labelled result included.
The DBM's peer keeps its belief on a 100-point NumPy grid, and the note gives that grid's largest
error. The peer of `AdaptiveDBM` has a grid over α too, and that of `AdaptiveEXP` is a Python loop.
"""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

import leakybayes as lb
from benchmarks.harness import Row, time_call, time_command
from benchmarks.peers import sequence_loops
from leakybayes.observers import DBM, AdaptiveDBM, AdaptiveEXP
from leakybayes.tasks import ChangePoint


def rows(long: bool) -> Iterator[Row]:
    for size in (500, 1_000_000):
        for alpha in (0.7, 0.99):
            yield _against(
                f"DBM, α = {alpha}",
                DBM(alpha=alpha),
                ChangePoint(alpha=alpha).sample(size, seed=1),
                "NumPy grid",
                lambda outcomes: sequence_loops.grid_dbm(outcomes, alpha),
            )
        yield _against(
            "AdaptiveEXP",
            AdaptiveEXP(alpha=0.5, learning_rate=0.01),
            ChangePoint().sample(size, seed=1),
            "Python loop",
            lambda outcomes: sequence_loops.adaptive_exp(outcomes, 0.5, 0.01),
        )
    for size in (500, 50_000):
        yield _against(
            "AdaptiveDBM",
            AdaptiveDBM(),
            ChangePoint().sample(size, seed=1),
            "NumPy grid",
            lambda outcomes: sequence_loops.grid_adaptive_dbm(outcomes, np.linspace(0, 1, 101)),
        )

    for case, model, task, size in (
        ("DBM, α = 0.9, 8 categories", DBM(alpha=0.9, prior=(1,) * 8), {}, 1_000_000),
        ("DBM, α = 1", DBM(alpha=1), {}, 1_000_000),
        ("DBM, α = 0.999, outcomes that never change", DBM(alpha=0.999), {"alpha": 1}, 50_000),
    ):
        trials = ChangePoint(**dict(model) | task).sample(size, seed=1)
        yield Row(case, f"{size:,} trials", time_call(lambda: lb.simulate(model, trials)))
    for size in (500, 1_000_000):
        arguments = ("DBM", "--task", "ChangePoint", "-n", size, "--seed", 1, "-o", "dbm.nc")
        yield Row("DBM, α = 0.7", f"{size:,} trials", time_command("simulate", *arguments))


def _against(
    case: str,
    model: lb.Model,
    trials: pd.DataFrame,
    peer_name: str,
    peer: Callable[[np.ndarray], np.ndarray],
) -> Row:
    ours = time_call(lambda: lb.simulate(model, trials))
    theirs = time_call(lambda: peer(trials["outcome"].to_numpy()), warm=False)
    error = np.abs(theirs.result - ours.result["prediction"].values[:, 1]).max()
    note = f"The peer differs by up to {error:.1g}"
    return Row(case, f"{len(trials):,} trials", ours, {peer_name: theirs}, note)
