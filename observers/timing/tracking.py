"""Observers whose prior follows recent trials (after Petzschner & Glasauer 2011)."""

import numpy as np

from leakybayes.jit import jit
from leakybayes.observers.timing.base import MagnitudeObserver
from leakybayes.observers.timing.bls import BLS, RotationObserver
from leakybayes.observers.timing.frame import Frame
from leakybayes.parameters import parameter
from leakybayes.search import Free
from leakybayes.trials import Trials

#: Not `block`: in timing studies that often labels a range of stimuli, mixed with others.
RESTARTS = ("subject", "session", "run")
RATE = Free("prior_rate", 0.0, 1.0, starts=(0.02, 0.1, 0.3, 0.7), low_is_usual=True)


class Tracking(MagnitudeObserver):
    """The prior keeps its shape, and its centre c follows the stimuli s: c ← c + rate·(s − c).

    Under scalar noise c and s are logarithms, and the prior, the cost and `offset` stretch with c.
    The centre returns to the prior's own at each subject, session and run. Methods that take no
    trials, such as `policy`, describe the observer there.
    """

    prior_rate: float = parameter(
        0.2, "Share of the way that the prior moves towards each stimulus", ge=0, le=1
    )

    def frame(self, trials: Trials) -> Frame:
        stimuli = self.stimuli(trials)
        places = np.log(stimuli) if self.scalar else stimuli.copy()
        if self.prior is None:
            bounds = trials.bounds_of(["subject"])
            sizes = np.diff(bounds)
            places -= np.repeat(np.add.reduceat(places, bounds[:-1]) / sizes, sizes)
        elif self.scalar:
            values, weights = self.prior.quadrature(0.1, relative=True)
            places -= np.log(values) @ weights / weights.sum()
        else:
            places -= self.prior.moments()[0]
        moves = _follow(places, trials.bounds_of(RESTARTS), self.prior_rate)
        return Frame(log_scale=moves) if self.scalar else Frame(shift=moves)

    def searches(self, trials: Trials) -> list[Free]:
        return [*super().searches(trials), RATE]

    def usual_free(self, trials: Trials) -> tuple[str, ...]:
        return (*super().usual_free(trials), RATE.name)


class TrackingBLS(Tracking, BLS):
    """`BLS` with a prior that follows recent intervals, and so pulls responses towards them.

    After each trial the prior is stretched, so that its geometric mean moves `prior_rate` of the
    way (in logarithms) to that trial's interval. At a rate of 0 this is `BLS`.

    >>> import leakybayes as lb, pandas as pd
    >>> trials = pd.DataFrame({"stimulus": [500, 750, 1000, 750]})
    >>> observer = TrackingBLS(lb.tasks.Gaussian(750, 50), wm=0.1, prior_rate=0.5)
    >>> estimates = lb.simulate(observer, trials, seed=1).estimate.values
    >>> bool(estimates[1] < 700 < estimates[3])
    True
    """


class TrackingRotationObserver(Tracking, RotationObserver):
    """`RotationObserver` with a prior that follows recent rotations.

    After each trial the prior's mean moves `prior_rate` of the way to that trial's rotation.
    """


@jit()
def _follow(places: np.ndarray, bounds: np.ndarray, rate: float) -> np.ndarray:
    """Return the running mean of the earlier places, starting from 0 in each sequence."""
    means = np.empty(places.size)
    for sequence in range(bounds.size - 1):
        mean = 0.0
        for trial in range(bounds[sequence], bounds[sequence + 1]):
            means[trial] = mean
            mean += rate * (places[trial] - mean)
    return means
