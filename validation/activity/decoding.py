"""What a linear read-out of spike counts can tell of trials that it was not fitted to."""

import numpy as np
import pandas as pd
import scipy.linalg
import xarray as xr

from leakybayes.errors import ParameterError
from leakybayes.parameters import is_whole
from leakybayes.validation.activity.labels import (
    Variables,
    checked_counts,
    described,
    is_continuous,
    trial_variables,
)

#: The ridge penalties to choose from, relative to the mean eigenvalue of the counts.
PENALTIES = np.logspace(-3, 4, 15)


def decode(counts: xr.DataArray, target: Variables, *, folds: int = 5) -> xr.Dataset:
    """Decode a column, or one value for each trial, from each time bin of `Spikes.counts`.

    The read-out is a ridge regression on standardised rates. Its scaling and its penalty (by
    generalised cross-validation) come from the training trials alone. Folds are runs of
    successive trials, within each class, so that slow drift does not pass for information.

    Text, booleans and up to 12 distinct integers are classes, weighted equally and scored by
    balanced accuracy. Other numbers are scored by R². A bin uses the trials that have it and a
    target; it is NaN unless every fold gets one trial of each class, or two trials.

    Returns
    -------
    `score` and `trials` over time, the `chance` level, and the held-out `decoded` value over
    (trial, time) beside the `target`. A class is given as its place in `label`.
    """
    counts = checked_counts(counts)
    known = trial_variables(target, counts)
    if known.shape[1] != 1 or known.iloc[:, 0].nunique() < 2:
        raise ParameterError("target should be one column, with at least two different values")
    if not (is_whole(folds) and folds >= 2):
        raise ParameterError(f"folds should be a whole number, 2 or more (got {folds!r})")
    cells = known.iloc[:, 0]
    classify = cells.dtype.kind != "f" and not is_continuous(cells)
    codes, labels = pd.factorize(cells, sort=True)
    truth = np.where(codes >= 0, codes if classify else cells, np.nan)
    strata, least = (codes, np.full(len(labels), folds)) if classify else (0 * codes, [2 * folds])

    decoded = np.full((len(truth), counts.sizes["time"]), np.nan)
    scores, widths = np.full(decoded.shape[1], np.nan), counts["bin_width"].values
    for time, binned in enumerate(np.moveaxis(counts.values, 2, 0)):
        rows = np.flatnonzero(~np.isnan(truth + binned[:, 0]))
        if (np.bincount(strata[rows], minlength=len(least)) >= least).all():
            rates, actual = binned[rows] / widths[rows, None], truth[rows]
            decoded[rows, time] = _held_out(rates, actual, strata[rows], folds, classify)
            scores[time] = (_balanced_accuracy if classify else _r2)(decoded[rows, time], actual)
    if np.isnan(decoded).all():
        need = (
            f"{folds} trials of each of {len(labels)} classes" if classify else f"{least[0]} trials"
        )
        raise ParameterError(f"no time bin has the {need} that {folds} folds need")

    stated = counts.coords[cells.name].attrs if cells.name in counts.coords else {}
    found = {
        "score": ("time", scores, {"long_name": "Balanced accuracy" if classify else "R²"}),
        "trials": ("time", np.sum(~np.isnan(decoded), axis=0)),
        "chance": ((), 1 / len(labels) if classify else 0.0),
        "decoded": (("trial", "time"), decoded),
        "target": ("trial", truth, stated | {"long_name": cells.name}),
    }
    coords = {name: counts[name].variable for name in ("trial", "time")}
    result = xr.Dataset(found, coords, described("decoding", folds=folds))
    return result.assign_coords(label=[str(label) for label in labels]) if classify else result


def _held_out(
    rates: np.ndarray, truth: np.ndarray, strata: np.ndarray, folds: int, classify: bool
) -> np.ndarray:
    """Predict each trial from the folds that it is not in."""
    places = pd.Series(strata).groupby(strata).cumcount().to_numpy()
    fold_of = places * folds // np.bincount(strata)[strata]
    targets = np.eye(strata.max() + 1)[strata] if classify else truth[:, None]
    predicted = np.empty_like(targets)
    for fold in range(folds):
        test, train = fold_of == fold, fold_of != fold
        weights = 1 / np.bincount(strata[train])[strata[train]]
        predicted[test] = _ridge(rates[train], targets[train], weights / weights.sum(), rates[test])
    return predicted.argmax(axis=1) if classify else predicted[:, 0]


def _ridge(x: np.ndarray, y: np.ndarray, weights: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Fit y to x, with weights that sum to 1, and return the predictions for `new`."""
    centre, level, root = weights @ x, weights @ y, np.sqrt(weights)[:, None]
    varies = np.ptp(x, axis=0) > 0
    x, y = (x - centre) * root, (y - level) * root
    scale = varies / np.where(varies, np.sqrt(np.einsum("ij,ij->j", x, x)), 1)
    x *= scale
    # Decompose the smaller of the two products: over trials, or over neurons.
    wide, single = len(x) < x.shape[1], x.astype(np.float32)
    product = single @ single.T if wide else single.T @ single
    eigenvalues, vectors = (part.astype(float) for part in scipy.linalg.eigh(product, driver="evd"))
    kept = eigenvalues > 1e-6 * eigenvalues[-1]
    if not kept.any():
        return np.tile(level, (len(new), 1))
    eigenvalues, vectors = eigenvalues[kept, None], vectors[:, kept]
    along = vectors.T @ y if wide else vectors.T @ (x.T @ y) / np.sqrt(eigenvalues)

    penalties = PENALTIES * eigenvalues.mean()
    fitted, power = eigenvalues / (eigenvalues + penalties), np.square(along).sum(axis=1)
    residuals = max(np.square(y).sum() - power.sum(), 0) + power @ (1 - fitted) ** 2
    penalty = penalties[np.argmin(residuals / (len(x) - 1 - fitted.sum(axis=0)) ** 2)]
    shrunk = along / (eigenvalues + penalty)
    slopes = x.T @ (vectors @ shrunk) if wide else vectors @ (shrunk * np.sqrt(eigenvalues))
    return level + (new - centre) * scale @ slopes


def _balanced_accuracy(decoded: np.ndarray, truth: np.ndarray) -> float:
    classes = truth.astype(int)
    return float(np.mean(np.bincount(classes, decoded == truth) / np.bincount(classes)))


def _r2(decoded: np.ndarray, truth: np.ndarray) -> float:
    return 1 - np.mean((decoded - truth) ** 2) / truth.var() if np.ptp(truth) else np.nan
