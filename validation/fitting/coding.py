"""Repetition coding: a learner that tracks whether outcomes repeat, not which they are."""

import numpy as np

from leakybayes.errors import TrialsError
from leakybayes.tasks.sequences.dirichlet import MAX_CATEGORIES
from leakybayes.trials import Trials


class RepetitionCoding:
    """The trials as alternations (0) and repetitions (1), and the way back to outcomes.

    A sequence's first outcome is neither, so the learner does not see it.
    """

    def __init__(self, trials: Trials) -> None:
        self.outcomes = trials.categories("outcome", MAX_CATEGORIES)
        self.categories = max(int(self.outcomes.max()) + 1, 2)
        if self.categories > 2 and not (self.outcomes == 0).any():
            raise TrialsError("column 'outcome' never holds 0: number the categories from 0")
        self.firsts = trials.bounds[:-1]
        self.later = np.setdiff1d(np.arange(len(trials)), self.firsts, assume_unique=True)
        if not self.later.size:
            raise TrialsError("too few trials: repetition coding needs two or more in a block")
        repeats = self.outcomes[self.later] == self.outcomes[self.later - 1]
        self.trials = Trials(trials.table.take(self.later).assign(outcome=repeats.astype(int)))

    def decode(self, prediction: np.ndarray, start: float, *, updated: bool) -> np.ndarray:
        """Turn a prediction of repetition into one of outcomes; `start` is its prior mean."""
        repeat = np.full(self.outcomes.size, start if updated else 1 / self.categories)
        repeat[self.later] = prediction[:, 1]
        last = self.outcomes if updated else np.roll(self.outcomes, 1)
        decoded = np.repeat((1 - repeat[:, None]) / (self.categories - 1), self.categories, axis=1)
        decoded[np.arange(last.size), last] = repeat
        return decoded
