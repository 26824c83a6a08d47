"""A group distribution, estimated together with its members by variational EM.

On an unbounded scale, each parameter is Gaussian over people. A person's log-likelihood is stood
in for by the parabola that has its mean slope and curvature under that person's posterior (Opper &
Archambeau 2009). Given the parabolas, the group and the posteriors follow as in a random-effects
meta-analysis (`population.py`). The two steps alternate until nothing moves.
"""

import dataclasses
import math
from collections.abc import Sequence

import numpy as np
from scipy import special

from leakybayes.errors import ParameterError, TrialsError
from leakybayes.progress import progress_bar
from leakybayes.validation.fitting.candidates import Candidate
from leakybayes.validation.fitting.estimate import Estimate
from leakybayes.validation.fitting.layout import Variable, parameters_of
from leakybayes.validation.fitting.population import Population, Unbounded, infer_population
from leakybayes.validation.fitting.study import Study
from leakybayes.validation.fitting.surface import Surface

LEAST_PEOPLE = 3
MAX_ROUNDS = 60
#: The rounds stop when no posterior mean moves by this share of its SD.
SETTLED = 0.03
#: Slopes are taken this many SDs from the mean, as in three-point Gauss–Hermite quadrature.
RADIUS = math.sqrt(3)
#: A person's first parabola comes from their own fit, if that is this far from a bound's infinity.
FARTHEST_START = 4.0


class _Person:
    """One person's likelihood, and its stand-in: the parabola `pull`·z − ½·z·`precision`·z."""

    def __init__(self, surface: Surface, alone: Estimate, names: list[str]) -> None:
        self.surface, self.scales = surface, [Unbounded(free) for free in alone.parameters]
        self.own = np.array([names.index(free.name) for free in alone.parameters])
        self.block = np.ix_(self.own, self.own)
        self.precision, self.pull = np.zeros((len(names), len(names))), np.zeros(len(names))
        self.start = np.full(len(names), np.nan)
        places = [
            s.position(v, FARTHEST_START) for s, v in zip(self.scales, alone.values, strict=True)
        ]
        self.start[self.own] = places
        scores = self._scores(self.start[self.own])
        self.precision[self.block] = scores.T @ scores
        self.pull[self.own] = self.precision[self.block] @ places
        self.pace, self._last_move = 0.8, np.zeros(len(names))

    def refit(self, mean: np.ndarray, covariance: np.ndarray) -> None:
        """Move the parabola towards the one that suits this posterior."""
        mean, root = mean[self.own], np.linalg.cholesky(covariance[self.block])
        centre = self._scores(mean).sum(axis=0)
        above, below = (
            np.array([self._scores(mean + side * RADIUS * axis).sum(axis=0) for axis in root.T])
            for side in (1, -1)
        )
        slope = centre + (above + below - 2 * centre).sum(axis=0) / (2 * RADIUS**2)
        # In units of the posterior's SDs, where upward curvature can be told from rounding.
        bend = (below - above) @ root / (2 * RADIUS)
        sizes, axes = np.linalg.eigh((bend + bend.T) / 2)
        back = np.linalg.solve(root.T, axes)
        precision = back * np.maximum(sizes, 0) @ back.T
        self.precision[self.block] += self.pace * (precision - self.precision[self.block])
        self.pull[self.own] += self.pace * (slope + precision @ mean - self.pull[self.own])

    def moved(self, move: np.ndarray) -> None:
        """Slow down if the posterior swings to and fro."""
        swung = move @ self._last_move < -0.5 * self._last_move @ self._last_move
        self.pace, self._last_move = self.pace / 2 if swung else self.pace, move

    def _scores(self, place: np.ndarray) -> np.ndarray:
        values, slopes = np.transpose([s.value(z) for s, z in zip(self.scales, place, strict=True)])
        return self.surface.scores_by_value(values) * slopes


def check_group(study: Study) -> None:
    """Refuse groups that are not independent members of one population."""
    if len(study.by) > 1:
        raise ParameterError(
            "hierarchical: fit by subject alone; vary gives each condition its own parameter"
        )
    _require_people(len(study.groups))


def fit_together(
    study: Study, chosen: Candidate, alone: Sequence[Estimate | TrialsError]
) -> tuple[list[Estimate | TrialsError], dict[str, Variable]]:
    """Return each person's posterior means and intervals, and the variables of the group.

    The log-likelihood, AIC and BIC stay those of the person's own best fit.
    """
    fitted = {i: result for i, result in enumerate(alone) if isinstance(result, Estimate)}
    _require_people(len(fitted))
    parameters, results = parameters_of(alone), list(alone)
    if not parameters:
        return results, {}
    scales = [Unbounded(free) for free in parameters.values()]
    with np.errstate(all="ignore"):
        people = []
        for position, result in fitted.items():
            likelihood = chosen.likelihood(study.groups[position].trials)
            use = study.groups[position].own & ~np.isnan(likelihood.responses)
            people.append(_Person(Surface(likelihood, use), result, list(parameters)))
        population, settled = _alternate(people, scales, study.progress)

    reach = special.stdtrit(len(people) - 1, 0.975)
    for index, (position, person) in enumerate(zip(fitted, people, strict=True)):
        means, sds = population.means[index, person.own], population.sds()[index, person.own]
        summaries = [
            (scale.moments(mean, sd)[0], *scale.value(mean + reach * sd * np.array([-1, 1]))[0])
            for scale, mean, sd in zip(person.scales, means, sds, strict=True)
        ]
        values, low, high = np.transpose(summaries)
        results[position] = dataclasses.replace(
            fitted[position],
            values=values,
            low=low,
            high=high,
            at_bound=np.zeros(values.size, dtype=bool),
            converged=bool(settled[index]),
            faults=tuple(person.surface.likelihood.faults(values)),
        )
    variables: dict[str, Variable] = {}
    for free, summary in zip(parameters.values(), population.summaries(scales), strict=True):
        units = {"units": free.unit} if free.unit else {}
        for moment, numbers in zip(("mean", "sd"), summary, strict=True):
            for suffix, number in zip(("", "_low", "_high"), numbers, strict=True):
                variables[f"{free.name}_group_{moment}{suffix}"] = (), np.array(number), units
    return results, variables


def _alternate(
    people: list[_Person], scales: list[Unbounded], progress: bool
) -> tuple[Population, np.ndarray]:
    """Return the population, and whether each person's posterior has settled."""
    starts = np.array([person.start for person in people])

    def infer(previous: Population | None) -> Population:
        parabolas = np.array([p.precision for p in people]), np.array([p.pull for p in people])
        return infer_population(*parabolas, scales, starts, previous)

    population = infer(None)
    with progress_bar("Fitting the group", MAX_ROUNDS, show=progress) as advance:
        for _ in range(MAX_ROUNDS):
            for person, *posterior in zip(
                people, population.means, population.covariances, strict=True
            ):
                person.refit(*posterior)
            before, population = population, infer(population)
            moves = (population.means - before.means) / population.sds()
            for person, move in zip(people, moves, strict=True):
                person.moved(move)
            if (settled := np.abs(moves).max(axis=1) < SETTLED).all():
                break
            advance(1)
    return population, settled


def _require_people(count: int) -> None:
    if count < LEAST_PEOPLE:
        raise TrialsError(
            f"hierarchical: a group needs {LEAST_PEOPLE} subjects or more, not {count}"
        )
