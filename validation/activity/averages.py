"""Averages over trials: PSTHs, and the trajectories that they trace."""

import numpy as np
import pandas as pd
import xarray as xr

from leakybayes.errors import ParameterError
from leakybayes.parameters import is_whole
from leakybayes.quantities import in_unit
from leakybayes.validation.activity.labels import (
    Variables,
    checked_counts,
    described,
    is_continuous,
    trial_variables,
)

#: Added to a mean rate (Hz) before dividing by its root, so that near-silent neurons stay small.
SOFTENING = 1.0
_VALUES_AT_ONCE = 1_000_000


def psth(
    counts: xr.DataArray, by: Variables | None = None, *, smooth: float = 0, quantiles: int = 4
) -> xr.Dataset:
    """Average `Spikes.counts` over the trials of each condition.

    Parameters
    ----------
    by
        Columns, or one value for each trial. Each combination is a condition; a trial with a
        missing value is in none. By default all trials are one condition.
    smooth
        The SD of a Gaussian filter, in the unit of `time`. It reads only bins that a trial has.
    quantiles
        A column with over 12 distinct numbers is cut into this many groups of equal size.

    Returns
    -------
    `rate` and its standard `error` in Hz over (condition, neuron, time), and the number of
    `trials` behind each bin. Each column of `by` is a coordinate: its value, or its group's mean.

    Examples
    --------
    >>> from leakybayes.validation.activity import Spikes
    >>> spikes = Spikes([5, 105, 110], [0, 0, 0], {"cue": [0, 100]}, duration=200)
    >>> psth(spikes.counts("cue", bin=50)).rate.values
    array([[[30.,  0.]]])
    """
    counts, smooth = checked_counts(counts), in_unit(smooth, "ms")
    if not (isinstance(smooth, int | float | np.integer | np.floating) and 0 <= smooth < np.inf):
        raise ParameterError(f"smooth should be 0 or a positive SD (got {smooth!r})")
    known = trial_variables(by, counts)
    conditions = _conditions(known, quantiles)
    values, times = counts.values, counts["time"].values
    per_second = (1000 / counts["bin_width"].values).astype(np.float32)
    kernel = np.exp(-0.5 * ((times[:, None] - times) / smooth) ** 2) if smooth else None
    averages = [_average(values, per_second, rows, kernel) for rows in conditions.values()]
    rate, error, trials = map(np.array, zip(*averages, strict=True))

    dims = ("condition", "neuron", "time")
    coords = {name: c.variable for name, c in counts.coords.items() if "trial" not in c.dims}
    coords["condition"] = xr.Variable("condition", list(conditions))
    for name, cells in known.items():
        parts = [cells.iloc[rows] for rows in conditions.values()]
        typical = [part.mean() if is_continuous(cells) else part.iloc[0] for part in parts]
        taken = name in (*coords, "rate", "error", "trials")
        coords[f"input_{name}" if taken else name] = xr.Variable("condition", typical)
    averaged = {
        "rate": (dims, rate, {"long_name": "Rate", "units": "Hz"}),
        "error": (dims, error, {"long_name": "Standard error", "units": "Hz"}),
        "trials": (("condition", "time"), trials),
    }
    return xr.Dataset(averaged, coords, described("psth"))


