"""What must hold of any model that predicts outcomes, whatever it computes."""

import numpy as np

from leakybayes.circuits import ExpCircuit
from leakybayes.observers import SequenceModel
from leakybayes.validation.report import Check, Section, at_most
from leakybayes.validation.suites.circuits.runs import draw_trials, run_quietly
from leakybayes.validation.suites.contract import SuiteOptions

TITLE = "The predictions are sound"
TRIALS = 20

PROBABILITIES = Check(
    "Largest departure from a probability",
    at_most(1e-9),
    "Predictions lie between 0 and 1 and sum to 1.",
)
CAUSAL = Check(
    "Effect of an outcome on its own and earlier predictions",
    at_most(0),
    "The model predicts each outcome before it sees it.",
)
REPEATABLE = Check(
    "Difference between two runs with one seed", at_most(0), "The seed fixes the result."
)


def part(options: SuiteOptions) -> list[Section]:
    model = ExpCircuit() if options.model is None else options.model
    if not isinstance(model, SequenceModel):
        reason = "The model does not predict outcomes."
        return [
            Section(TITLE, checks=[c.skip(reason) for c in (PROBABILITIES, CAUSAL, REPEATABLE)])
        ]
    trials, half = draw_trials(model, TRIALS, options.seed), TRIALS // 2
    changed = (trials["outcome"] + (trials.index >= half)) % len(model.prior)
    first, again, other = (
        run_quietly(model, table, options.seed, options)["prediction"].values
        for table in (trials, trials, trials.assign(outcome=changed))
    )
    checks = [
        PROBABILITIES.score(np.max([np.abs(first.sum(axis=1) - 1).max(), -first.min()])),
        CAUSAL.score(np.abs(first - other)[: half + 1].max()),
        REPEATABLE.score(np.abs(first - again).max()),
    ]
    return [Section(TITLE, checks=checks)]
