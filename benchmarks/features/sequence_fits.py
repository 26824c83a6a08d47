"""Fitting and comparing sequence models.

The people are simulated, with 15 blocks of 75 choices each. Our time is a whole call: input checks,
a scan for starting points, the search, intervals and the labelled result. The peer fits the
same three parameters with SciPy's L-BFGS-B, which is faster here than Nelder–Mead, from one start,
and gives no intervals. Its EXP is `scipy.signal.lfilter` and its DBM a 100-point NumPy grid.
The benchmark fails if any of our log-likelihoods is 0.1 below the peer's, or most are 0.1 above.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import leakybayes as lb
from benchmarks.harness import Row, Timing, time_call, time_command
from benchmarks.peers import sequence_fits
from leakybayes.observers import DBM, EXP
from leakybayes.validation.comparison import usual_models
from leakybayes.validation.fitting import simulate_responses

BLOCK, TRIALS = 75, 1125


def rows(long: bool) -> Iterator[Row]:
    people = simulated_people(96)
    for count in (1, 96):
        trials, size = people[: count * TRIALS], f"{count} × {TRIALS:,} trials"
        for model, learner, most in ((EXP(), sequence_fits.exp, 96), (DBM(), sequence_fits.dbm, 4)):
            ours = time_call(lambda: lb.fit(model, trials, progress=False))
            sample = trials[: most * TRIALS]
            peer = time_call(lambda: sequence_fits.fit_choices(learner, sample), warm=most > 4)
            gains = ours.result.log_likelihood.values[:most] - peer.result
            if gains.min() < -0.1 or np.median(gains) > 0.1:
                raise RuntimeError(f"the fits of {model!r} disagree")
            scaled = {"SciPy": Timing(peer.seconds * len(trials) / len(sample))}
            note = f"Peer scaled from {most} people" if count > most else ""
            yield Row(f"`fit`, {type(model).__name__}", size, ours, scaled, note)

    few, size = people[: 12 * TRIALS], f"12 × {TRIALS:,} trials"
    compared = time_call(lambda: lb.compare(usual_models(few), few, progress=False), warm=False)
    yield Row("`compare`, 4 models, 6 folds", size, compared)
    few.to_csv("people.csv", index=False)
    yield Row("`fit`, DBM", size, time_command("fit", "people.csv", "-m", "DBM", "-o", "fits.csv"))
    person = people[:TRIALS]
    for level in ("rate", "spiking") if long else ("rate",):
        circuit = lb.circuits.ExpCircuit(level=level)
        lb.simulate(circuit, person[:2])
        fitted = time_call(lambda: lb.fit(circuit, person, seed=1, progress=False), warm=False)
        yield Row(f"`fit`, ExpCircuit, {level}", f"1 × {TRIALS:,} trials", fitted)
    if long:
        yield Row("Fit report, 4 models", size, time_command("fit", "people.csv", "-o", "report"))


def simulated_people(count: int) -> pd.DataFrame:
    trials = lb.tasks.ChangePoint(alpha=0.9).sample(count * TRIALS, seed=1)[["outcome"]]
    trials = trials.assign(subject=trials.index // TRIALS, block=trials.index // BLOCK)
    return simulate_responses(DBM(alpha=0.8), trials, response="choice", exponent=2, seed=1)
