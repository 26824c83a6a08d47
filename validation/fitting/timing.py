"""The likelihood of reproduced intervals or rotations under an ideal observer."""

import copy
import itertools
from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from leakybayes.errors import ParameterError, TrialsError
from leakybayes.model import RunOptions
from leakybayes.observers.timing import MagnitudeObserver
from leakybayes.observers.timing.lapses import with_lapses
from leakybayes.observers.timing.likelihood import log_densities, measurement_grid
from leakybayes.observers.timing.noise import Noise
from leakybayes.observers.timing.policy import Policy
from leakybayes.search import choose
from leakybayes.seeds import SEED_BITS
from leakybayes.tasks.timing import Gaussian
from leakybayes.trials import Trials
from leakybayes.validation.fitting.estimate import estimate
from leakybayes.validation.fitting.likelihood import FitOptions, Likelihood
from leakybayes.validation.fitting.timing_starts import first_guess

#: Scores of a prior's parameters are differences over this share of their range.
PRIOR_STEP = 1e-5


class _Part(NamedTuple):
    """The answered trials that share a prior, and what stays the same as the noise is varied."""

    rows: np.ndarray
    stimuli: np.ndarray
    responses: np.ndarray
    span: tuple[float, float]
    policy: Policy
    lapse_log_density: np.ndarray
    #: Stimuli and responses are given from inside the prior's frame, which has this log scale.
    log_scale: np.ndarray | float


class TimingLikelihood(Likelihood):
    """Free by default: both noises, `offset` and `lapse`. On request: `prior.mean`, `prior.sd`."""

    reproduces = True

    def __init__(self, model: MagnitudeObserver, trials: Trials, options: FitOptions) -> None:
        if options.response not in (None, "response") or options.coding != "outcome":
            raise ParameterError(
                f"{type(model).__name__} explains the column 'response', and takes no coding"
            )
        self.model, self.trials, self.unit = model, trials, model.unit
        self.column, self.responses = "response", trials.numbers("response", missing_ok=True)
        self.stimuli = model.stimuli(trials)
        answers = np.abs(self.responses[~np.isnan(self.responses)])
        if model.scalar and answers.any() and (answers < self.stimuli.min() / 50).mean() > 0.9:
            raise TrialsError("the responses are under 1/50 of the stimuli: both should be in ms")
        #: The parameters with analytic scores, in the order that `with_lapses` gives them.
        self.usual = MagnitudeObserver.usual_free(model, trials)
        names = model.usual_free(trials) if options.free is None else options.free
        self.parameters = choose(model.searches(trials), names, type(model).__name__)
        self._priors = self._settle(model)
        self._parts = self._split(model)

    def log_likelihoods(self, values: np.ndarray) -> np.ndarray:
        return self._evaluate(self._named(values))[0]

    def with_scores(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        named = self._named(values)
        rows = self._evaluate(named)
        scores = np.empty((len(named), len(self.trials)))
        for index, (name, value) in enumerate(named.items()):
            if name in self.usual:
                scores[index] = rows[1 + self.usual.index(name)]
            else:
                free = self.parameters[index]
                step = PRIOR_STEP * (free.high - free.low)
                ends = max(value - step, free.low), min(value + step, free.high)
                below, above = (self._evaluate(named | {name: end})[0] for end in ends)
                scores[index] = (above - below) / (ends[1] - ends[0])
        return rows[0], scores.T

    def starts(self, use: np.ndarray) -> np.ndarray:
        guess = first_guess(
            self.model, self.stimuli[use], self.responses[use], self._parts[0].policy
        )
        guesses = [guess]
        if not self.model.scalar and not isinstance(self.model.prior, Gaussian):
            # The policy is then curved, and either noise may explain the scatter alone.
            guesses += [guess | {name: guess[name] / 5} for name in self.model.noise_names]
        if all(free.name in guess for free in self.parameters):
            return np.array([[each[free.name] for free in self.parameters] for each in guesses])
        return self._from_simpler_fit(guess.keys(), use)[None]

    def simulate(self, values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        options = RunOptions(seed=int(rng.integers(2**SEED_BITS)))
        return self.model.replace(**self._named(values)).run(self.trials, options)["response"]

    def _from_simpler_fit(self, guessed: Collection[str], use: np.ndarray) -> np.ndarray:
        """Fit with the parameters that cannot be guessed at their least, and then scan them.

        So a model that contains a simpler one never fits worse than that one.
        """
        least = {free.name: free.low for free in self.parameters if free.name not in guessed}
        simpler = copy.copy(self)
        simpler.model = self.model.replace(**least)
        simpler.parameters = tuple(free for free in self.parameters if free.name in guessed)
        simpler._parts = self._split(simpler.model)
        best = estimate(simpler, use, intervals="none").named()
        axes = [(best[f.name],) if f.name in best else (f.low, *f.starts) for f in self.parameters]
        points = np.array(list(itertools.product(*axes)))
        return max(points, key=lambda point: self.log_likelihoods(point)[use].sum())

    def _named(self, values: np.ndarray) -> dict[str, float]:
        return {f.name: float(value) for f, value in zip(self.parameters, values, strict=True)}

    def _evaluate(self, named: Mapping[str, float]) -> np.ndarray:
        """Return log p of every row, and below it the scores of the `usual` parameters."""
        model = self.model
        *sizes, offset, lapse = (named.get(name, getattr(model, name)) for name in self.usual)
        measurement, production = (Noise(size, model.scalar) for size in sizes)
        beliefs = {name: value for name, value in named.items() if name not in self.usual}
        rows = np.zeros((1 + len(self.usual), len(self.trials)))
        for part in self._split(model.replace(**beliefs)) if beliefs else self._parts:
            grid = measurement_grid(part.span, part.policy, measurement, production, offset)
            attentive = log_densities(part.stimuli, part.responses, grid, measurement, production)
            attentive[0] -= part.log_scale
            rows[:, part.rows] = with_lapses(attentive, part.lapse_log_density, lapse)
        return rows

    def _split(self, model: MagnitudeObserver) -> list[_Part]:
        frame, parts = model.frame(self.trials), []
        stimuli, responses = frame.inside(self.stimuli), frame.inside(self.responses)
        for own, policy, strays in (
            self._priors if model.prior == self.model.prior else self._settle(model)
        ):
            rows = own.start + np.flatnonzero(~np.isnan(responses[own]))
            span = stimuli[own].min(), stimuli[own].max()
            seen = (stimuli[rows], responses[rows], span, policy)
            parts.append(_Part(rows, *seen, strays[rows - own.start], frame.of(rows).log_scale))
        return parts

    def _settle(self, model: MagnitudeObserver) -> list[tuple[slice, Policy, np.ndarray]]:
        """Return the rows of each prior, with its policy and the log density of lapses there."""
        return [
            (own, observer.decision_rule(), observer.lapses().log_density(self.responses[own]))
            for own, observer in model.by_subject(self.trials)
        ]
