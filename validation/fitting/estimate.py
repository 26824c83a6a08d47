"""The maximum-likelihood estimate for one group of trials."""

import dataclasses
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from leakybayes.errors import TrialsError
from leakybayes.search import Free
from leakybayes.validation.fitting.climb import climb
from leakybayes.validation.fitting.intervals import Method, Z, interval_ends
from leakybayes.validation.fitting.likelihood import Likelihood, stem
from leakybayes.validation.fitting.store import storable
from leakybayes.validation.fitting.surface import Point, Surface
from leakybayes.validation.fitting.tied import Tied

#: A fit needs this many more trials than it has free parameters.
SPARE_TRIALS = 2


@storable
@dataclass(frozen=True)
class Estimate:
    """Values, interval ends and flags, each in the order of `parameters`."""

    parameters: tuple[Free, ...]
    column: str
    values: np.ndarray
    low: np.ndarray
    high: np.ndarray
    at_bound: np.ndarray
    log_likelihood: float
    converged: bool
    n_trials: int
    #: The parameters that count in AIC and BIC.
    n_free: int
    #: How many of the trials are expected to be lapses.
    n_lapses: float
    faults: tuple[str, ...]
    #: For a simulated likelihood, how far another seed would move each value (an SD); then the
    #: same for the log-likelihood.
    simulation_errors: np.ndarray | None

    @property
    def aic(self) -> float:
        return 2 * self.n_free - 2 * self.log_likelihood

    @property
    def bic(self) -> float:
        return self.n_free * math.log(self.n_trials) - 2 * self.log_likelihood

    def named(self) -> dict[str, float]:
        """Return the values by name."""
        return {f.name: float(v) for f, v in zip(self.parameters, self.values, strict=True)}


def estimate(
    likelihood: Likelihood,
    use: np.ndarray | None = None,
    *,
    intervals: Method = "curvature",
    starts: np.ndarray | None = None,
) -> Estimate:
    """Fit the answered rows where `use` is true, climbing from each start and keeping the best."""
    answered = ~np.isnan(likelihood.responses)
    use = answered if use is None else use & answered
    if not likelihood.simpler:
        return _highest_peak(likelihood, use, intervals, starts)
    names = [free.name for free in likelihood.parameters]
    held = [tuple(name for name in names if stem(name) in stems) for stems in likelihood.simpler]
    held = sorted({(), *held}, key=lambda some: (-len(some), some))
    feasible = [some for some in held if len(names) - len(some) + SPARE_TRIALS <= use.sum()]
    found = [_without(likelihood, some, use) for some in feasible or held]
    return min(found, key=lambda fitted: fitted.bic)


def _without(likelihood: Likelihood, held: tuple[str, ...], use: np.ndarray) -> Estimate:
    """Fit with these parameters at 0, and give no intervals."""
    found = _highest_peak(Tied(likelihood, dict.fromkeys(held, 0.0), {}), use, "none", None)
    moving = [free.name not in held for free in likelihood.parameters]
    values, at_bound = np.zeros(len(moving)), np.zeros(len(moving), dtype=bool)
    values[moving], at_bound[moving] = found.values, found.at_bound
    ends = np.full(len(moving), np.nan)
    whole: dict[str, Any] = {"values": values, "low": ends, "high": ends, "at_bound": at_bound}
    return dataclasses.replace(found, parameters=likelihood.parameters, **whole)


def _highest_peak(
    likelihood: Likelihood, use: np.ndarray, intervals: Method, starts: np.ndarray | None
) -> Estimate:
    _require_evidence(likelihood, likelihood.responses[use])
    surface = Surface(likelihood, use)
    with np.errstate(all="ignore"):  # The search may step where the data are impossible.
        starts = likelihood.starts(use) if starts is None else starts
        peaks = [climb(surface, surface.position(start)) for start in starts]
        peak, converged = max(peaks, key=lambda found: found[0].height)
        if not np.isfinite(peak.height):
            raise TrialsError(f"the model gives some {likelihood.column!r} no probability at all")
        low, high = interval_ends(surface, peak, intervals)
        errors = _simulation_errors(likelihood, use, peak.position)
    values = surface.values(peak.position)
    return Estimate(
        parameters=likelihood.parameters,
        column=likelihood.column,
        values=values,
        low=surface.values(low),
        high=surface.values(high),
        at_bound=_at_bound(surface, peak),
        log_likelihood=peak.height,
        converged=converged,
        n_trials=int(use.sum()),
        n_free=len(values),
        n_lapses=float(np.sum(use * likelihood.lapse_rate(values))),
        faults=tuple(likelihood.faults(values)),
        simulation_errors=errors,
    )


def _at_bound(surface: Surface, peak: Point) -> np.ndarray:
    """Flag the parameters at a bound. A rate such as `lapse` may be 0, or high by chance."""
    rates = np.array([free.low_is_usual for free in surface.parameters], dtype=bool)
    low, high = peak.position <= surface.low, peak.position >= surface.high
    if (rates & high).any():  # A score test says whether the data press against the bound.
        errors = np.sqrt(np.linalg.pinv(peak.scores.T @ peak.scores).diagonal())
        high &= ~rates | (peak.gradient * errors > Z)
    return (low & ~(rates & (surface.low == 0))) | high


def _simulation_errors(
    likelihood: Likelihood, use: np.ndarray, position: np.ndarray
) -> np.ndarray | None:
    copies = likelihood.jackknife()
    if copies is None:
        return None
    surfaces = [Surface(copy, use) for copy in copies]
    peaks = [climb(surface, position, tolerance=1e-6)[0] for surface in surfaces]
    refits = [np.append(surfaces[0].values(peak.position), peak.height) for peak in peaks]
    return np.std(refits, axis=0) * np.sqrt(len(copies) - 1)


def _require_evidence(likelihood: Likelihood, responses: np.ndarray) -> None:
    count, needed = len(likelihood.parameters), len(likelihood.parameters) + SPARE_TRIALS
    if responses.size < needed:
        raise TrialsError(
            f"too few trials: {responses.size} with a {likelihood.column!r}, "
            f"where {count} free parameters need at least {needed}"
        )
    if responses.min() == responses.max():
        raise TrialsError(
            f"every {likelihood.column!r} is {responses[0]:g}; constant responses cannot be fitted"
        )