def trajectories(averages: xr.Dataset, components: int = 3) -> xr.Dataset:
    """Project a `psth` on its principal components, found over all conditions and times.

    Each neuron is centred and divided by √(mean rate + 1 Hz), which evens out spike-count noise.

    Returns
    -------
    `position` (condition, time, component) in √Hz, each neuron's `loading`, the share of variance
    `explained`, and the participation ratio (Σλ)²/Σλ² as `dimensions`. Noise left in the PSTH
    raises the last: smooth it, and drop late bins that few trials reach.
    """
    if not isinstance(averages, xr.Dataset) or averages.attrs.get("analysis") != "psth":
        raise ParameterError("trajectories takes a result of psth")
    rate = averages["rate"]
    rate = rate if "condition" in rate.dims else rate.expand_dims("condition")
    values = rate.transpose("condition", "time", "neuron").values
    present = ~np.isnan(values).any(axis=2)
    most = min(values.shape[2], present.sum() - 1)
    if not (is_whole(components) and 1 <= components <= most):
        raise ParameterError(f"components should be 1 to {most} here (got {components!r})")
    mean = values[present].mean(axis=0)
    scaled = (values - mean) / np.sqrt(mean + SOFTENING)
    _, singular, axes = np.linalg.svd(scaled[present], full_matrices=False)
    if not singular[0] > 0:
        raise ParameterError("these rates never change, so they have no principal components")
    axes, shares = axes[:components], singular**2 / np.sum(singular**2)
    axes *= np.sign(axes[np.arange(components), np.abs(axes).argmax(axis=1)])[:, None]
    found = {
        "position": (("condition", "time", "component"), scaled @ axes.T, {"units": "√Hz"}),
        "loading": (("neuron", "component"), axes.T),
        "explained": ("component", shares[:components]),
        "dimensions": ((), 1 / np.sum(shares**2)),
    }
    result = xr.Dataset(found, rate.coords, described("trajectories"))
    return result.assign_coords(component=np.arange(1, components + 1))


def _conditions(known: pd.DataFrame, quantiles: int) -> dict[str, np.ndarray]:
    """Return the rows of each condition, by its name."""
    if known.columns.empty:
        return {"all": np.arange(len(known))}
    if not (is_whole(quantiles) and quantiles > 0):
        raise ParameterError(f"quantiles should be a whole number above 0 (got {quantiles!r})")
    keys = [
        pd.qcut(cells, quantiles, labels=False, duplicates="drop")
        if is_continuous(cells)
        else cells
        for _, cells in known.items()
    ]
    groups = [part for _, part in known.groupby(keys)]
    if not groups:
        raise ParameterError(f"by: no trial has a value of {' and '.join(known.columns)}")
    spread = {name: is_continuous(cells) for name, cells in known.items()}
    for digits in (3, 6, 17):  # As few as tell the conditions apart.
        named = {
            ", ".join(_words(part[name], spread[name], digits) for name in known): part.index.values
            for part in groups
        }
        if len(named) == len(groups):
            break
    return named


def _words(cells: pd.Series, spread: bool, digits: int) -> str:
    def short(number: float) -> str:
        return np.format_float_positional(number, digits, fractional=False, trim="-")

    if spread:
        return f"{cells.name} {short(cells.min())} to {short(cells.max())}"
    value = cells.iloc[0]
    return f"{cells.name} = {f'{value:.{digits + 3}g}' if cells.dtype.kind == 'f' else value}"


def _average(
    counts: np.ndarray, per_second: np.ndarray, rows: np.ndarray, kernel: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the mean rate of these trials, its standard error, and the trials in each bin."""
    (total, squares), trials = np.zeros((2, *counts.shape[1:])), np.zeros(counts.shape[2], int)
    for some in np.array_split(rows, min(rows.size, 1 + rows.size * total.size // _VALUES_AT_ONCE)):
        rates, present = np.fmax(counts[some], 0), ~np.isnan(counts[some, 0])
        weights = np.where(present, per_second[some, None], 0)
        if kernel is not None:
            weights = weights / np.maximum(present @ kernel, 1)
            rates = (rates.reshape(-1, len(kernel)) @ kernel).reshape(rates.shape)
        rates = rates * weights[:, None].astype(float)
        total += rates.sum(axis=0)
        squares += np.einsum("ijk,ijk->jk", rates, rates)
        trials += present.sum(axis=0)
    mean = total / np.where(trials > 0, trials, np.nan)
    pairs = np.where(trials > 1, trials * (trials - 1), np.nan)
    return mean, np.sqrt(np.maximum(squares - total * mean, 0) / pairs), trials
