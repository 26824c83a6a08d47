"""Measures of a circuit's spikes, whatever its task. They are NaN if it has no spiking cells."""

import functools
import math
from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd
import xarray as xr

from leakybayes.circuits import Circuit, SequenceCircuit
from leakybayes.model import Model
from leakybayes.validation import activity
from leakybayes.validation.measures.measure import Measure, measure
from leakybayes.validation.measures.run import Run

#: A circuit is holding from this long after a trial's last event, or once it is ready for the
#: next outcome if that is later, until the trial ends (ms).
SETTLING = 300.0
#: The window of a Fano factor, unless most trials are too short for it (ms).
COUNTING_WINDOW = 500.0


def to_record(
    asked: tuple[str, ...], measures: Iterable[Measure], model: Model, seed: int
) -> tuple[str, ...]:
    """Add "spikes" to what was `asked`, if a measure needs them and the model has any."""
    needed = "spikes" not in asked and any(each.needs_spikes(model) for each in measures)
    return (*asked, "spikes") if needed and _fires(model, seed) else asked


def _fires(model: Model, seed: int) -> bool:
    return isinstance(model, Circuit) and bool(model.describe(seed).spiking_groups)


def _counts_its_spikes(model: Model) -> bool:
    return isinstance(model, SequenceCircuit)


def _of_spikes(label: str, unit: str = "") -> Callable[[Callable[..., float]], Measure]:
    """Make a measure of ``function(run, spikes)``, which a sweep takes only if it is named."""

    def make(function: Callable[..., float]) -> Measure:
        @functools.wraps(function)
        def take(run: Run) -> float:
            if "spike_time" not in run and not _fires(run.model, run.seed):
                return math.nan
            try:
                return function(run, activity.Spikes.of(run))
            except activity.EmptyWindowError:
                return math.nan

        return Measure(take, label, unit, applies=lambda run: False, needs_spikes=lambda _: True)

    return make


@measure(
    "Mean firing rate",
    unit="Hz",
    applies=lambda run: _counts_its_spikes(run.model) or "spikes" in run.options.record,
    needs_spikes=lambda model: not _counts_its_spikes(model),
    stacks=True,
)
def mean_rate(run: Run) -> float:
    """Spikes for each cell and second; NaN if none are counted or recorded."""
    attrs = run.output.attrs
    if "mean_rate" in attrs or "spike_time" not in run:
        return float(attrs.get("mean_rate", math.nan))
    return float(activity.rates(run.dataset).mean())


@_of_spikes("Median firing rate", "Hz")
def median_rate(run: Run, spikes: "activity.Spikes") -> float:
    """The median over cells of the rate during trials."""
    return _median(activity.rates(spikes))


@_of_spikes("CV₂")
def cv2(run: Run, spikes: "activity.Spikes") -> float:
    """The mean of 2·|I₂ − I₁|/(I₂ + I₁) over all cells' successive intervals I within trials."""
    cells = activity.cv2(spikes)
    return float(cells.weighted(cells["pairs"]).mean())


@_of_spikes("Fano factor")
def fano_factor(run: Run, spikes: "activity.Spikes") -> float:
    """The median over cells as trials start, given what is shown and what is predicted."""
    return _fano(run, spikes, "start", 0.0)


@_of_spikes("Median rate while holding", "Hz")
def holding_rate(run: Run, spikes: "activity.Spikes") -> float:
    """The median over cells of the rate while holding."""
    event, delay = _holding(run, spikes)
    return _median(activity.rates(spikes, event, (delay, None)))


@_of_spikes("CV₂ while holding")
def holding_cv2(run: Run, spikes: "activity.Spikes") -> float:
    """The median of CV₂ while holding, over the cells that have one."""
    event, delay = _holding(run, spikes)
    return _median(activity.cv2(spikes, event, (delay, None)))


@_of_spikes("Fano factor while holding")
def holding_fano(run: Run, spikes: "activity.Spikes") -> float:
    """The median over cells as holding starts, given what was shown and what is held."""
    return _fano(run, spikes, *_holding(run, spikes))


def differing_spikes(one: Run, other: Run) -> int:
    """Count the spikes that only one of two runs has."""
    keys = [run["spike_time"] + 1j * run["spike_neuron"] for run in (one, other)]
    return np.setxor1d(keys[0], keys[1], assume_unique=True).size


def _holding(run: Run, spikes: "activity.Spikes") -> tuple[str, float]:
    busy = run.model.least_gap if isinstance(run.model, SequenceCircuit) else 0.0
    return spikes.events.columns[-2], max(SETTLING, busy)


def _fano(run: Run, spikes: "activity.Spikes", event: str, delay: float) -> float:
    room = (spikes.events["end"] - spikes.events[event]).median() - delay
    if not room > 0:
        return math.nan
    # Predictions sum to 1, so the first category adds nothing to the others.
    pattern = r"^(stimulus|outcome|alpha|(updated_)?prediction_[1-9]\d*)$"
    given: pd.DataFrame = spikes.columns.filter(regex=pattern)
    window = (delay, delay + min(COUNTING_WINDOW, room))
    return _median(activity.fano_factor(spikes, event, window, given=given))


def _median(cells: xr.DataArray) -> float:
    return float(cells.median()) if cells.notnull().any() else math.nan


MEASURES = {
    "mean_rate": mean_rate,
    "median_rate": median_rate,
    "cv2": cv2,
    "fano_factor": fano_factor,
    "holding_rate": holding_rate,
    "holding_cv2": holding_cv2,
    "holding_fano": holding_fano,
}
