"""The rival that every winner has to beat: responses that owe nothing to the trials."""

import contextlib
import dataclasses
from collections.abc import Iterable, Mapping

import numpy as np

from leakybayes.errors import ParameterError, TrialsError
from leakybayes.model import Output, RunOptions
from leakybayes.observers.sequences.base import SequenceModel, prediction_output
from leakybayes.observers.sequences.responses import INTERCEPT
from leakybayes.observers.timing.line import Line
from leakybayes.tasks.sequences.dirichlet import MAX_CATEGORIES
from leakybayes.trials import Trials
from leakybayes.validation.fitting.candidates import Candidate
from leakybayes.validation.fitting.likelihood import FitOptions, stem
from leakybayes.validation.fitting.responses import MAGNITUDE, RESPONSE_MODELS
from leakybayes.validation.fitting.sequences import MAX_WEIGHTS, SequenceLikelihood

NO_LEARNING = "No learning"
#: A winner's log evidence, summed over people, is this far above the baseline's: odds of 20 to 1.
MARGIN = 3.0


class NoLearning(SequenceModel):
    """Responses that ignore the outcomes, with any constant bias that BIC favours."""

    def run(self, trials: Trials, options: RunOptions) -> Output:
        constant = np.tile(self.prior_mean, (len(trials), 1))
        return prediction_output(constant, constant)


class ConstantResponse(Line):
    """Responses that ignore the stimulus, and scatter about one value."""

    def usual_free(self, trials: Trials) -> tuple[str, ...]:
        return "offset", "sd", "lapse"


class NoLearningLikelihood(SequenceLikelihood):
    """It pays for a bias or for covariates only where they help.

    Otherwise a learner with fewer parameters, fitted so as to learn nothing, would beat it.
    """

    learns = False

    def __init__(self, model: SequenceModel, trials: Trials, options: FitOptions) -> None:
        # Learners of repetitions have two categories, however many the outcomes have.
        count = max(len(model.prior), int(trials.categories("outcome", MAX_CATEGORIES).max()) + 1)
        model = model.replace(prior=(1,) * count)
        super().__init__(model, trials, options, biased=count <= MAX_WEIGHTS)
        weights = {stem(free.name) for free in self.response_model.weights} - {INTERCEPT}
        covariates = (*weights, *self.response_model.with_covariates)
        self.simpler = ((INTERCEPT,), covariates, (INTERCEPT, *covariates))

    def idle(self) -> dict[str, float]:
        return self.response_model.without_learning()


def with_baseline(
    candidates: Mapping[str, Candidate], groups: Iterable[Trials]
) -> dict[str, Candidate]:
    """Add the baseline, unless a likelihood of the user's explains a column that has none."""
    if NO_LEARNING in candidates:
        raise ParameterError(f"{NO_LEARNING!r} is the baseline's name; give your model another")
    rivals = list(candidates.values())
    for trials in groups:
        with contextlib.suppress(TrialsError):  # Another group may do.
            baseline = _baseline(rivals, rivals[0].likelihood(trials).column, trials)
            if baseline is None:
                break
            baseline.likelihood(trials)  # The user's own may take responses that ours cannot.
            return {**candidates, NO_LEARNING: baseline}
    return dict(candidates)


def _baseline(rivals: list[Candidate], column: str, trials: Trials) -> Candidate | None:
    """It has every covariate that a rival has, and varies by condition wherever one does."""
    asked = [rival.options for rival in rivals]
    vary = {name: labels for options in asked for name, labels in options.vary.items()}
    options = FitOptions(response=column, vary=vary, seed=asked[0].seed, engine=asked[0].engine)
    if column == MAGNITUDE and "stimulus" in trials:
        return Candidate(ConstantResponse(slope=0), options, shared=frozenset(vary))
    if column not in RESPONSE_MODELS or "outcome" not in trials:
        return None
    covariates = tuple(dict.fromkeys(name for options in asked for name in options.covariates))
    fixed = {k: v for k, v in asked[0].fixed.items() if all(k in other.fixed for other in asked)}
    options = dataclasses.replace(options, free=(), covariates=covariates, fixed=fixed)
    priors = [
        len(rival.model.prior)
        for rival in rivals
        if isinstance(rival.model, SequenceModel) and rival.options.coding == "outcome"
    ]
    guesser = NoLearning(prior=(1,) * max(priors, default=2))
    return Candidate(guesser, options, NoLearningLikelihood, frozenset({*vary, *fixed}))


def winner(evidence: np.ndarray, frequency: np.ndarray, names: list[str]) -> int:
    """Return the most common model if it beats the baseline, and else the baseline.

    `evidence` is over ``(person, model)``.
    """
    leader = int(frequency.argmax())
    if NO_LEARNING not in names:
        return leader
    baseline = names.index(NO_LEARNING)
    return leader if (evidence[:, leader] - evidence[:, baseline]).sum() > MARGIN else baseline
