"""The five-session metamer experiment, through the analyses that are used on people."""

import functools
from collections.abc import Sequence

import numpy as np
import pandas as pd

from leakybayes.circuits import PolicyCircuit, TimingCircuit
from leakybayes.claims import Claim
from leakybayes.errors import ParameterError
from leakybayes.model import Model
from leakybayes.observers import BLS, design_metamer
from leakybayes.observers.metamers import Metamer
from leakybayes.tasks.timing import ReadySetGo, Reproduction
from leakybayes.validation import plots
from leakybayes.validation.fitting import fit
from leakybayes.validation.report import Figure, Table, at_most, between, near
from leakybayes.validation.suites.bench import (
    Bench,
    Blocks,
    Need,
    Topic,
    claiming,
    experiment,
    probe,
)
from leakybayes.validation.suites.circuits.timing.runs import (
    HAS_IDEAL,
    RATE,
    TIMING,
    answer,
    draw,
    mean_interval,
    task_for,
)
from leakybayes.validation.suites.contract import SuiteOptions
from leakybayes.validation.switch import Experiment, by_switch, score_trials, time_course
from leakybayes.validation.switch.plots import draw_time_course

SUBJECTS, PRACTICE_TRIALS = 5, 15_000
#: Trials from the switch.
SOON, LATER = (0, 200), (400, 590)

_design = functools.lru_cache(4)(design_metamer)


@experiment
def metamer_for(bench: Bench) -> Metamer:
    """Design a metamer as the paper did for each person."""
    observer = bench.model.exact(task_for(bench.model)) if HAS_IDEAL.met(bench) else _fitted(bench)
    return _design(
        observer, (-150 if observer.wm < 0.2 else -200) * mean_interval(bench.model) / 750
    )


def _has_metamer(bench: Bench) -> bool:
    try:
        mean, sd = metamer_for(bench).metamer.prior.moments()
    except ParameterError:
        return False
    return mean + 3 * sd <= bench.model.stimulus_range()[1]


HAS_METAMER = Need(_has_metamer, "No metamer can be designed within the model's range.")


def take_part(
    bench: Bench, design: Metamer, subjects: int, practice: Sequence[Reproduction] = ()
) -> pd.DataFrame:
    """Return the pipeline's scores of the five sessions, after long practice at any tasks given.

    `policy_deviation` is the deviation without the trial's noise, if the model reports estimates.
    """
    schedule = design.schedule(subjects=subjects)
    trials = schedule.sample(seed=bench.options.seeds("switch", 1)[0])
    earlier = [
        task.sample(PRACTICE_TRIALS, seed=seed).assign(subject=subject, session=0)
        for subject in trials["subject"].unique()
        for task, seed in zip(
            practice, bench.options.seeds(f"practice {subject}", len(practice)), strict=True
        )
    ]
    trials = pd.concat([*earlier, trials], ignore_index=True)
    trials["stimulus"] = trials["stimulus"].clip(*bench.model.stimulus_range())
    answers = answer(bench.on(bench.model.carrying_over()), trials, "switch").query("session > 0")
    scores = score_trials(Experiment(answers, schedule))
    scores["policy_deviation"] = scores["deviation"]
    if {"measurement", "estimate"} <= set(answers):
        errors = answers["estimate"] - design.observer.policy(answers["measurement"].to_numpy())
        signs = np.where(scores["direction"] == "to metamer", 1, -1)
        scores["policy_deviation"] = errors[scores.index] * signs
    return scores


@experiment
def _scores(bench: Bench) -> pd.DataFrame:
    # The share that is left of a deviation varies much more than a policy that stays.
    subjects = 2 * SUBJECTS if _LEARNS.met(bench) else SUBJECTS
    return take_part(bench, metamer_for(bench), 2 if bench.spiking else subjects)


def _deviation(bench: Bench, window: tuple[int, int]) -> pd.Series:
    return by_switch(_scores(bench), "policy_deviation", *window, baseline=0)


_SOON = "deviation in the 200 trials after a switch"
_LEARNS = claiming(Claim.LEARNS_COST)


@probe(_SOON, between(20, 200), _LEARNS, unit="ms", over="switches")
def deviates(bench: Bench) -> pd.Series:
    """Prior and cost are learned at different speeds, so the policy strays though it was right."""
    soon = _deviation(bench, SOON)
    return soon * np.sign(soon.mean())


@probe("share of that deviation left after 400 trials", at_most(0.5), _LEARNS, over="switches")
def returns(bench: Bench) -> pd.Series:
    """It comes back to the ideal policy once both are learned."""
    soon, later = _deviation(bench, SOON).mean(), _deviation(bench, LATER)
    return later / soon * np.sign(later.mean() * soon)


@probe(
    f"{_SOON}, if converged", near(0, 10), claiming(Claim.KEEPS_POLICY), unit="ms", over="switches"
)
def stays(bench: Bench) -> pd.Series:
    """A converged single policy has no cause to move."""
    return by_switch(_scores(bench), "policy_deviation", *SOON)


def _illustrate(*benches: Bench) -> Blocks:
    scores = {bench.name or "Model": _scores(bench) for bench in benches}
    text = (
        "In each session after the first, prior and cost change together, unannounced, to a pair "
        "with the same ideal policy. The responses go through the analyses used on people: an "
        "observer is fitted to each simulated subject's first session, and scores the rest. "
        "Deviation is response less that observer's, negated on the way back to the original pair. "
        "The checks take estimate less ideal estimate, which is the same without the trial's noise."
    )
    courses = pd.concat(
        {name: time_course(own, "deviation") for name, own in scores.items()}, names=["model"]
    )
    table = Table(
        courses.reset_index("model"),
        "Deviation (ms) from the 100 trials before the switch, by trials after it.",
        name="timing-switch",
    )
    return [text, switch_figure("timing-switch", scores), table]


def switch_figure(name: str, scores: dict[str, pd.DataFrame]) -> Figure:
    """Draw the deviation and the fit of the optimal policy around the switch, for each group."""
    figure, panels = plots.new_figure(1, 2)
    columns = {"deviation": "Deviation (ms)", "log_p_excess": "Change in log p(optimal)"}
    for axes, (column, label) in zip(panels, columns.items(), strict=True):
        for (group, own), colour in zip(scores.items(), plots.COLOURS, strict=False):
            draw_time_course(
                axes, own, column, window=50, span=(-100, 550), color=colour, label=group
            )
        plots.reference_line(axes, 0)
        plots.label(axes, "Trials from the switch", label, above=True)
    plots.letter_panels(figure)
    caption = (
        "Running means of 50 trials, with the standard error over switches. (a) Deviation from the "
        "ideal response. (b) Log density of the response under the optimal policy, less that of an "
        "observer who never changes."
    )
    return Figure(name, figure, caption)


def _fitted(bench: Bench) -> BLS:
    task = task_for(bench.model)
    answers = answer(bench, draw(bench, task, 760, 1, "session 1"), "session 1")
    fitted = fit(BLS(prior=task.prior), answers, intervals="none", progress=False)
    return BLS(prior=task.prior, wm=fitted["wm"].item(), wp=fitted["wp"].item())


def _built_in(options: SuiteOptions) -> list[Bench]:
    return [
        Bench(TimingCircuit(**RATE), options, "Two-process circuit"),
        Bench(PolicyCircuit(**RATE, prior=ReadySetGo().prior), options, "Single-policy circuit"),
    ]


TOPIC = Topic(
    "Timing: the metamer experiment",
    Model,
    [deviates, returns, stays],
    _illustrate,
    [*TIMING, HAS_METAMER],
    _built_in,
)
