"""The likelihood of responses that are Gaussian but for lapses, such as those of a `Line`."""

import abc
import math

import numpy as np

from leakybayes.errors import ParameterError
from leakybayes.model import Model
from leakybayes.observers.timing.lapses import LAPSE
from leakybayes.observers.timing.line import Line, Strays
from leakybayes.search import choose
from leakybayes.trials import Trials
from leakybayes.validation.fitting.likelihood import FitOptions, Likelihood


class GaussianResponses(Likelihood):
    """Responses that are Gaussian but for lapses. A subclass gives their mean and SD."""

    reproduces = True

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
    def __init__(self, model: Line, trials: Trials, options: FitOptions) -> None:
        super().__init__(model, trials, options)
        self.fixed = dict(model)
        self.parameters = choose(
            model.searches(trials),
            model.usual_free(trials) if options.free is None else options.free,
            "Line",
        )

    def distribution(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        named = self.fixed | {f.name: v for f, v in zip(self.parameters, values, strict=True)}
        mean = named["slope"] * self.stimuli + named["offset"]
        return mean, np.hypot(named["sd"], named["wp"] * mean), named["lapse"]

    def lapse_rate(self, values: np.ndarray) -> float:
        return self.distribution(values)[2]

    def starts(self, use: np.ndarray) -> np.ndarray:
        free_names = {free.name for free in self.parameters}
        guess = {"slope": 1.0 if "slope" in free_names else self.fixed["slope"], "wp": 0.25}
        errors = (self.responses - guess["slope"] * self.stimuli)[use]
        guess["offset"] = np.median(errors) if free_names & {"offset", "slope"} == {"offset"} else 0
        guess |= {"sd": 1.5 * np.median(np.abs(errors - guess["offset"])), "lapse": LAPSE.starts[0]}
        return np.array([[guess[free.name] for free in self.parameters]])
