"""Prior and cost that each relax exponentially after a switch (Sohn & Jazayeri 2021, Eq 17–19)."""

import itertools
from collections.abc import Sequence

import numpy as np
import pandas as pd
import xarray as xr

from leakybayes.errors import ParameterError, UnsupportedError
from leakybayes.observers.timing import BLS
from leakybayes.observers.timing.noise import Noise
from leakybayes.search import Free
from leakybayes.seeds import random_stream
from leakybayes.tasks.timing import MetamerSchedule, QuadraticCost
from leakybayes.tasks.timing.priors import normal_density
from leakybayes.validation.fitting.estimate import estimate
from leakybayes.validation.fitting.likelihood import grid_peaks
from leakybayes.validation.switch.beliefs import BeliefLikelihood, Beliefs
from leakybayes.validation.switch.experiment import Experiment, Switch
from leakybayes.validation.switch.subjective import LEAST_WP
from leakybayes.validation.switch.tables import estimate_row

#: Time constants are sought between these numbers of trials: at once, and hardly in a session.
TAU_RANGE = (1.0, 2000.0)
TAU_STARTS = (3.0, 25.0, 200.0, 1500.0)


def relaxing(before: Beliefs, after: Beliefs, taus: Sequence[float], n_trials: int) -> Beliefs:
    """Return the beliefs on trials 1 to `n_trials`, given the τ of mean, SD and shift."""
    remaining = np.exp(-np.arange(1, n_trials + 1) / np.array(taus)[:, None])
    return Beliefs(*(np.array(after) + np.subtract(before, after) * remaining))


class RelearningLikelihood(BeliefLikelihood):
    """All the trials after a switch, with the noise held and three time constants free."""

    parameters = tuple(
        Free(f"tau_{name}", *TAU_RANGE, scale="log", unit="trials") for name in Beliefs._fields
    )

    def __init__(self, switch: Switch, measurement: Noise, production: Noise) -> None:
        super().__init__(switch, switch.after.stimuli, switch.after.responses)
        self.noises = measurement, Noise(max(production.size, LEAST_WP), True)

    def starts(self, use: np.ndarray) -> np.ndarray:
        pairs = itertools.product(TAU_STARTS, repeat=2)
        points = np.array([(prior, prior, cost) for prior, cost in pairs])
        heights = np.array([self.log_likelihoods(point)[use].sum() for point in points])
        return points[grid_peaks(heights.reshape(len(TAU_STARTS), -1))]

    def observer(self, values: np.ndarray) -> tuple[Beliefs, Noise, Noise]:
        return relaxing(*self.ends, values.tolist(), len(self.stimuli)), *self.noises

    def chain(self, values: np.ndarray, scores: dict[str, np.ndarray]) -> list[np.ndarray]:
        trial = np.arange(1, len(self.stimuli) + 1)
        return [
            scores[name] * (before - after) * np.exp(-trial / tau) * trial / tau**2
            for name, before, after, tau in zip(Beliefs._fields, *self.ends, values, strict=True)
        ]


def time_constants(experiment: Experiment) -> pd.DataFrame:
    """Fit `tau_mean`, `tau_shift` and `tau_sd` (trials, 1 to 2,000) to each switch, with intervals.

    On trial i after the switch each belief is new + (old − new)·exp(−i/τ). The noise comes from the
    same session's trials before the switch, and there is no offset.
    """
    rows = []
    for switch in experiment.switches:
        noises = experiment.fit(switch.before, intervals=False)[0].noises
        rows.append(switch.labels | estimate_row(estimate(RelearningLikelihood(switch, *noises))))
    return pd.DataFrame(rows)


def relearning_responses(
    experiment: Experiment, tau_prior: float, tau_cost: float, *, seed: int
) -> pd.DataFrame:
    """Return the experiment's trials as done by observers who relearn with these time constants."""
    afters = {id(switch.after): switch for switch in experiment.switches}
    tables = []
    for index, epoch in enumerate(experiment.epochs):
        beliefs = Beliefs.of(epoch.task)
        if id(epoch) in afters:
            before = Beliefs.of(afters[id(epoch)].before.task)
            beliefs = relaxing(before, beliefs, _taus(tau_prior, tau_cost), len(epoch.trials))
        noises, rng = experiment.observers[epoch.subject].noises, random_stream(seed, index)
        responses = beliefs.respond(epoch.stimuli, *noises, rng)
        reward = epoch.task.cost.reward(responses, epoch.stimuli)
        tables.append(epoch.trials.assign(response=responses, reward=reward))
    return pd.concat(tables)


def relearning_reward(
    observer: BLS,
    schedule: MetamerSchedule,
    tau_prior: Sequence[float],
    tau_cost: Sequence[float],
    n_trials: int = 590,
) -> xr.DataArray:
    """Return expected reward (Eq 19) over `tau_prior`, `tau_cost` and `trial` after a switch.

    The switch is to the metamer, whose reward is taken without its floor. Average over `trial` for
    the worth of each pair of time constants.
    """
    cost, (measurement, production) = schedule.metamer.cost, observer.noises
    if not isinstance(cost, QuadraticCost) or not observer.scalar:
        raise UnsupportedError("relearning_reward needs a BLS and a QuadraticCost")
    ends = Beliefs.of(schedule.original), Beliefs.of(schedule.metamer)
    stimuli, weights = schedule.metamer.prior.quadrature(measurement.size, relative=True)
    stimuli, weights = stimuli[weights > 1e-12, None], weights[weights > 1e-12]
    reward = np.empty((len(tau_prior), len(tau_cost), n_trials))
    for row, prior in enumerate(tau_prior):
        beliefs = relaxing(*ends, _taus(prior, 1), n_trials)._replace(shift=np.zeros(1))
        grid = beliefs.grid(stimuli, measurement, production)
        chances = grid.widths * normal_density(grid.measurements, stimuli, measurement.sd(stimuli))
        # Against each measurement: its probability, times the mean of 1, target and target².
        mass, target, square = (weights @ (chances * (stimuli + cost.shift) ** k) for k in range(3))
        for column, tau in enumerate(tau_cost):
            estimates = grid.estimates + relaxing(*ends, _taus(prior, tau), n_trials).shift[:, None]
            loss = (1 + production.size**2) * estimates**2 @ mass - 2 * estimates @ target
            reward[row, column] = cost.peak - cost.scale * cost.curvature * (loss + square.sum())
    coords = {
        "tau_prior": list(tau_prior),
        "tau_cost": list(tau_cost),
        "trial": np.arange(1, n_trials + 1),
    }
    return xr.DataArray(reward, coords, name="expected_reward")


def _taus(prior: float, cost: float) -> tuple[float, float, float]:
    if not (prior > 0 and cost > 0):
        raise ParameterError(f"time constants should be above 0 trials (got {prior} and {cost})")
    return prior, prior, cost
