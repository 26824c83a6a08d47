"""Summaries of behaviour that can be taken alike from a person and from a simulation."""

import abc
from typing import NamedTuple

import numpy as np

from leakybayes.observers.sequences.responses import ResponseModel
from leakybayes.trials import RESTART_COLUMNS, Trials
from leakybayes.validation.fitting.subsets import Subset, label_codes

RECENT = 5
LAGS = 8
STIMULUS_BINS = 9
MAX_SHOWN_CATEGORIES = 4
#: A bin with fewer of a subject's trials than this is left empty.
LEAST_TRIALS = 3


class Panel(NamedTuple):
    title: str
    x_label: str
    y_label: str
    #: Numbers for a curve, or text for separate cases.
    x: np.ndarray
    #: The axes that become logarithmic when x spans a factor of ten.
    logarithmic: str = ""


class Signatures(abc.ABC):
    """Four panels, laid out from everyone's trials and then measured for one group at a time."""

    panels: list[Panel]
    caption: str

    @abc.abstractmethod
    def measure(self, group: Subset, responses: np.ndarray) -> list[np.ndarray]:
        """Return each panel's y values. Rows that do not count hold NaN in `responses`."""


class MagnitudeSignatures(Signatures):
    caption = (
        "a: the median response in bins of the stimulus. b: the median error. c: the SD of the "
        "error, from its quartiles. d: the pull of earlier stimuli on the error, by regression."
    )

    def __init__(self, trials: Trials, unit: str) -> None:
        stimuli = trials.numbers("stimulus")
        levels = np.unique(stimuli)
        if levels.size <= 2 * STIMULUS_BINS:
            self.edges = levels[:-1]
        else:
            self.edges = np.unique(
                np.quantile(stimuli, np.arange(1, STIMULUS_BINS) / STIMULUS_BINS)
            )
        x = self._by_bin(stimuli, stimuli, 0.5, least=1)
        unit = f" ({unit})" if unit else ""
        both = "xy" if levels[0] > 0 else ""
        self.panels = [
            Panel("Response against stimulus", f"Stimulus{unit}", f"Response{unit}", x, both),
            Panel("Bias", f"Stimulus{unit}", f"Response − stimulus{unit}", x, both[:1]),
            Panel("Variability", f"Stimulus{unit}", f"SD of the error{unit}", x, both),
            Panel("Dependence on recent trials", "Trials back", "Weight", np.arange(1, LAGS + 1)),
        ]

    def measure(self, group: Subset, responses: np.ndarray) -> list[np.ndarray]:
        stimuli = group.trials.numbers("stimulus")
        errors = responses - stimuli
        low, bias, high = (self._by_bin(stimuli, errors, share) for share in (0.25, 0.5, 0.75))
        # Each error is taken from its bin's median and held within 3 SD, so lapses cannot rule.
        bins, sd = np.searchsorted(self.edges, stimuli), (high - low) / 1.349
        residuals = np.clip(errors - bias[bins], -3 * sd[bins], 3 * sd[bins])
        earlier = _history(group.trials, stimuli, range(LAGS + 1), RESTART_COLUMNS[:-1])
        return [self.panels[0].x + bias, bias, sd, _weights(earlier, residuals)[1:]]

    def _by_bin(
        self, stimuli: np.ndarray, values: np.ndarray, share: float, least: int = LEAST_TRIALS
    ) -> np.ndarray:
        bins = np.where(np.isnan(values), -1, np.searchsorted(self.edges, stimuli))
        parts = [np.sort(values[bins == index]) for index in range(self.edges.size + 1)]
        return np.array(
            [
                np.interp(share * p.size - 0.5, np.arange(p.size), p) if p.size >= least else np.nan
                for p in parts
            ]
        )


class SequenceSignatures(Signatures):
    caption = (
        f"a: the mean response, given the last {RECENT} outcomes of the block. b: its SD. "
        "c: the weight of each earlier outcome, by regression. d: the mean, given the last outcome."
    )

    def __init__(self, trials: Trials, response: type[ResponseModel]) -> None:
        self.response = response
        self.categories = max(int(trials.numbers("outcome").max()) + 1, 2)
        labels = trials.table.attrs.get("categories") or range(self.categories)
        names = [f"{label!s:.10}" for label in labels][:MAX_SHOWN_CATEGORIES]
        self.shown = len(names)
        y, alike = response.label, response.alike.format(category=names[-1])
        last, cases = "Last outcome", np.array(names)
        if response.target is not None:
            last += f" → {response.target}"
            cases = np.array([f"{before}→{now}" for before in names for now in names])
        x, counts = f"Outcomes {alike}, of the last {RECENT}", np.arange(RECENT + 1)
        self.panels = [
            Panel("Response against recent outcomes", x, y, counts),
            Panel("Variability", x, "SD", counts),
            Panel("Dependence on recent trials", "Outcomes back", "Weight", np.arange(1, LAGS + 1)),
            Panel("Given the last outcome", last, y, cases),
        ]

    def measure(self, group: Subset, responses: np.ndarray) -> list[np.ndarray]:
        outcomes = group.trials.numbers("outcome")
        first = 0 if self.response.updated else 1
        earlier = _history(group.trials, outcomes, range(first, first + LAGS), RESTART_COLUMNS)
        views, targets = self.response.targets(responses, outcomes, self.categories)
        y, target, earlier = views.ravel(), targets.ravel(), np.tile(earlier, (len(views), 1))
        alike = np.where(np.isnan(earlier), np.nan, earlier == target[:, None])
        mean, sd = _moments(alike[:, :RECENT].sum(axis=1), y, RECENT + 1)
        case = earlier[:, 0]
        if self.response.target is not None:
            case = np.where(target < self.shown, case * self.shown + target, np.nan)
        return [mean, sd, _weights(alike, y), _moments(case, y, self.panels[3].x.size)[0]]


def _history(
    trials: Trials, values: np.ndarray, lags: range, within: tuple[str, ...]
) -> np.ndarray:
    """Return ``(trial, lag)`` values of earlier rows; NaN where those lie before a restart."""
    codes = label_codes(trials, [column for column in within if column in trials])
    rows = np.arange(len(values))[:, None] - np.array(lags)
    known = (rows >= 0) & (codes[np.maximum(rows, 0)] == codes[:, None])
    return np.where(known, values[np.maximum(rows, 0)], np.nan)


def _moments(bins: np.ndarray, values: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    kept = (bins < count) & ~np.isnan(values)
    bins, values = bins[kept].astype(int), values[kept]
    sizes = np.bincount(bins, minlength=count).astype(float)
    sizes[sizes < LEAST_TRIALS] = np.nan
    mean = np.bincount(bins, values, count) / sizes
    return mean, np.sqrt(np.bincount(bins, (values - mean[bins]) ** 2, count) / (sizes - 1))


def _weights(predictors: np.ndarray, values: np.ndarray) -> np.ndarray:
    kept = ~np.isnan(values + predictors.sum(axis=1))
    if kept.sum() < LEAST_TRIALS * predictors.shape[1]:
        return np.full(predictors.shape[1], np.nan)
    centred = predictors[kept] - predictors[kept].mean(axis=0)
    return np.linalg.lstsq(centred.T @ centred, centred.T @ values[kept])[0]
