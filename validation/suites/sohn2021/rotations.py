"""Visuomotor rotation: the ideal observer, and no transient after the switch."""

import numpy as np
import pandas as pd

from leakybayes.observers.metamers.design import policy_gap
from leakybayes.observers.timing import RotationObserver
from leakybayes.validation.report import Check, Section, at_least
from leakybayes.validation.suites import SuiteOptions
from leakybayes.validation.suites.sohn2021 import noise, transient
from leakybayes.validation.suites.sohn2021.participants import (
    NO_HUMANS,
    Participants,
    participants,
    t_value,
)
from leakybayes.validation.switch import Experiment, by_switch, score_trials

TASK = "Rotations"
#: A stored σₚ below this (degrees) belongs to a fit whose maximum lies at σₚ = 0.
COLLAPSED = 0.2

NO_DIP = Check(
    "Rotations: change in log p(optimal) over the first ten trials",
    at_least(-3),
    "There is no dip, so learning the policy alone cannot be ruled out.",
    unit="SEM",
)
SAME_DENSITY = transient.density_check(f"Rotations, where the stored σₚ exceeds {COLLAPSED}°")


def part(options: SuiteOptions) -> list[Section]:
    people = participants(options, "vmr")
    scores, fixed = score_trials(people.experiment), transient.fixed_scores(people, options.seed)
    same, remarks = against_authors(people)
    blocks = [
        remarks,
        transient.policy_figure(people, TASK, scores, fixed),
        transient.steps_table(TASK, scores),
        transient.controls_figure(people, TASK, scores),
    ]
    checks = [
        same,
        dip_check(scores),
        transient.rivals_check(TASK, scores),
        transient.null_check(TASK, fixed),
    ]
    return [
        noise.section(people, TASK),
        people.section("Rotations: the switch", blocks=blocks, checks=checks),
    ]


def dip_check(scores: pd.DataFrame) -> Check:
    """Check that optimality does not fall after the switch."""
    return NO_DIP.score(t_value(by_switch(scores, "log_p_optimal", 0, 10)))


def against_authors(people: Participants) -> tuple[Check, str]:
    """Compare likelihoods with the authors', at their parameters, and say what differs."""
    authors, experiment = people.authors, people.experiment
    if authors is None:
        return SAME_DENSITY.skip(NO_HUMANS), "These participants are simulated, and never relearn."
    stored = authors.author_fits.query("session == 1").set_index("subject")
    observers = {
        subject: RotationObserver(**row[["sigma_m", "sigma_p", "offset"]])
        for subject, row in stored.iterrows()
    }
    scores = score_trials(
        Experiment(pd.concat(e.trials for e in experiment.epochs), authors.schedules, observers)
    )
    gaps, collapsed = transient.density_gaps(people, scores), stored["sigma_p"] < COLLAPSED
    misses = [
        policy_gap(observers[switch.after.subject], switch.before.task, switch.after.task)[0]
        for switch in experiment.switches
    ]
    return SAME_DENSITY.score(gaps[~collapsed].max()), (
        f"Not reproduced: for {collapsed.sum()} of {len(stored)} people the likelihood of session "
        "1 is greatest with no production noise. The authors' fits stop short of that, and at "
        f"their parameters their log p(optimal) lies up to {gaps[collapsed].max():.2f} nats from "
        "the exact value. Also, at each person's session-1 noise, the cost shifts that were used "
        f"leave the two optimal policies a median {np.median(misses):.1f}° apart."
    )
