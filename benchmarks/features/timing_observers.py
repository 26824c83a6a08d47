"""Timing observers: fitting, simulating and designing metamers.

Method: the peer evaluates the same likelihood with 201-node Simpson rules in vectorised NumPy, one
grid for all trials, and climbs it with SciPy's Nelder-Mead at its default tolerances. `lb.fit` also
returns intervals, which the peer does not. Sessions are simulated, with wₘ from 0.1 to 0.24.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import leakybayes as lb
from benchmarks.harness import Row, time_call, time_command
from benchmarks.peers import bls_simpson
from leakybayes.observers import BLS, design_metamer
from leakybayes.tasks import ReadySetGo

TASK = ReadySetGo()


def sessions(count: int, n_trials: int) -> list[pd.DataFrame]:
    tables = []
    for subject, wm in enumerate(np.linspace(0.1, 0.24, count + 2)[1:-1]):
        observer = BLS(TASK.prior, wm=wm, wp=0.18 - wm / 2, offset=100 * (wm - 0.2))
        run = lb.simulate(observer, TASK.sample(n_trials, seed=subject), seed=subject)
        tables.append(run[["stimulus", "response"]].to_dataframe().assign(subject=subject))
    return tables


def fit_row(count: int, n_trials: int, *, lapses: bool) -> Row:
    tables, model = sessions(count, n_trials), BLS(TASK.prior)
    trials, free = pd.concat(tables), None if lapses else ("wm", "wp", "offset")
    ours = time_call(lambda: lb.fit(model, trials, free=free))
    mean, sd = TASK.prior.moments()[0], 500 / 12**0.5
    arrays = [(table["stimulus"].to_numpy(), table["response"].to_numpy()) for table in tables]
    peer = time_call(
        lambda: [bls_simpson.fit(*pair, mean, sd, lapses=lapses) for pair in arrays], warm=False
    )
    gain = (ours.result["log_likelihood"].values - peer.result).min()
    return Row(
        "Fit BLS, with lapses (the default)" if lapses else "Fit BLS: wₘ, wₚ and offset",
        f"{count} × {n_trials:,} trials",
        ours,
        {"NumPy Simpson, Nelder-Mead": peer},
        note=f"log-likelihood less the peer's: {gain:+.4f} at worst",
    )


def rows(long: bool) -> Iterator[Row]:
    for lapses in (True, False):
        for count, n_trials in ((1, 800), (11, 800), (1, 10_000)):
            yield fit_row(count, n_trials, lapses=lapses)
    pd.concat(sessions(11, 800)).to_csv("lab.csv", index=False)
    command = time_command("fit", "lab.csv", "--model", "BLS", "--unit", "ms", "-o", "fits.nc")
    yield Row("Fit BLS, with the trials' own prior", "11 × 800 trials", command)
    for n_trials in (800, 1_000_000):
        trials = TASK.sample(n_trials, seed=1)
        ours = time_call(lambda: lb.simulate(BLS(TASK.prior), trials, seed=1))
        yield Row("Simulate BLS", f"{n_trials:,} trials", ours)
    for wm in (0.08, 0.25):
        yield Row(
            "Design a metamer", f"wₘ = {wm}", time_call(lambda: design_metamer(BLS(wm=wm), -150))
        )
    yield Row(
        "Design a metamer", "wₘ = 0.16", time_command("metamer", "BLS(wm=0.16)", "--shift", "-150")
    )
