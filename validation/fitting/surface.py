"""A likelihood as the search sees it: chosen rows, on the search scales, always with scores."""

import math
from typing import NamedTuple

import numpy as np

from leakybayes.validation.fitting.likelihood import Likelihood

DIFFERENCE_STEP = 1e-8


class Point(NamedTuple):
    position: np.ndarray
    height: float
    gradient: np.ndarray
    #: d log p / d position, ``(trial, parameter)``.
    scores: np.ndarray


class Surface:
    """The summed log-likelihood of the rows where `use` is true."""

    def __init__(self, likelihood: Likelihood, use: np.ndarray) -> None:
        self.likelihood, self.parameters = likelihood, likelihood.parameters
        self.rows = slice(None) if use.all() else np.flatnonzero(use)
        self._ends = [(f.to_search(f.low), f.to_search(f.high)) for f in self.parameters]
        self.low, self.high = np.array(self._ends, dtype=float).reshape(-1, 2).T.copy()

    def position(self, values: np.ndarray) -> np.ndarray:
        return np.array(
            [f.to_search(v) for f, v in zip(self.parameters, values, strict=True)], float
        )

    def values(self, position: np.ndarray) -> np.ndarray:
        return self._values_and_slopes(position)[0]

    def terms(self, position: np.ndarray) -> np.ndarray:
        return self.likelihood.log_likelihoods(self.values(position))[self.rows]

    def at(self, position: np.ndarray) -> Point:
        values, slopes = self._values_and_slopes(position)
        terms, scores = self.likelihood.with_scores(values)
        terms = terms[self.rows]
        height = float(terms.sum())
        if not math.isfinite(height):
            return Point(position, -np.inf, np.zeros(position.size), np.zeros((1, position.size)))
        if scores is None:
            scores = self._differences(position, terms)
        else:
            scores = scores[self.rows] * slopes
        return Point(position, height, np.ones(len(scores)) @ scores, scores)

    def scores_by_value(self, values: np.ndarray) -> np.ndarray:
        """Return d log p / d value, ``(trial, parameter)``."""
        position = self.position(values)
        return self.at(position).scores / self._values_and_slopes(position)[1]

    def _differences(self, position: np.ndarray, terms: np.ndarray) -> np.ndarray:
        scores = np.empty((position.size, terms.size))
        for index, start in enumerate(position):
            step = DIFFERENCE_STEP * max(1.0, abs(start))
            moved = position.copy()
            moved[index] += step if start + step <= self.high[index] else -step
            scores[index] = (self.terms(moved) - terms) / (moved[index] - start)
        return scores.T

    def _values_and_slopes(self, position: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        values, slopes = [], []
        for free, place, (low, high) in zip(
            self.parameters, position.tolist(), self._ends, strict=True
        ):
            value, slope = free.from_search(place)
            # At a bound, undo rounding.
            values.append(free.low if place <= low else free.high if place >= high else value)
            slopes.append(slope)
        return np.array(values, dtype=float), np.array(slopes)
