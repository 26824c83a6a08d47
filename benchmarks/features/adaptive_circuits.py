"""The circuit that learns α.

The peers run the same cells, weights and plasticity, with the short cuts and the method of
[the EXP circuit](#the-exp-circuit-against-other-simulators). The sweep is over the first α and the
learning rate. The RMSE is that of α to the learning rule.
"""

from collections.abc import Iterator

import numpy as np

from benchmarks.harness import Row, time_command
from benchmarks.peers.comparing import TASK, compare, time_ours
from leakybayes.circuits import AdaptiveCircuit

CIRCUIT = AdaptiveCircuit(alpha=0.3, learning_rate=0.05)
SWEPT = {
    "alpha": np.linspace(0.3, 0.8, 8).tolist(),
    "learning_rate": np.linspace(0.01, 0.08, 8).tolist(),
}


def rows(long: bool) -> Iterator[Row]:
    optimal, peers = CIRCUIT.replace(gains="optimal"), ["Brian2 standalone", "BrainPy"]
    yield compare("The paper's rule", CIRCUIT, {}, 500, peers if long else peers[1:], "alpha")
    yield compare("Sweep, the paper's rule", CIRCUIT, SWEPT, 500, peers, "alpha")
    if long:
        yield compare("Optimal gains", optimal, {}, 500, peers, "alpha")
    rate = optimal.replace(level="rate")
    yield Row("Optimal gains, rate units", "10,000 trials", time_ours(rate, {}, 10_000))
    TASK.sample(500, seed=1)["outcome"].to_csv("trials.csv", index=False)
    command = time_command("simulate", "AdaptiveCircuit", "--trials", "trials.csv", "-o", "run.nc")
    yield Row("The paper's rule", "800 cells, 500 trials", command)
