"""An observer of intervals whose Gaussian prior and cost shift are free, or change by the trial."""

import abc
import math
from typing import NamedTuple

import numpy as np

from leakybayes.errors import UnsupportedError
from leakybayes.observers.timing.lapses import with_lapses
from leakybayes.observers.timing.likelihood import Grid, log_densities, measurement_grid
from leakybayes.observers.timing.noise import Noise, round_down
from leakybayes.tasks.timing import Reproduction
from leakybayes.validation.fitting.likelihood import Likelihood
from leakybayes.validation.switch.experiment import Switch

#: Sums run from this share of the mean to `PRIOR_REACH` SDs above, or the last measurement.
SHORTEST, PRIOR_REACH = 0.1, 7.0
#: The least exponent of a factor: the product of two is then never denormal, which would be slow.
FLOOR = -345.0


class Beliefs(NamedTuple):
    """A prior N(`mean`, `sd`) and a quadratic cost's `shift` (ms): for all trials, or for each."""

    mean: np.ndarray
    sd: np.ndarray
    shift: np.ndarray

    @classmethod
    def of(cls, task: Reproduction) -> "Beliefs":
        """Return the beliefs with this task's moments and shift."""
        return cls(*np.array([*task.prior.moments(), task.cost.shift])[:, None])

    def estimates(self, measurements: np.ndarray, noise: Noise) -> np.ndarray:
        """Return ``(4, belief, measurement)``: estimates, then slopes by log noise, mean, SD.

        Each slope is the posterior covariance of the interval with that parameter's score.
        """
        mean, sd = self.mean[:, None], self.sd[:, None]
        top = max((mean + PRIOR_REACH * sd).max(), measurements[-1])
        step = round_down(0.9 / math.hypot(1 / noise.size, ((mean + 2 * sd) / sd).max()))
        first, last = (math.log(end) / step for end in (SHORTEST * mean.min(), top))
        stimuli = np.exp(step * np.arange(math.floor(first), math.ceil(last) + 1))
        # On a logarithmic grid the node's width cancels the likelihood's 1/stimulus.
        prior = np.exp(np.maximum(-0.5 * ((stimuli - mean) / sd) ** 2, FLOOR))
        z2 = ((measurements / stimuli[:, None] - 1) / noise.size) ** 2
        likelihood = np.exp(np.maximum(-0.5 * (z2 - z2.min(axis=0)), FLOOR))
        s = stimuli[:, None]
        sums = prior @ (likelihood * np.stack(np.broadcast_arrays(1, s, s**2, s**3, z2, z2 * s)))
        one, two, three, surprise, product = sums[1:] / sums[0]
        variance = two - one**2
        by_sd = (three - one * two - 2 * mean * variance) / sd**3
        return np.stack(
            [one + self.shift[:, None], product - one * surprise, variance / sd**2, by_sd]
        )

    def grid(self, stimuli: np.ndarray, measurement: Noise, production: Noise) -> Grid:
        """Return the measurements to integrate over, for these stimuli."""
        return measurement_grid(
            (stimuli.min(), stimuli.max()), self.estimates, measurement, production, 0.0
        )

    def respond(
        self, stimuli: np.ndarray, measurement: Noise, production: Noise, rng: np.random.Generator
    ) -> np.ndarray:
        """Draw a response to each stimulus."""
        grid = self.grid(stimuli, measurement, production)
        policies = np.broadcast_to(grid.estimates, (len(stimuli), len(grid.measurements)))
        measured = zip(measurement.perturb(stimuli, rng), policies, strict=True)
        estimates = np.array([np.interp(m, grid.measurements, policy) for m, policy in measured])
        return production.perturb(estimates, rng)


class BeliefLikelihood(Likelihood):
    """Some trials around a switch, under beliefs and noise that follow from the free parameters."""

    def __init__(self, switch: Switch, stimuli: np.ndarray, responses: np.ndarray) -> None:
        if not switch.observer.scalar:
            raise UnsupportedError(
                "under constant noise a prior's mean and a cost's shift cannot be told apart"
            )
        self.column, self.stimuli, self.responses = "response", stimuli, responses
        self.ends = Beliefs.of(switch.before.task), Beliefs.of(switch.after.task)
        self._answers = np.where(np.isnan(responses), stimuli, responses)
        self._lapse = switch.observer.lapse
        strays = switch.observer.replace(prior=switch.after.task.prior).lapses()
        self._lapse_log_density = strays.log_density(self._answers)

    @abc.abstractmethod
    def observer(self, values: np.ndarray) -> tuple[Beliefs, Noise, Noise]:
        """Return the beliefs, measurement noise and production noise at these values."""

    @abc.abstractmethod
    def chain(self, values: np.ndarray, scores: dict[str, np.ndarray]) -> list[np.ndarray]:
        """Turn the scores of wm, wp, shift, mean and sd into those of the free parameters."""

    def log_likelihoods(self, values: np.ndarray) -> np.ndarray:
        return self.with_scores(values)[0]

    def with_scores(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        beliefs, *noises = self.observer(values)
        rows = log_densities(
            self.stimuli, self._answers, beliefs.grid(self.stimuli, *noises), *noises
        )
        rows = with_lapses(rows, self._lapse_log_density, self._lapse)
        scores = dict(zip(("wm", "wp", "shift", "mean", "sd"), rows[1:-1], strict=True))
        return rows[0], np.column_stack(self.chain(values, scores))

    def simulate(self, values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        beliefs, measurement, production = self.observer(values)
        return beliefs.respond(self.stimuli, measurement, production, rng)
