"""Ready-Set-Go: the ideal observer, and the transient after the switch."""

import pandas as pd

from leakybayes.observers.metamers.design import policy_gap
from leakybayes.validation.report import Check, Section, at_least, near
from leakybayes.validation.suites import SuiteOptions
from leakybayes.validation.suites.sohn2021 import noise, transient
from leakybayes.validation.suites.sohn2021.participants import (
    NO_HUMANS,
    TAU_COST,
    TAU_PRIOR,
    Participants,
    participants,
    plus_minus,
    t_value,
)
from leakybayes.validation.switch import by_switch, score_trials

TASK = "Intervals"

DIP = Check(
    "Intervals: change in log p(optimal) over the first ten trials",
    near(-0.24, 0.02),
    "People dip by as much as the authors' stored likelihoods say.",
    unit="nats",
    over="sessions",
)
STRAYS = Check(
    "Intervals: deviation from the optimal policy, trials 1–100",
    at_least(2),
    "Participants leave a policy that is still optimal, as if the prior were relearned first.",
    unit="SEM",
)


def part(options: SuiteOptions) -> list[Section]:
    people = participants(options, "rsg")
    scores, fixed = score_trials(people.experiment), transient.fixed_scores(people, options.seed)
    blocks = [
        _remarks(people, scores),
        transient.policy_figure(people, TASK, scores, fixed),
        transient.steps_table(TASK, scores),
        transient.controls_figure(people, TASK, scores),
    ]
    checks = [*switch_checks(people, scores), transient.null_check(TASK, fixed)]
    return [
        noise.section(people, TASK),
        people.section("Intervals: the switch", blocks=blocks, checks=checks),
    ]


def switch_checks(people: Participants, scores: pd.DataFrame) -> list[Check]:
    """Check the transient and, for people, its agreement with the authors' values."""
    same = transient.density_check(TASK)
    return [
        same.score(transient.density_gaps(people, scores).max())
        if people.authors
        else same.skip(NO_HUMANS),
        DIP.score(by_switch(scores, "log_p_optimal", 0, 10))
        if people.authors
        else DIP.skip(NO_HUMANS),
        STRAYS.score(t_value(by_switch(scores, "deviation", 0, 100))),
        transient.rivals_check(TASK, scores),
    ]


def _remarks(people: Participants, scores: pd.DataFrame) -> str:
    null = by_switch(scores, "log_p_null", 0, 100)
    there, back = (
        plus_minus(null.xs(way, level="direction")) for way in ("to metamer", "to original")
    )
    text = (
        "Noise grows with the interval, so even an observer who changes nothing steps in "
        f"log p(optimal): by {there} on the way to the metamer and by {back} on the way back. "
        "That is the null. "
    )
    if people.authors is None:
        return text + (
            "These participants are simulated: they relearn the prior with a time constant of "
            f"{TAU_PRIOR:g} trials and the cost with one of {TAU_COST:g}."
        )
    experiment = people.experiment
    gaps = [
        policy_gap(experiment.observers[subject], schedule.original, schedule.metamer)[0]
        for subject, schedule in people.authors.schedules.items()
    ]
    return text + (
        "Not reproduced: the authors' pairs are not exact metamers. Over the central 99% of both "
        f"conditions' measurements, their policies differ by up to {min(gaps):.0f}–{max(gaps):.0f} "
        "ms, depending on the person. Deviations here are from the policy of the pair in force."
    )
