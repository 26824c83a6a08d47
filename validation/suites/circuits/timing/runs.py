"""Ready-Set-Go trials for a model under test, and its answers to them."""

import math
from typing import Any

import numpy as np
import pandas as pd

from leakybayes.circuits import TimingCircuit
from leakybayes.errors import TrialsError
from leakybayes.files import to_table
from leakybayes.model import Model
from leakybayes.observers import BLS, SequenceModel
from leakybayes.tasks.timing import Gaussian, ReadySetGo
from leakybayes.validation.measures import Run
from leakybayes.validation.measures.timing import missed, response_unit
from leakybayes.validation.suites.bench import FAST_ENGINE, Bench, Need, experiment
from leakybayes.validation.suites.contract import SuiteOptions

#: A greater share of missed trials fails the model's checks.
MOST_MISSED = 0.01
#: Rate units keep their means and variances at this step (ms), at a third of the cost.
RATE: dict[str, Any] = {"level": "rate", "dt": 5.0}


def spiking_bench(options: SuiteOptions) -> Bench:
    """Return the spiking circuit at its longest step, which halves the cost of a trial."""
    return Bench(TimingCircuit(dt=2), options, "Spiking circuit")


def both_levels(options: SuiteOptions) -> list[Bench]:
    """Return the circuits for checks that take thousands of trials; if quick, only the first."""
    rate = Bench(TimingCircuit(**RATE), options, "Rate circuit")
    return [rate] if options.quick else [rate, spiking_bench(options)]


@experiment
def first_trials(bench: Bench) -> Run | None:
    """Try the model on three intervals, to see whether it takes them and what it reports."""
    try:
        trials = draw(bench, task_for(bench.model), 3, 1, "first trials")
        return bench.on(bench.model, faults_count=False).run(trials, 0, engine="fast")
    except TrialsError:
        return None


def does_timing(bench: Bench) -> bool:
    run = None if isinstance(bench.model, SequenceModel) else first_trials(bench)
    return run is not None and "response" in run and response_unit(run) == "ms"


def reporting(*outputs: str) -> Need:
    def met(bench: Bench) -> bool:
        run = first_trials(bench)
        return run is not None and all(name in run for name in outputs)

    return Need(met, f"The model does not report its {' and '.join(outputs)}.")


TIMING = [Need(does_timing, "The model does not reproduce intervals."), FAST_ENGINE]
HAS_IDEAL = Need(
    lambda bench: isinstance(bench.model.exact(), BLS), "It declares no ideal observer."
)


def task_for(model: Model) -> ReadySetGo:
    """Return the task that the model assumes, or else the paper's, scaled if it is out of range."""
    (shortest, longest), paper = model.stimulus_range(), ReadySetGo()
    if isinstance(own := model.usual_task(), ReadySetGo):
        return own
    if shortest <= paper.prior.support[0] and paper.prior.support[1] <= longest:
        return paper
    mean = math.sqrt(shortest * longest)
    sd = min(mean / 5, (mean - shortest) / 4)
    return ReadySetGo(prior=Gaussian(mean=mean, sd=sd, truncate=4))


def mean_interval(model: Model) -> float:
    return round(task_for(model).prior.moments()[0])


def draw(bench: Bench, task: ReadySetGo, n_trials: int, repeats: int, purpose: str) -> pd.DataFrame:
    """Draw trials for several subjects, with `number` counting each one's trials from 0."""
    trials = task.sample(n_trials * repeats, seed=bench.options.seeds(purpose, 1)[0])
    subject, number = np.divmod(np.arange(len(trials)), n_trials)
    stimulus = trials["stimulus"].clip(*bench.model.stimulus_range())
    return trials.assign(subject=subject, number=number, stimulus=stimulus)


def answer(bench: Bench, trials: pd.DataFrame, purpose: str) -> pd.DataFrame:
    """Return the trials with the model's answers. Missing many of them is a fault."""
    run = bench.run(trials, bench.options.seeds(f"{purpose} noise", 1)[0])
    if (share := missed(run)) > MOST_MISSED:
        bench.faults.append(f"It missed {share:.0%} of the trials of one run.")
    return to_table(run.dataset).drop(columns="trial")
