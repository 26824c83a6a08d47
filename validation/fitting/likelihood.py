"""What `fit` needs from a model: the probability of each of one group's responses."""

import abc
import itertools
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from leakybayes.model import Engine, Model
from leakybayes.observers.timing.lapses import LAPSE
from leakybayes.search import Free
from leakybayes.trials import Trials

MAX_PEAKS = 4


@dataclass(frozen=True)
class FitOptions:
    """The arguments of `fit` that shape a likelihood."""

    #: None asks for the model's usual free parameters.
    free: tuple[str, ...] | None = None
    #: The column to explain; None asks for the only one that the model can.
    response: str | None = None
    coding: str = "outcome"
    bounds: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    covariates: tuple[str, ...] = ()
    #: Parameters held at a value, and those fitted apart for each label of a column.
    fixed: Mapping[str, float] = field(default_factory=dict)
    vary: Mapping[str, str] = field(default_factory=dict)
    simulations: int | None = None
    seed: int = 0
    engine: Engine = "fast"
    #: Where a likelihood may leave costly work for the next one of the same model.
    memo: dict = field(default_factory=dict, repr=False)


class Likelihood(abc.ABC):
    """One model on one group's trials. Values are in the order of `parameters`, in their units.

    A subclass's ``__init__`` sets the three attributes below. It raises `ParameterError` for a bad
    request, which stops the fit, and `TrialsError` for bad trials, which loses this group only.
    """

    #: Whether a response depends on earlier trials, so that no sequence may be cut.
    learns: ClassVar[bool] = False
    #: Whether the response reproduces the stimulus, which angles that wrap would defeat.
    reproduces: ClassVar[bool] = False
    #: Whether it uses ``options.covariates``. Otherwise they are refused.
    takes_covariates: ClassVar[bool] = False

    parameters: tuple[Free, ...]
    #: The column explained, and its values: NaN where the person did not respond.
    column: str
    responses: np.ndarray
    unit: str = ""
    #: Parameters that a simulation leaves at 0, unless it is given a value.
    optional: tuple[str, ...] = ()
    #: Sets of parameters that a fit leaves at 0, unless BIC favours freeing them.
    simpler: tuple[tuple[str, ...], ...] = ()

    @abc.abstractmethod
    def __init__(self, model: Model, trials: Trials, options: FitOptions) -> None: ...

    @abc.abstractmethod
    def log_likelihoods(self, values: np.ndarray) -> np.ndarray:
        """Return log p of each row's response. Rows with no response may hold anything."""

    @abc.abstractmethod
    def simulate(self, values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Draw one response for each row."""

    def with_scores(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """Return `log_likelihoods` and their derivatives ``(trial, parameter)``, if known."""
        return self.log_likelihoods(values), None

    def starts(self, use: np.ndarray) -> np.ndarray:
        """Return points ``(start, parameter)``, each to be climbed from, for the rows in `use`.

        By default these are the local peaks on the grid of every parameter's `starts`.
        """
        axes = [free.starts for free in self.parameters]
        points = np.array(list(itertools.product(*axes)), dtype=float)
        heights = np.array([self.log_likelihoods(point)[use].sum() for point in points])
        return points[grid_peaks(heights.reshape([len(axis) for axis in axes]))]

    def choice_probabilities(self, values: np.ndarray) -> np.ndarray | None:
        """Return ``(trial, category)`` probabilities if the responses are choices."""
        return None

    def lapse_rate(self, values: np.ndarray) -> float | np.ndarray:
        """Return the share of responses that ignore the trial, for all rows or for each."""
        pairs = zip(self.parameters, values, strict=True)
        return next((value for free, value in pairs if free.name == LAPSE.name), 0.0)

    def usual_bounds(self) -> dict[str, tuple[float, float]]:
        """Return the ranges that a fit keeps to, unless it is given others."""
        return {}

    def idle(self) -> dict[str, float]:
        """Return the parameters that have no effect here, each with the value to hold it at."""
        return {}

    def faults(self, values: np.ndarray) -> list[str]:
        """Return why the model cannot be trusted at these values, for the fit's `status`."""
        return []

    def jackknife(self) -> list["Likelihood"] | None:
        """If the likelihood is simulated, return copies that each leave out one simulation."""
        return None


def grid_peaks(heights: np.ndarray) -> np.ndarray:
    """Return the flat indices of a grid's highest local peaks, best first."""
    heights = np.atleast_1d(np.nan_to_num(heights, nan=-np.inf))
    is_peak = np.ones(heights.shape, dtype=bool)
    for axis in range(heights.ndim):
        along, peaks = heights.swapaxes(0, axis), is_peak.swapaxes(0, axis)
        peaks[1:] &= along[1:] > along[:-1]
        peaks[:-1] &= along[:-1] >= along[1:]
    found = np.flatnonzero(is_peak)
    return found[np.argsort(-heights.ravel()[found], kind="stable")][:MAX_PEAKS]


def stem(name: str) -> str:
    """Return a parameter's name without its condition or category: ``wm`` for ``wm[short]``."""
    return name.partition("[")[0]
