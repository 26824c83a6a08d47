"""How fast and how irregularly each neuron fires.

Each function takes `Spikes` or a result of `simulate`, and a window as `Spikes.counts` does.
"""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from leakybayes.errors import ParameterError
from leakybayes.validation.activity.events import (
    END,
    ROUNDING,
    START,
    EmptyWindowError,
    Window,
    checked_window,
)
from leakybayes.validation.activity.labels import Variables, described, is_continuous, variables
from leakybayes.validation.activity.spikes import Spikes

#: A continuous variable's spline gains a knot for every so many trials, up to a limit.
TRIALS_FOR_A_KNOT, MAX_KNOTS = 20, 8


def rates(
    spikes: Spikes | xr.Dataset,
    event: str = START,
    window: Window = (0, None),
    *,
    since: str | None = None,
    until: str | None = END,
) -> xr.DataArray:
    """Return each neuron's rate in Hz: its spikes in all the windows, over their total length.

    >>> rates(Spikes([10, 20, 30], [0, 0, 1], {"cue": [0]}, duration=500)).values
    array([4., 2.])
    """
    spikes = Spikes.of(spikes)
    limits = spikes.limits(event, window, since, until)
    values = 1000 * spikes.between(limits).sum(axis=(0, 2)) / np.nansum(np.diff(limits))
    return _over_neurons(spikes, values, "rate", long_name="Rate", units="Hz")


def cv2(
    spikes: Spikes | xr.Dataset,
    event: str = START,
    window: Window = (0, None),
    *,
    since: str | None = None,
    until: str | None = END,
) -> xr.DataArray:
    """Return each neuron's mean of 2·abs(I₂ − I₁)/(I₂ + I₁) over successive intervals I.

    It is 0 for a clock and 1 for a Poisson train, and slow changes of rate hardly move it. Both
    intervals lie in one trial's window. The coordinate `pairs` counts them; with none it is NaN.

    >>> cv2(Spikes([0, 10, 40], [0, 0, 0], {"cue": [0]})).values
    array([1.])
    """
    spikes = Spikes.of(spikes)
    sums, pairs = spikes.cv2_sums(spikes.limits(event, window, since, until))
    result = _over_neurons(spikes, _ratio(sums, pairs), "cv2", long_name="CV₂")
    return result.assign_coords(pairs=("neuron", pairs))


def fano_factor(
    spikes: Spikes | xr.Dataset,
    event: str = START,
    window: tuple[float, float] = (0, 500),
    *,
    since: str | None = None,
    until: str | None = END,
    given: Variables | None = None,
) -> xr.DataArray:
    """Return the variance over trials of each neuron's spike count, divided by its mean.

    It is 1 for a Poisson train, and NaN for a silent neuron. Only the trials that hold the whole
    window count, and ``attrs["trials"]`` says how many do.

    `given` names columns, or holds values, whose effect on the rate is not noise. The variance is
    then taken about a least-squares fit: a mean for each combination of labels, plus a cubic
    spline in each column with over 12 distinct numbers. Its divisor is trials − fitted terms.

    >>> spikes = Spikes([1, 101, 102, 103], [0, 0, 0, 0], {"cue": [0, 100]}, duration=200)
    >>> fano_factor(spikes, "cue", (0, 50)).values
    array([1.])
    """
    spikes = Spikes.of(spikes)
    limits = spikes.limits(event, window, since, until)
    early, late = checked_window(window)
    if late is None:
        raise ParameterError("window: a Fano factor needs one length in ms, such as (0, 500)")
    known = variables(given, dict(spikes.columns.items()), len(limits))
    whole = np.diff(limits)[:, 0] >= late - early - ROUNDING
    whole &= known.notna().all(axis=1).to_numpy()
    design, trials = _design(known[whole]), int(whole.sum())
    counts = spikes.between(limits[whole])[:, :, 0]
    weights, _, terms, _ = np.linalg.lstsq(design, counts)
    if trials <= terms:
        raise EmptyWindowError(
            f"a Fano factor needs more than {max(terms, 1)} trials that hold the whole window "
            f"{window} after {event!r}, and there are {trials}"
        )
    variance = np.square(counts - design @ weights).sum(axis=0) / (trials - terms)
    values = _ratio(variance, counts.mean(axis=0))
    return _over_neurons(spikes, values, "fano_factor", long_name="Fano factor", trials=trials)


def _design(known: pd.DataFrame) -> np.ndarray:
    smooth = [name for name in known if is_continuous(known[name])]
    labels = [name for name in known if name not in smooth]
    cells = known.groupby(labels).ngroup().to_numpy() if labels else np.zeros(len(known), int)
    terms = [cells[:, None] == np.unique(cells)]
    for name in smooth:
        scaled = ((known[name] - known[name].mean()) / known[name].std()).to_numpy()
        count = min(len(known) // (TRIALS_FOR_A_KNOT * len(smooth)), MAX_KNOTS)
        knots = np.quantile(scaled, np.linspace(0, 1, count + 2)[1:-1])
        terms += [scaled[:, None] ** [1, 2, 3], np.maximum(scaled[:, None] - knots, 0) ** 3]
    return np.hstack(terms, dtype=float)


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return top / np.where(bottom > 0, bottom, np.nan)


def _over_neurons(spikes: Spikes, values: np.ndarray, name: str, **attrs: Any) -> xr.DataArray:
    return xr.DataArray(values, spikes.neuron_labels(), ["neuron"], name, described(name, **attrs))
