"""A straight line through the responses: the rival that a Bayesian observer has to beat."""

import abc
import math

import numpy as np

from leakybayes.errors import ParameterError
from leakybayes.model import Model, Output, RunOptions
from leakybayes.observers.timing.lapses import Lapses
from leakybayes.parameters import parameter
from leakybayes.seeds import random_stream
from leakybayes.tasks.timing import Empirical
from leakybayes.trials import Trials
from leakybayes.validation.fitting.free import Free, choose
from leakybayes.validation.fitting.likelihood import FitOptions, Likelihood

LAPSE = Free("lapse", 0.0, 0.5, starts=(0.005,))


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


class GaussianResponses(Likelihood):
    """Responses that are Gaussian but for lapses. A subclass gives their mean and SD."""

    def __init__(self, model: Model, trials: Trials, options: FitOptions) -> None:
        if options.response not in (None, "response") or options.coding != "outcome":
            raise ParameterError(
                f"{type(model).__name__} explains the column 'response', and takes no coding"
            )
        self.column, self.responses = "response", trials.numbers("response", missing_ok=True)
        self.stimuli = trials.numbers("stimulus")
        self.strays = Strays(self.stimuli)
        self._stray_density = np.exp(self.strays.lapses.log_density(self.responses))

    @abc.abstractmethod
    def distribution(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        """Return each row's mean and SD, and the lapse rate."""

    def log_likelihoods(self, values: np.ndarray) -> np.ndarray:
        return self.log_density(*self.distribution(values))

    def log_density(self, mean: np.ndarray, sd: np.ndarray, lapse: float) -> np.ndarray:
        z = (self.responses - mean) / sd
        attentive = -0.5 * z * z - np.log(sd * (math.sqrt(2 * math.pi) / (1 - lapse)))
        return np.logaddexp(attentive, np.log(lapse * self._stray_density)) if lapse else attentive

    def simulate(self, values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        mean, sd, lapse = self.distribution(values)
        return self.strays.mix_in(rng.normal(mean, sd), lapse, rng)


class LineLikelihood(GaussianResponses):
    """Free by default: `slope`, `offset`, `lapse`, and `wp` for intervals or else `sd`."""

    def __init__(self, model: Line, trials: Trials, options: FitOptions) -> None:
        super().__init__(model, trials, options)
        self.fixed = dict(model)
        size = float(np.abs(self.stimuli).mean()) or 1.0
        offered = (
            Free("slope", -2.0, 5.0),
            Free("offset", -20 * size, 20 * size),
            Free("wp", 0.002, 1.5, scale="log"),
            Free("sd", size / 1000, size * 50, scale="log"),
            LAPSE,
        )
        usual = ("slope", "offset", "wp" if self.stimuli.min() > 0 else "sd", "lapse")
        self.parameters = choose(offered, usual if options.free is None else options.free, "Line")

    def distribution(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        named = self.fixed | {f.name: v for f, v in zip(self.parameters, values, strict=True)}
        mean = named["slope"] * self.stimuli + named["offset"]
        return mean, np.hypot(named["sd"], named["wp"] * mean), named["lapse"]

    def starts(self, use: np.ndarray) -> np.ndarray:
        errors = (self.responses - self.stimuli)[use]
        guess = {"slope": 1.0, "offset": 0.0, "wp": 0.25, "lapse": LAPSE.starts[0]}
        guess["sd"] = 1.5 * np.median(np.abs(errors))
        return np.array([[guess[free.name] for free in self.parameters]])
