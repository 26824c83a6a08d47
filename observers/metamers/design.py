"""`design_metamer`: the second prior and cost of a metamer experiment."""

import math
import numbers

import numpy as np

from leakybayes.errors import ParameterError, UnsupportedError
from leakybayes.observers.metamers.priors import raised_priors
from leakybayes.observers.timing import MagnitudeObserver
from leakybayes.parameters import Parameters, parameter
from leakybayes.tasks.timing import MetamerSchedule, QuadraticCost, Reproduction

#: The default tolerance as a share of the prior's SD: 0.48 ms for the paper's intervals.
TOLERANCE = 1 / 300
#: Policies are compared over this central share of each condition's measurements.
JUDGED_SHARE = 0.99


class NoMetamerError(ParameterError):
    """No prior makes up for this shift of the cost, at this level of noise."""


class Metamer(Parameters):
    """Two tasks in which `observer` has one optimal policy and one expected reward."""

    observer: MagnitudeObserver = parameter(doc="The ideal observer of the original task")
    original: Reproduction = parameter(doc="The given prior and cost")
    metamer: Reproduction = parameter(doc="The designed prior and cost")
    k: float = parameter(doc="The factor on the cost's curvature that matches expected reward")
    policy_error: float = parameter(doc="Greatest gap between the policies", unit="ms or degrees")
    measurements: tuple[float, float] = parameter(doc="The range over which that gap is taken")

    def schedule(self, **options: int) -> MetamerSchedule:
        """Return the experiment; `options` are `sessions`, `switch_after` and `subjects`."""
        return MetamerSchedule(original=self.original, metamer=self.metamer, **options)


def design_metamer(
    observer: MagnitudeObserver, shift: float, *, tolerance: float | None = None
) -> Metamer:
    """Find the prior that leaves the optimal policy unchanged when the cost shifts (Eq 4, 9).

    Parameters
    ----------
    observer
        A `BLS` or `RotationObserver` with the person's noise. Its `prior` and `cost` are the
        original pair; left out, they are the paper's. Its offset and lapses are ignored.
    shift
        The metamer's reward peaks where response − stimulus equals this (ms or degrees).
    tolerance
        The greatest allowed gap between the two policies, over the central 99% of both
        conditions' measurements. The default is 1/300 of the prior's SD.

    Raises
    ------
    NoMetamerError
        If no prior is found within the tolerance.

    Examples
    --------
    >>> from leakybayes.observers import BLS
    >>> design = design_metamer(BLS(wm=0.16, wp=0.1), shift=-150)
    >>> design.policy_error < 0.5, round(design.k, 1)
    (True, 0.6)
    >>> len(design.schedule().sample(760, seed=1))
    3800
    """
    if not isinstance(observer, MagnitudeObserver):
        raise TypeError(f"observer should be a BLS or a RotationObserver, not {observer!r:.80}")
    given = {name: part for name in ("prior", "cost") if (part := getattr(observer, name))}
    original = observer.task(**given)
    if not isinstance(original.cost, QuadraticCost):
        raise UnsupportedError("a metamer can be designed only for a QuadraticCost")
    if (
        not isinstance(shift, numbers.Real)
        or isinstance(shift, bool)
        or not math.isfinite(shift)
        or shift == original.cost.shift
    ):
        raise ParameterError(f"shift should be a number other than the original's (got {shift!r})")
    tolerance = TOLERANCE * original.prior.moments()[1] if tolerance is None else tolerance
    if not 0 < tolerance < math.inf or original.prior.support[0] == original.prior.support[1]:
        raise ParameterError("tolerance, and the SD of the prior, should be above 0")
    observer = observer.replace(offset=0, lapse=0).knowing(original)

    least = math.inf
    for prior in raised_priors(observer, original.prior, original.cost.shift - shift, tolerance):
        metamer = original.replace(prior=prior, cost=original.cost.replace(shift=shift))
        error, measurements = policy_gap(observer, original, metamer)
        if error <= tolerance:
            k = matching_scale(observer, original, metamer)
            return Metamer(
                observer=observer,
                original=original,
                metamer=metamer.replace(**{"cost.scale": k * original.cost.scale}),
                k=k,
                policy_error=error,
                measurements=measurements,
            )
        least = min(least, error)
    unit, noise = observer.unit, f"{observer.noise_names[0]} = {observer.noises[0].size:g}"
    why = (
        f"the best prior found leaves the policies {least:.3g} {unit} apart, "
        f"and the tolerance is {tolerance:.3g}"
        if math.isfinite(least)
        else "no prior of possible stimuli comes near"
    )
    raise NoMetamerError(
        f"there is no metamer for a shift of {shift:g} {unit} with {noise}: {why}. "
        "Try a smaller shift or one of the other sign"
    )


def policy_gap(
    observer: MagnitudeObserver, original: Reproduction, metamer: Reproduction
) -> tuple[float, tuple[float, float]]:
    """Return the greatest gap between two tasks' optimal policies, and the range searched."""
    first, second = (observer.knowing(task) for task in (original, metamer))
    ends = np.array([each.measurement_range(JUDGED_SHARE) for each in (first, second)])
    measurements = np.linspace(ends.min(), ends.max(), 1000)
    gap = np.abs(first.policy(measurements) - second.policy(measurements)).max()
    return float(gap), (float(ends.min()), float(ends.max()))


def matching_scale(
    observer: MagnitudeObserver, original: Reproduction, metamer: Reproduction
) -> float:
    """Return the factor on the metamer's curvature that gives the original's expected reward."""
    from scipy.optimize import newton

    cost, adapted = metamer.cost, observer.knowing(metamer)
    assert isinstance(cost, QuadraticCost)
    target = observer.knowing(original).mean_reward(original)

    def surplus(log_k: float) -> float:
        scaled = metamer.replace(**{"cost.scale": math.exp(log_k) * cost.scale})
        return math.log((cost.peak - adapted.mean_reward(scaled)) / (cost.peak - target))

    # Without a floor, lost reward is in proportion to k, and the first secant is exact.
    return math.exp(newton(surplus, 0.0, x1=-0.5, tol=1e-6))
