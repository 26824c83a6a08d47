"""A straight line through the responses: the rival that a Bayesian observer has to beat."""

import numpy as np

from leakybayes.model import Model, Output, RunOptions
from leakybayes.observers.timing.lapses import LAPSE, Lapses
from leakybayes.parameters import parameter
from leakybayes.search import Free
from leakybayes.seeds import random_stream
from leakybayes.tasks.timing import Empirical
from leakybayes.trials import Trials


class Line(Model):
    """response = `slope`·stimulus + `offset`, with noise of SD √(`sd`² + (`wp`·mean)²).

    Its lapses are those of `BLS`. With `slope` 1 it is an observer that uses no prior.

    >>> import leakybayes as lb, pandas as pd
    >>> lb.simulate(Line(slope=0.5, offset=300), pd.DataFrame({"stimulus": [800]})).response.item()
    700.0
    """

    slope: float = parameter(1.0, "Change in the mean response with the stimulus")
    offset: float = parameter(0.0, "Mean response to a stimulus of 0")
    wp: float = parameter(0.0, "Noise in proportion to the mean response", ge=0)
    sd: float = parameter(0.0, "Constant noise", ge=0)
    lapse: float = parameter(0.0, "Share of responses that ignore the stimulus", ge=0, lt=1)

    def searches(self, trials: Trials) -> list[Free]:
        size = float(np.abs(trials.numbers("stimulus")).mean()) or 1.0
        return [
            Free("slope", -2.0, 5.0),
            Free("offset", -20 * size, 20 * size),
            Free("wp", 0.002, 1.5, scale="log"),
            Free("sd", size / 1000, size * 50, scale="log"),
            LAPSE,
        ]

    def usual_free(self, trials: Trials) -> tuple[str, ...]:
        return "slope", "offset", "wp" if trials.numbers("stimulus").min() > 0 else "sd", "lapse"

    def run(self, trials: Trials, options: RunOptions) -> Output:
        stimuli, rng = trials.numbers("stimulus"), random_stream(options.seed, "line")
        mean = self.slope * stimuli + self.offset
        responses = rng.normal(mean, np.hypot(self.sd, self.wp * mean))
        return Output().add("response", Strays(stimuli).mix_in(responses, self.lapse, rng))


class Strays:
    """Lapses on these stimuli, added to responses that are otherwise Gaussian."""

    def __init__(self, stimuli: np.ndarray) -> None:
        self.lapses = Lapses.under(Empirical.of(stimuli), scalar=bool(stimuli.min() > 0))

    def mix_in(self, responses: np.ndarray, lapse: float, rng: np.random.Generator) -> np.ndarray:
        chances, shares = rng.random((2, responses.size))
        return np.where(chances < lapse, self.lapses.quantile(shares), responses)
