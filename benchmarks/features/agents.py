"""Training the model-free agents.

Method: `agent.train()`, with trials and noise drawn inside the timed call. The peer is the same
Q-learning as a plain NumPy loop, its noise drawn in bulk. DQN and DDPG take one step of Adam on 256
replayed trials for every trial; their times include compilation.
"""

import importlib.util
from collections.abc import Iterator

import numpy as np

from benchmarks.harness import Row, time_call
from benchmarks.peers import q_learning
from leakybayes.observers import DDPG, DQN, TabularQ


def rows(long: bool) -> Iterator[Row]:
    for n in (10_000, 500_000):
        agent = TabularQ(training_trials=n)
        ours, peer = time_call(agent.train), time_call(lambda: q_learning.train(n, 1), warm=False)
        yield Row("Tabular Q", f"{n:,} trials", ours, {"NumPy loop": peer})
    gap = agent.greedy(ours.result, np.linspace(341, 1553, 40)) - peer.result
    assert np.abs(gap[4:24]).mean() < 60, "the two should learn the same policy"

    if importlib.util.find_spec("jax") is None:
        return
    for kind in (DQN, DDPG):
        for deep in [kind(training_trials=5000), kind()][: 1 + long]:
            timing = time_call(deep.train, warm=False, runs=1)
            yield Row(kind.__name__, f"{deep.training_trials:,} trials", timing)
