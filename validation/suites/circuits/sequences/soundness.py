"""What must hold of any model that predicts outcomes, whatever it computes."""

import numpy as np

from leakybayes.circuits import ExpCircuit
from leakybayes.observers import SequenceModel
from leakybayes.validation.report import at_most
from leakybayes.validation.suites.bench import Bench, Topic, experiment, probe
from leakybayes.validation.suites.circuits.sequences.runs import world

TRIALS = 20


@experiment
def _predictions(bench: Bench, changed_from: int = TRIALS) -> np.ndarray:
    trials = world(bench.model).sample(TRIALS, seed=bench.options.seed)
    outcome = (trials["outcome"] + (trials.index >= changed_from)) % len(bench.model.prior)
    quiet = bench.on(bench.model, faults_count=False)
    return quiet.run(trials.assign(outcome=outcome), bench.options.seed)["prediction"]


@probe("Largest departure from a probability", at_most(1e-9))
def probabilities(bench: Bench) -> float:
    """Predictions lie between 0 and 1 and sum to 1."""
    found = _predictions(bench)
    return np.max([np.abs(found.sum(axis=1) - 1).max(), -found.min()])


@probe("Effect of an outcome on its own and earlier predictions", at_most(0))
def causal(bench: Bench) -> float:
    """The model predicts each outcome before it sees it."""
    return np.abs(_predictions(bench) - _predictions(bench, TRIALS // 2))[: TRIALS // 2 + 1].max()


TOPIC = Topic(
    "The predictions are sound",
    SequenceModel,
    [probabilities, causal],
    built_in=lambda options: [Bench(ExpCircuit(), options)],
)
