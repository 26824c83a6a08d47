"""A likelihood with some parameters held still, and others fitted apart for each condition."""

import copy
import dataclasses
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from leakybayes.errors import ParameterError
from leakybayes.observers.sequences.responses import plain_name
from leakybayes.search import Free
from leakybayes.trials import Trials
from leakybayes.validation.fitting.likelihood import Likelihood
from leakybayes.validation.fitting.responses import find_column

MAX_CONDITIONS = 50


class Conditions(NamedTuple):
    """The labels of a column, and the position among them of each row's."""

    labels: list[str]
    codes: np.ndarray

    @classmethod
    def of(cls, trials: Trials, name: str, responses: np.ndarray) -> Self:
        """A label with no response gets no value of its own, unless there are no responses."""
        column, answered = find_column(trials, name, "vary"), ~np.isnan(responses)
        codes = trials.codes(column)
        rows = np.flatnonzero(answered if answered.any() else ~answered)
        present, firsts = np.unique(codes[rows], return_index=True)
        if present.size > MAX_CONDITIONS:
            raise ParameterError(
                f"vary: column {name!r} has {present.size:,} labels; {MAX_CONDITIONS} are allowed"
            )
        labels = [plain_name(label) for label in trials.table[column].iloc[rows[firsts]]]
        if len(set(labels)) < len(labels):
            raise ParameterError(f"vary: two labels in column {name!r} differ only in punctuation")
        return cls(labels, np.searchsorted(present, codes) % present.size)


class Tied(Likelihood):
    """`inner`, but for the `fixed` parameters, and with ``name[label]`` for those that `vary`.

    Each row is scored at its condition's values. A learner sees every row at those values.
    """

    def __init__(
        self, inner: Likelihood, fixed: Mapping[str, float], vary: Mapping[str, Conditions]
    ) -> None:
        self.inner, self.column, self.responses = inner, inner.column, inner.responses
        self.unit, self.optional, self.simpler = inner.unit, inner.optional, inner.simpler
        # A cell is one combination of conditions.
        cells, self._cell_of_row = np.zeros((0, 1), dtype=int), np.zeros(0, dtype=int)
        if vary:
            codes = [conditions.codes for conditions in vary.values()]
            cells, self._cell_of_row = np.unique(codes, axis=1, return_inverse=True)
        #: For each cell, the position among our values of each of `inner`'s; −1 if it is fixed.
        self._sources = np.full((cells.shape[1], len(inner.parameters)), -1)
        self._fixed = np.array([fixed.get(free.name, np.nan) for free in inner.parameters])
        parameters: list[Free] = []
        for index, free in enumerate(inner.parameters):
            if free.name in vary:
                self._sources[:, index] = len(parameters) + cells[list(vary).index(free.name)]
                names = (f"{free.name}[{label}]" for label in vary[free.name].labels)
                parameters += [dataclasses.replace(free, name=name) for name in names]
            elif free.name not in fixed:
                self._sources[:, index] = len(parameters)
                parameters.append(free)
        self.parameters, self._moving = tuple(parameters), self._sources[0] >= 0

    def log_likelihoods(self, values: np.ndarray) -> np.ndarray:
        return self._by_row(self.inner.log_likelihoods, values)

    def with_scores(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        terms, scores = np.empty(self.responses.size), np.zeros((values.size, self.responses.size))
        for cell, own in enumerate(self._values(values)):
            found, slopes = self.inner.with_scores(own)
            if slopes is None:
                return self.log_likelihoods(values), None
            if len(self._sources) == 1:
                return found, slopes.T[self._moving].T
            rows = np.flatnonzero(self._cell_of_row == cell)
            terms[rows] = found[rows]
            scores[self._sources[cell, self._moving, None], rows] = slopes[rows].T[self._moving]
        return terms, scores.T

    def starts(self, use: np.ndarray) -> np.ndarray:
        """Start every condition where all would start together."""
        origins = np.empty(len(self.parameters), dtype=int)
        origins[self._sources[:, self._moving]] = np.flatnonzero(self._moving)
        return self.inner.starts(use)[:, origins]

    def simulate(self, values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return self._by_row(lambda own: self.inner.simulate(own, rng), values)

    def choice_probabilities(self, values: np.ndarray) -> np.ndarray | None:
        return self._by_row(self.inner.choice_probabilities, values)

    def lapse_rate(self, values: np.ndarray) -> np.ndarray:
        size = self.responses.size
        return self._by_row(lambda own: np.broadcast_to(self.inner.lapse_rate(own), size), values)

    def faults(self, values: np.ndarray) -> list[str]:
        found = (fault for own in self._values(values) for fault in self.inner.faults(own))
        return list(dict.fromkeys(found))

    def jackknife(self) -> list[Likelihood] | None:
        copies = self.inner.jackknife()
        return None if copies is None else [self._around(inner) for inner in copies]

    def _around(self, inner: Likelihood) -> Self:
        twin = copy.copy(self)
        twin.inner = inner
        return twin

    def _values(self, values: np.ndarray) -> np.ndarray:
        """Return `inner`'s values in each cell."""
        return np.where(self._moving, np.append(values, np.nan)[self._sources], self._fixed)

    def _by_row(self, ask: Callable[[np.ndarray], Any], values: np.ndarray) -> Any:
        """Ask at each cell's values, and keep the answers for that cell's rows."""
        first, *others = self._values(values)
        if (answer := ask(first)) is None or not others:
            return answer
        answer = answer.copy()
        for cell, own in enumerate(others, start=1):
            answer[self._cell_of_row == cell] = ask(own)[self._cell_of_row == cell]
        return answer
