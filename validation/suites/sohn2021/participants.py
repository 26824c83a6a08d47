"""Whose trials the suite analyses: the authors' participants, or simulated ones."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from leakybayes.observers.metamers import design_metamer
from leakybayes.observers.timing import BLS, MagnitudeObserver, RotationObserver
from leakybayes.seeds import derive_seed
from leakybayes.simulation import simulate
from leakybayes.tasks.datasets import Sohn2021, read_sohn2021
from leakybayes.validation.report import Section
from leakybayes.validation.suites import SuiteOptions
from leakybayes.validation.switch import Experiment, relearning_responses

#: The time constants (trials) with which simulated participants relearn prior and cost.
TAU_PRIOR, TAU_COST = 15.0, 100.0
SIMULATED, SIMULATED_IF_QUICK = 11, 4
NO_HUMANS = "No human data was given."


@dataclass(frozen=True)
class Participants:
    """An experiment, with the authors' results if it is theirs."""

    experiment: Experiment
    authors: Sohn2021 | None = None

    @property
    def label(self) -> str:
        """Who they are, for titles and captions."""
        kind = "people" if self.authors else "simulated participants"
        return f"{len(self.experiment.observers)} {kind}"

    def section(self, title: str, **contents: Any) -> Section:
        """Return a section whose title says who was tested."""
        data: list[Path] = [self.authors.path] if self.authors else []
        return Section(f"{title} ({self.label})", data=data, **contents)


def participants(options: SuiteOptions, task: Literal["rsg", "vmr"]) -> Participants:
    """Read the people, or simulate relearners of intervals and fixed observers of rotations."""
    if options.data is not None:
        authors = read_sohn2021(options.data, task)
        return Participants(Experiment(authors.trials, authors.schedules, lapses=False), authors)
    spread = np.linspace(0, 1, SIMULATED_IF_QUICK if options.quick else SIMULATED)
    observers: dict[int, MagnitudeObserver] = {
        subject: BLS(wm=0.1 + 0.12 * x, wp=0.11 - 0.04 * x)
        if task == "rsg"
        else RotationObserver(sigma_m=6 + 8 * x, sigma_p=4 - 2 * x)
        for subject, x in enumerate(spread, start=1)
    }
    shift, seed = -150 if task == "rsg" else -5, derive_seed(options.seed, task)
    schedules = {name: design_metamer(each, shift).schedule() for name, each in observers.items()}
    stimuli = pd.concat(
        (
            each.sample(seed=derive_seed(seed, name)).assign(subject=name)
            for name, each in schedules.items()
        ),
        ignore_index=True,
    )
    planned = Experiment(stimuli.assign(response=np.nan), schedules, observers)
    seed = derive_seed(seed, "responses")
    if task == "rsg":
        trials = relearning_responses(planned, TAU_PRIOR, TAU_COST, seed=seed)
    else:
        trials = fixed_responses(planned, seed)
    return Participants(Experiment(trials, schedules, lapses=False))


def fixed_responses(experiment: Experiment, seed: int) -> pd.DataFrame:
    """Return the trials as done by ideal observers who keep their policy through each switch."""
    held = {id(switch.after): switch.before.task for switch in experiment.switches}
    tables = []
    for index, epoch in enumerate(experiment.epochs):
        observer = experiment.observers[epoch.subject].knowing(held.get(id(epoch), epoch.task))
        stimuli = epoch.trials[["stimulus"]]
        run = simulate(observer, stimuli, seed=derive_seed(seed, index), progress=False)
        tables.append(epoch.trials.assign(response=run["response"].values))
    return pd.concat(tables)


def t_value(values: pd.Series) -> float:
    """Return a mean over switches, in standard errors."""
    return float(values.mean() / values.sem())


def plus_minus(values: pd.Series, digits: int = 2) -> str:
    """Return a mean and its standard error as text."""
    return (
        f"{values.mean():.{digits}f} ± {values.std() / values.count() ** 0.5:.{digits}f}".replace(
            "-", "−"
        )
    )
