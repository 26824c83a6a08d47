"""From predictions to reaction times: an expected outcome is answered sooner."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special

from leakybayes.observers.sequences.responses import ResponseModel, robust_line
from leakybayes.observers.timing.lapses import EARLY_LAPSES, Lapses
from leakybayes.search import Free

LONGEST = 1e5
SLOPE = Free("rt_slope", -1e4, 1e4, unit="ms")
SD = Free("rt_sd", 1e-3, LONGEST, scale="log", unit="ms")
SKEW = Free("rt_skew", 0.0, 1.95, low_is_usual=True)
#: Below this skewness the noise is taken as Gaussian, since the formula loses its precision.
LEAST_SKEW = 1e-5
STRAYS = Lapses(0.0, 1000.0, EARLY_LAPSES)
LOG_ROOT_TAU = 0.5 * math.log(2 * math.pi)


class ReactionTime(ResponseModel):
    """The mean is `rt_base` + `rt_slope`·(P(outcome) − 1/m) + w·x, in ms; x are the covariates.

    The noise is ex-Gaussian, with SD `rt_sd` and skewness `rt_skew`: its exponential part has
    τ = `rt_sd`·∛(`rt_skew`/2). Lapses are Cauchy on a scale of 1 s, so none is too slow.
    """

    column = "reaction_time"
    own = (Free("rt_base", -LONGEST, LONGEST, unit="ms"), SLOPE, SD, SKEW)
    gain = SLOPE
    unit, reach, has_intercept = "ms", 1e4, True
    label, alike, target = "Reaction time (ms)", "like this one", "outcome"

    def check(self) -> tuple[np.ndarray, str]:
        """The unit is judged by most of the times, so that a few strays are only lapses."""
        sizes = np.abs(self.responses)
        half = np.count_nonzero(~np.isnan(sizes)) / 2
        if np.count_nonzero(sizes < 20) > half:
            return sizes >= 20, "a time in ms (these look like seconds)"
        few_long = np.count_nonzero(sizes >= LONGEST) <= half
        return (sizes < LONGEST) | few_long, f"a time in ms, under {LONGEST:,.0f}"

    def read(self, prediction: np.ndarray) -> np.ndarray:
        return prediction[np.arange(len(prediction)), self.outcomes] - 1 / self.categories

    def stray_log_density(self) -> np.ndarray:
        return STRAYS.log_density(self.responses)

    def attentive(
        self, belief: np.ndarray, values: np.ndarray, changes: Sequence[np.ndarray]
    ) -> np.ndarray:
        _, slope, sd, skew = values[:4]
        errors = (self.responses - self._mean(belief, values)) / sd
        log_p, by_error, by_skew = _ex_gaussian(errors, skew)
        pull = by_error / -sd
        along = [pull * slope * change for change in changes]
        own = [pull, pull * belief, pull * errors - 1 / sd, by_skew]
        return np.array([log_p - math.log(sd), *along, *own, *(pull * self.design)])

    def guess(self, belief: np.ndarray, use: np.ndarray, *, lapses: bool) -> np.ndarray:
        predictors = np.vstack([np.ones(belief.size), belief, self.design])[:, use]
        line, errors, lapse = robust_line(predictors, self.responses[use], lapses=lapses)
        sd = max(errors.std(), SD.low)
        skew = min(max(np.mean(errors * errors * errors) / sd**3, 0.05), 1.5)
        slope = min(max(line[1], SLOPE.low), SLOPE.high)
        return np.array([line[0], slope, sd, skew, *line[2:], lapse])

    def draw_attentive(
        self, belief: np.ndarray, values: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        sd, tail = values[2], values[2] * (values[3] / 2) ** (1 / 3)
        times = rng.normal(self._mean(belief, values) - tail, math.sqrt(sd**2 - tail**2))
        return times + rng.exponential(tail, times.size) if tail else times

    def draw_strays(self, rng: np.random.Generator) -> np.ndarray:
        return STRAYS.quantile(rng.random(self.responses.size))

    @classmethod
    def targets(
        cls, responses: np.ndarray, outcomes: np.ndarray, categories: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Times are held within 3 interquartile ranges of the quartiles, so lapses cannot rule."""
        low, high = np.nanquantile(responses, [0.25, 0.75])
        return np.clip(responses, 4 * low - 3 * high, 4 * high - 3 * low)[None], outcomes[None]

    def _mean(self, belief: np.ndarray, values: np.ndarray) -> np.ndarray:
        mean = values[0] + values[1] * belief
        return mean + self.shift(values)[0] if self.weights else mean


def _ex_gaussian(x: np.ndarray, skew: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the log density at mean 0 and SD 1, and its derivatives by `x` and by the skewness."""
    if skew < LEAST_SKEW:
        return -0.5 * x * x - LOG_ROOT_TAU, -x, x * (x * x - 3) / 6
    tau = (skew / 2) ** (1 / 3)
    sigma = math.sqrt(1 - tau**2)
    z, ratio = (x + tau) / sigma, sigma / tau
    short = ratio - z
    log_tail = special.log_ndtr(-short)
    hazard = np.exp(-0.5 * short * short - LOG_ROOT_TAU - log_tail)
    by_z = hazard - ratio
    by_tau = by_z * (1 + z * tau / sigma) / sigma - (short - hazard) / (sigma * tau**2) - 1 / tau
    log_p = ratio * (ratio / 2 - z) + log_tail - math.log(tau)
    return log_p, by_z / sigma, by_tau / (6 * tau**2)
