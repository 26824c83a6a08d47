"""The observers that a sequence model is measured against."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import numpy.typing as npt

from leakybayes import observers
from leakybayes.model import RunOptions
from leakybayes.observers import SequenceModel
from leakybayes.trials import Trials, TrialsLike


def formula_and_exact(parameters: Mapping[str, Any]) -> tuple[SequenceModel, ...]:
    """Return the EXP and the DBM that share a model's parameters; none if it has no `alpha`.

    A model with a `learning_rate` learns α, and gets their adaptive versions.

    >>> formula_and_exact(dict(observers.EXP(alpha=0.8)))[1]
    DBM(prior=(1.0, 1.0), alpha=0.8)
    """
    if not {"alpha", "prior"} <= parameters.keys():
        return ()
    kinds: tuple[type[SequenceModel], ...] = (observers.EXP, observers.DBM)
    if "learning_rate" in parameters:
        kinds = (observers.AdaptiveEXP, observers.AdaptiveDBM)
    return tuple(
        kind(**{name: value for name, value in parameters.items() if name in kind.model_fields})
        for kind in kinds
    )


def predictions(observer: SequenceModel, trials: TrialsLike) -> np.ndarray:
    """Return a noise-free observer's predictions, in the order of the given rows."""
    trials = Trials.of(trials)
    predicted = observer.run(trials, RunOptions(seed=0))["prediction"]
    moved = trials.given_positions
    return predicted if moved is None else predicted[np.argsort(moved)]


def rmse(values: npt.ArrayLike, reference: npt.ArrayLike) -> float:
    """Return the root mean square difference; NaN if any value is."""
    return float(np.sqrt(np.mean(np.square(np.asarray(values) - np.asarray(reference)))))
