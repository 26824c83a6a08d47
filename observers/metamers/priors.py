"""A prior whose posterior mean exceeds another's by the same amount at every measurement.

The error of a mixture's posterior mean is a ratio of two terms that are linear in its weights. The
denominator is p(measurement), which the wanted policy all but fixes. So a linear program minimises
the worst error given a forecast of p(measurement), and a second polishes the result.
"""

import math
from collections.abc import Iterator

import numpy as np

from leakybayes.observers.timing import MagnitudeObserver
from leakybayes.observers.timing.noise import Noise
from leakybayes.tasks.timing import Gaussian, Mixture, Prior

#: Spacings of components to try in turn, as shares of the noise or the prior's SD if that is less.
SPACINGS = (0.6, 0.3, 0.15)
MAX_COMPONENTS = 140
#: For each program, the least share of the forecast p(measurement) that its answer must keep.
EVIDENCE_FLOORS = (0.001, 0.5)
FITTED_MEASUREMENTS = 100
#: The policy is fitted over a little more of the measurements than it is judged on.
FITTED_SHARE = 0.992
#: The price, in tolerances, of the summed second differences of the weights: it smooths the prior.
ROUGHNESS = 0.1
#: The price, in tolerances, of probability outside the fitted measurements, where errors go unseen.
STRAYING = 5.0
_NODES = np.linspace(-6, 6, 19)


def raised_priors(
    observer: MagnitudeObserver, prior: Prior, rise: float, tolerance: float
) -> Iterator[Prior]:
    """Yield candidates, simplest first, for a prior that raises the posterior mean by `rise`."""
    noise, observer = observer.noises[0], observer.replace(prior=prior, cost=None)
    if isinstance(prior, Gaussian) and not noise.scalar:  # Eq 11.
        yield prior.replace(mean=prior.mean + rise * (1 + (prior.sd / noise.size) ** 2))
    mean, sd = prior.moments()
    stimuli, masses = prior.quadrature(noise.size, relative=noise.scalar)
    kept = np.minimum(stimuli, stimuli + rise) > (mean / 10 if noise.scalar else -np.inf)
    if not kept.any():
        return
    knots, forecast = _forecast(stimuli[kept], masses[kept], rise, noise)
    tails = np.array([1 - FITTED_SHARE, 1 + FITTED_SHARE]) / 2
    familiar = observer.measurement_range(FITTED_SHARE)
    unfamiliar = np.interp(tails, forecast.cumsum() / forecast.sum(), knots)
    targets = observer.policy([*familiar, *unfamiliar]) + rise
    widest = min(noise.size, sd / mean if noise.scalar else sd)

    for spacing in SPACINGS:
        means, sds = _components(
            np.r_[stimuli[kept], stimuli[kept] + rise], targets, noise, spacing * widest
        )
        ends, weights = (*familiar, *unfamiliar), None
        for floor in EVIDENCE_FLOORS:
            measurements = np.linspace(min(ends), max(ends), FITTED_MEASUREMENTS)
            evidence, estimates = _posteriors(measurements, means, sds, noise)
            if weights is None:
                expected = np.exp(np.interp(measurements, knots, np.log(forecast)))
            else:
                expected = evidence @ weights
            errors = (estimates - (observer.policy(measurements) + rise)[:, None]) / tolerance
            outside = 1 - np.trapezoid(evidence, measurements, axis=0)
            weights = _least_worst_error(evidence / expected[:, None], errors, outside, floor)
            if weights is None:
                break
            mixture = Mixture(*(part[weights > 0] for part in (weights, means, sds)))
            ends = (*familiar, *observer.replace(prior=mixture).measurement_range(FITTED_SHARE))
        else:
            yield mixture


def _forecast(
    stimuli: np.ndarray, masses: np.ndarray, rise: float, noise: Noise
) -> tuple[np.ndarray, np.ndarray]:
    """Return measurements and their density, if each posterior were the old one moved by `rise`.

    The slope of log p(m) is the posterior mean of (s − m)/σ(s)². It is exact for constant noise.
    """
    moved = stimuli + rise
    span = noise.span(min(stimuli.min(), moved.min()), max(stimuli.max(), moved.max()), reach=4)
    knots, step = np.linspace(*span, 600, retstep=True)
    sds = noise.sd(stimuli)
    exponents = np.log(masses) - np.log(sds) - 0.5 * ((knots[:, None] - stimuli) / sds) ** 2
    posterior = np.exp(np.maximum(exponents - exponents.max(axis=1, keepdims=True), -100))
    slopes = (posterior * (moved - knots[:, None]) / noise.sd(moved) ** 2).sum(1) / posterior.sum(1)
    log_density = step * (slopes.cumsum() - slopes / 2)
    density = np.exp(np.maximum(log_density - log_density.max(), -600))
    return knots, density / (density.sum() * step)


def _components(
    stimuli: np.ndarray, targets: np.ndarray, noise: Noise, step: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the means and SDs of overlapping Gaussians, over the stimuli near the targets."""
    places, near = (np.log(np.abs(each)) if noise.scalar else each for each in (stimuli, targets))
    first = max(places.min() - noise.size, near.min() - 7 * noise.size)
    last = min(places.max() + noise.size, near.max() + 5 * noise.size)
    count = min(math.ceil(abs(last - first) / step) + 3, MAX_COMPONENTS)
    centres, step = np.linspace(first, last, count, retstep=True)
    means = np.exp(centres) if noise.scalar else centres
    return means, Noise(0.7 * abs(step), noise.scalar).sd(means)


def _posteriors(
    measurements: np.ndarray, means: np.ndarray, sds: np.ndarray, noise: Noise
) -> tuple[np.ndarray, np.ndarray]:
    """Return p(measurement) and the posterior mean under each component."""
    stimuli = means[:, None] + sds[:, None] * _NODES
    spread = np.maximum(noise.sd(stimuli), 1e-9)
    z = (measurements[:, None, None] - stimuli) / spread
    terms = np.exp(np.maximum(-0.5 * (_NODES**2 + z**2), -600)) / spread
    evidence = terms.sum(axis=2)
    return evidence * np.diff(_NODES)[0] / (2 * math.pi), (terms * stimuli).sum(axis=2) / evidence


def _least_worst_error(
    evidence: np.ndarray, errors: np.ndarray, outside: np.ndarray, floor: float
) -> np.ndarray | None:
    """Return weights w that minimise max |Σ w·evidence·errors| plus the two prices.

    The unknowns are the weights, a bound on each of their second differences, and that maximum.
    """
    from scipy.optimize import linprog

    points, count = evidence.shape
    # Weights span many orders of magnitude, so each is solved for in a unit of its own.
    units = 1 / np.maximum(evidence.max(axis=0), 1)
    bends, slack = np.diff(np.eye(count), 2, axis=0), np.eye(count - 1)
    on_bends, on_errors = slack[:-1], np.tile(slack[-1], (points, 1))
    rows = [
        [-evidence * units, 0 * on_errors],  # Else no evidence would pass for no error.
        *([sign * evidence * errors * units, -on_errors] for sign in (1, -1)),
        *([sign * bends * units, -on_bends] for sign in (1, -1)),
    ]
    solution = linprog(
        np.r_[STRAYING * outside * units, np.full(count - 2, ROUGHNESS), 1],
        A_ub=np.block(rows),
        b_ub=np.r_[np.full(points, -floor), np.zeros(2 * (points + count - 2))],
        A_eq=[np.r_[units, np.zeros(count - 1)]],
        b_eq=[1],
        options={"presolve": False},
    )
    return np.maximum(solution.x[:count], 0) * units if solution.success else None
