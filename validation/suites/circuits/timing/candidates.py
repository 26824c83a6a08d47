"""A model under test, and what can be asked of it."""

import math
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from leakybayes.circuits.timing.base import ScalarCircuit
from leakybayes.errors import TrialsError
from leakybayes.model import Model
from leakybayes.observers import BLS, RotationObserver
from leakybayes.simulation import simulate
from leakybayes.tasks.timing import Gaussian, Prior, ReadySetGo
from leakybayes.validation.report import Check
from leakybayes.validation.suites.circuits.runs import run_quietly
from leakybayes.validation.suites.contract import SuiteOptions

#: A greater share of missed trials fails the model's checks.
MOST_MISSED = 0.01


def does_timing(model: Model) -> bool:
    """Whether the model answers Ready-Set-Go trials with a `response`."""
    if isinstance(model, ScalarCircuit | RotationObserver):
        return isinstance(model, ScalarCircuit)
    try:
        return "response" in simulate(model, ReadySetGo().sample(3, seed=0), seed=0)
    except TrialsError:
        return False


@dataclass
class Candidate:
    """A model, the name that its checks carry, and the faults of its runs so far."""

    name: str
    model: Model
    options: SuiteOptions
    faults: list[str] = field(default_factory=list)

    @property
    def circuit(self) -> ScalarCircuit | None:
        return self.model if isinstance(self.model, ScalarCircuit) else None

    @property
    def spiking(self) -> bool:
        return getattr(self.model, "level", "") == "spiking"

    @property
    def interval_range(self) -> tuple[float, float]:
        return getattr(self.model, "interval_range", (0.0, math.inf))

    @property
    def task(self) -> ReadySetGo:
        """The task of the model's own prior, or else the paper's, scaled if it is out of range."""
        (shortest, longest), paper = self.interval_range, ReadySetGo()
        if isinstance(prior := getattr(self.model, "prior", None), Prior):
            return ReadySetGo(prior=prior)
        if shortest <= paper.prior.support[0] and paper.prior.support[1] <= longest:
            return paper
        mean = math.sqrt(shortest * longest)
        sd = min(mean / 5, (mean - shortest) / 4)
        return ReadySetGo(prior=Gaussian(mean=mean, sd=sd, truncate=4))

    @property
    def mean_interval(self) -> float:
        return round(self.task.prior.moments()[0])

    def ideal(self, task: ReadySetGo) -> BLS | None:
        """Return the ideal observer with the noise that the model claims, if it claims any."""
        wm, wp = (getattr(self.model, name, None) for name in ("wm", "wp"))
        return BLS(prior=task.prior, cost=task.cost, wm=wm, wp=wp) if wm and wp else None

    def draw(self, task: ReadySetGo, n_trials: int, repeats: int, purpose: str) -> pd.DataFrame:
        """Draw trials for several subjects, with `number` counting each one's trials from 0."""
        trials = task.sample(n_trials * repeats, seed=self.options.seeds(purpose, 1)[0])
        subject, number = np.divmod(np.arange(len(trials)), n_trials)
        stimulus = trials["stimulus"].clip(*self.interval_range)
        return trials.assign(subject=subject, number=number, stimulus=stimulus)

    def run(self, trials: pd.DataFrame, purpose: str, **changes: object) -> pd.DataFrame:
        """Return the trials with the model's answers, under the `changes` that it has names for."""
        known = {name: changes[name] for name in changes.keys() & type(self.model).model_fields}
        seed = self.options.seeds(f"{purpose} noise", 1)[0]
        run = run_quietly(self.model.replace(**known), trials, seed, self.options)
        answers = run.drop_dims([dim for dim in run.dims if dim != "trial"]).to_dataframe()
        if run.attrs["status"] != "ok":
            self.faults.append(f"Fault: {run.attrs['status']}.")
        if (missed := answers["response"].isna().mean()) > MOST_MISSED:
            self.faults.append(f"It missed {missed:.0%} of the trials of one run.")
        return answers

    def score(self, check: Check, values: ArrayLike, what: str = "") -> Check:
        """Score a check in this model's name."""
        return self._named(check, what).score(values, fault=next(iter(self.faults), ""))

    def skip(self, check: Check, reason: str, what: str = "") -> Check:
        return self._named(check, what).skip(reason)

    def _named(self, check: Check, what: str) -> Check:
        return replace(check, name=f"{self.name}: {check.name}{what and ', '}{what}")
