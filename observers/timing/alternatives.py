"""The policies that someone might follow after a switch of prior and cost."""

from typing import TypeVar

from leakybayes.observers.timing.base import MagnitudeObserver
from leakybayes.tasks.timing import Reproduction

Observer = TypeVar("Observer", bound=MagnitudeObserver)

#: The share of the old measurements over which the extrapolating policy stays optimal.
FAMILIAR_SHARE = 0.9


def switch_observers(
    observer: Observer, before: Reproduction, after: Reproduction
) -> dict[str, Observer]:
    """Return an observer with this noise for each hypothesis (Sohn & Jazayeri 2021, Eq 12–15).

    ``"optimal"`` has learned the new prior and cost, ``"prior_sensitive"`` only the prior,
    ``"cost_sensitive"`` only the cost, and ``"fixed"`` neither. ``"linear"`` keeps the old policy
    over the central 90% of the old measurements, and follows its tangents beyond them.

    >>> from leakybayes.observers import BLS
    >>> from leakybayes.tasks import Gaussian, QuadraticCost, ReadySetGo
    >>> after = ReadySetGo(Gaussian(1100, 160), QuadraticCost(shift=-150))
    >>> observers = switch_observers(BLS(), ReadySetGo(), after)
    >>> round(float(observers["cost_sensitive"].policy(900) - observers["fixed"].policy(900)))
    -150
    """
    fixed, optimal = observer.knowing(before), observer.knowing(after)
    return {
        "optimal": optimal,
        "prior_sensitive": fixed.replace(prior=after.prior),
        "cost_sensitive": fixed.replace(cost=optimal.cost),
        "fixed": fixed,
        "linear": fixed.replace(linear_outside=fixed.measurement_range(FAMILIAR_SHARE)),
    }
