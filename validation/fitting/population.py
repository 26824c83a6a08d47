"""The group behind people whose log-likelihoods are parabolas: a random-effects meta-analysis.

The group's means are integrated out and its SDs maximised, as in REML. Each SD has a weak
Gamma(2) prior, which keeps it from collapsing to 0 (Chung et al. 2013).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from leakybayes.search import Free

#: The prior SD of a group's mean on a logit scale: nearly flat over a probability's range.
LOGIT_SPREAD = 3.0
#: On any other scale, that SD is this many times the spread of the people's own fits.
FLAT = 100.0
MAX_STEPS = 50

_NODES, _WEIGHTS = special.roots_hermitenorm(24)
_WEIGHTS = _WEIGHTS / _WEIGHTS.sum()
_SHARES = (np.arange(80) + 0.5) / 80


class Unbounded:
    """The scale on which a parameter is Gaussian over people: log, logit, or its own."""

    def __init__(self, free: Free) -> None:
        self.low, self.high = free.low, free.high
        self.scale = "logit" if free.low_is_usual else free.scale

    def position(self, value: float, farthest: float) -> float:
        """Return where a value lies; on a logit scale, within `farthest` of 0."""
        if self.scale == "logit":
            share = (value - self.low) / (self.high - self.low)
            return float(np.clip(special.logit(share), -farthest, farthest))
        return math.log(value) if self.scale == "log" else value

    def value(self, position: Any) -> tuple[Any, Any]:
        """Return the value at each position, held within the bounds, and its derivative."""
        if self.scale == "logit":
            share, span = special.expit(position), self.high - self.low
            return self.low + span * share, span * share * (1 - share)
        value = np.exp(position) if self.scale == "log" else position
        held = np.minimum(np.maximum(value, self.low), self.high)
        return held, (held if self.scale == "log" else 1.0) * (held == value)

    def moments(self, mean: Any, sd: Any) -> tuple[Any, Any]:
        """Return the mean and SD of the value, when its position is Gaussian."""
        values = self.value(np.multiply.outer(sd, _NODES) + np.expand_dims(mean, -1))[0]
        average = values @ _WEIGHTS
        return average, np.sqrt((values - np.expand_dims(average, -1)) ** 2 @ _WEIGHTS)


@dataclass(frozen=True)
class Population:
    """The posterior of a group and of its members, on the unbounded scales."""

    mean: np.ndarray
    mean_errors: np.ndarray
    log_sds: np.ndarray
    #: The slope and the (expected) curvature of the log posterior of `log_sds`.
    slope: np.ndarray
    curvature: np.ndarray
    #: Each person's posterior, with the doubt about the group's mean included.
    means: np.ndarray
    covariances: np.ndarray

    def sds(self) -> np.ndarray:
        """Return each person's posterior SDs."""
        return np.sqrt(self.covariances.diagonal(axis1=1, axis2=2))

    def summaries(self, scales: Sequence[Unbounded]) -> np.ndarray:
        """Return ``(parameter, mean or SD, estimate or low or high)``, in the parameters' units."""
        errors = np.sqrt(np.linalg.inv(self.curvature).diagonal())
        draws = special.stdtrit(len(self.means) - 1, _SHARES)
        found = []
        for k, scale in enumerate(scales):
            means = self.mean[k] + self.mean_errors[k] * draws
            sds = np.exp(self.log_sds[k] + errors[k] * draws)
            ends = np.quantile(scale.moments(*np.meshgrid(means, sds)), [0.025, 0.975], axis=(1, 2))
            found.append([scale.moments(self.mean[k], np.exp(self.log_sds[k])), *ends])
        return np.swapaxes(found, 1, 2)


def infer_population(
    precisions: np.ndarray,
    pulls: np.ndarray,
    scales: Sequence[Unbounded],
    starts: np.ndarray,
    previous: Population | None,
) -> Population:
    """Infer the group from each person's parabola. Their own fits, `starts`, set the scale."""
    kinds = np.array([scale.scale for scale in scales])
    middle = np.nanmedian(starts, axis=0)
    scatter = 1.5 * np.nanmedian(np.abs(starts - middle), axis=0)
    widths = np.array([scale.high - scale.low for scale in scales])
    typical = np.where(kinds == "linear", np.maximum(scatter, widths * 1e-4), 1.0)
    centre = np.where(kinds == "logit", 0.0, middle)
    firmness = np.where(kinds == "logit", LOGIT_SPREAD, FLAT * typical) ** -2.0

    def given(log_sds: np.ndarray) -> Population:
        inverse = np.exp(-2 * log_sds)
        within = np.linalg.inv(precisions + np.diag(inverse))
        shrinkage, unpooled = within * inverse, np.einsum("pij,pj->pi", within, pulls)
        # What each person says of the group's mean, once their own values are integrated out.
        weights = precisions @ shrinkage
        doubt = np.linalg.inv(weights.sum(axis=0) + np.diag(firmness))
        mean = doubt @ (inverse * unpooled.sum(axis=0) + firmness * centre)
        means, apart = unpooled + shrinkage @ mean, shrinkage - np.eye(len(scales))
        variances = (within + apart @ doubt @ apart.swapaxes(1, 2)).diagonal(axis1=1, axis2=2)
        prior = np.exp(log_sds) / typical
        slope = (((means - mean) ** 2 + variances) * inverse - 1).sum(axis=0) + 2 - prior
        curvature = 2 * (weights**2).sum(axis=0) / np.outer(inverse, inverse) + np.diag(prior)
        covariances = within + shrinkage @ doubt @ shrinkage.swapaxes(1, 2)
        errors = np.sqrt(doubt.diagonal())
        return Population(mean, errors, log_sds, slope, curvature, means, covariances)

    population = given(np.log(typical) if previous is None else previous.log_sds)
    for _ in range(MAX_STEPS):  # Fisher scoring, with short steps.
        step = np.linalg.solve(population.curvature, population.slope)
        population = given(population.log_sds + np.clip(0.6 * step, -0.5, 0.5))
        if step @ population.slope < 1e-4:
            break
    return population
