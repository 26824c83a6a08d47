"""The maximum-likelihood estimate for one group of trials."""

import math
from dataclasses import dataclass

import numpy as np

from leakybayes.errors import TrialsError
from leakybayes.search import Free
from leakybayes.validation.fitting.climb import climb
from leakybayes.validation.fitting.intervals import Method, interval_ends
from leakybayes.validation.fitting.likelihood import Likelihood
from leakybayes.validation.fitting.surface import Surface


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
    faults: tuple[str, ...]
    #: For a simulated likelihood, how far another seed would move each value (an SD); then the
    #: same for the log-likelihood.
    simulation_errors: np.ndarray | None

    @property
    def aic(self) -> float:
        return 2 * len(self.parameters) - 2 * self.log_likelihood

    @property
    def bic(self) -> float:
        return len(self.parameters) * math.log(self.n_trials) - 2 * self.log_likelihood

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
    usual = np.array([free.low_is_usual for free in likelihood.parameters], bool) & (values == 0)
    return Estimate(
        parameters=likelihood.parameters,
        column=likelihood.column,
        values=values,
        low=surface.values(low),
        high=surface.values(high),
        at_bound=((peak.position <= surface.low) & ~usual) | (peak.position >= surface.high),
        log_likelihood=peak.height,
        converged=converged,
        n_trials=int(use.sum()),
        faults=tuple(likelihood.faults(values)),
        simulation_errors=errors,
    )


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
    count, needed = len(likelihood.parameters), len(likelihood.parameters) + 2
    if responses.size < needed:
        raise TrialsError(
            f"too few trials: {responses.size} with a {likelihood.column!r}, "
            f"where {count} free parameters need at least {needed}"
        )
    if responses.min() == responses.max():
        raise TrialsError(
            f"every {likelihood.column!r} is {responses[0]:g}; constant responses cannot be fitted"
        )
