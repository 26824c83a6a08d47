"""The five-session metamer experiment, through the analyses that are used on people."""

import functools
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from leakybayes.circuits import PolicyCircuit, TimingCircuit
from leakybayes.errors import ParameterError
from leakybayes.observers import BLS, design_metamer
from leakybayes.observers.metamers import Metamer
from leakybayes.tasks.timing import Reproduction
from leakybayes.validation import plots
from leakybayes.validation.fitting import fit
from leakybayes.validation.report import Check, Figure, Section, Table, at_least, at_most, near
from leakybayes.validation.suites.circuits.timing.candidates import Candidate
from leakybayes.validation.switch import Experiment, by_switch, score_trials, time_course
from leakybayes.validation.switch.plots import draw_time_course

TITLE = "Timing: the metamer experiment"
SUBJECTS, PRACTICE_TRIALS = 4, 15_000
#: Trials from the switch.
SOON, LATER = (0, 200), (400, 590)

DEVIATES = Check(
    "deviation in the 200 trials after a switch",
    at_least(20),
    "Prior and cost are learned at different speeds, so the policy strays though it was right.",
    "ms",
    over="switches",
)
RETURNS = Check(
    "share of that deviation left after 400 trials",
    at_most(0.5),
    "It comes back to the ideal policy once both are learned.",
    over="switches",
)
STAYS = Check(
    DEVIATES.name, near(0, 10), "A converged single policy has no cause to move.", "ms", "switches"
)

_design = functools.lru_cache(4)(design_metamer)


def metamer_for(candidate: Candidate) -> Metamer | str:
    """Design a metamer as the paper did for each person, or say why there is none."""
    observer = candidate.ideal(candidate.task) or _fitted_observer(candidate)
    try:
        shift = (-150 if observer.wm < 0.2 else -200) * candidate.mean_interval / 750
        design = _design(observer, shift)
    except ParameterError as error:
        return f"No metamer could be designed: {error}."
    mean, sd = design.metamer.prior.moments()
    if mean + 3 * sd > candidate.interval_range[1]:
        return "The metamer's intervals are beyond the model's range."
    return design


def take_part(
    candidate: Candidate, design: Metamer, subjects: int, practice: Sequence[Reproduction] = ()
) -> pd.DataFrame:
    """Return the pipeline's scores of the five sessions, after long practice at any tasks given.

    If the model reports estimates, `policy_deviation` is the deviation without the trial's noise.
    """
    schedule = design.schedule(subjects=subjects)
    trials = schedule.sample(seed=candidate.options.seeds("switch", 1)[0])
    earlier = [
        task.sample(PRACTICE_TRIALS, seed=seed).assign(subject=subject, session=0)
        for subject in trials["subject"].unique()
        for task, seed in zip(
            practice, candidate.options.seeds(f"practice {subject}", len(practice)), strict=True
        )
    ]
    trials = pd.concat([*earlier, trials], ignore_index=True)
    trials["stimulus"] = trials["stimulus"].clip(*candidate.interval_range)
    answers = candidate.run(trials, "switch", carry_over=True).query("session > 0")
    scores = score_trials(Experiment(answers, schedule))
    if {"measurement", "estimate"} <= set(answers):
        errors = answers["estimate"] - design.observer.policy(answers["measurement"].to_numpy())
        signs = np.where(scores["direction"] == "to metamer", 1, -1)
        scores["policy_deviation"] = errors[scores.index] * signs
    return scores


def section(candidates: Sequence[Candidate]) -> Section:
    checks: list[Check] = []
    scores = {}
    for candidate in candidates:
        if isinstance(design := metamer_for(candidate), str):
            return Section(TITLE, checks=[candidate.skip(DEVIATES, design)])
        subjects = 2 if candidate.options.quick or candidate.spiking else SUBJECTS
        scores[candidate.name] = take_part(candidate, design, subjects)
        checks += _checks(candidate, scores[candidate.name])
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
    return Section(TITLE, [text, switch_figure("timing-switch", scores), table], checks)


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


def _checks(candidate: Candidate, scores: pd.DataFrame) -> Iterator[Check]:
    model = candidate.model
    if isinstance(model, PolicyCircuit) and model.prior:
        yield candidate.score(STAYS, by_switch(scores, "policy_deviation", *SOON))
    elif isinstance(model, TimingCircuit):
        soon, later = (by_switch(scores, "policy_deviation", *w, baseline=0) for w in (SOON, LATER))
        yield candidate.score(DEVIATES, soon * np.sign(soon.mean()))
        yield candidate.score(RETURNS, later / soon.mean() * np.sign(later.mean() * soon.mean()))
    else:
        yield candidate.skip(DEVIATES, "The model makes no claim about a switch.")


def _fitted_observer(candidate: Candidate) -> BLS:
    answers = candidate.run(candidate.draw(candidate.task, 760, 1, "session 1"), "session 1")
    observer = BLS(prior=candidate.task.prior)
    fitted = fit(observer, answers, intervals="none", progress=False)
    return observer.replace(wm=fitted["wm"].item(), wp=fitted["wp"].item())
