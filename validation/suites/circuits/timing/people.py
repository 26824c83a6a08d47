"""The circuit beside people: learning rates chosen on half of them, and tested on the others."""

import functools
import itertools

import numpy as np
import pandas as pd

from leakybayes.circuits import TimingCircuit
from leakybayes.tasks.datasets import read_sohn2021
from leakybayes.validation.report import Check, Section, Table, at_most
from leakybayes.validation.suites.circuits.timing.candidates import Candidate
from leakybayes.validation.suites.circuits.timing.switch import switch_figure
from leakybayes.validation.suites.contract import SuiteOptions
from leakybayes.validation.switch import Experiment, score_trials, time_course

TITLE = "Timing: the circuit beside people"
PRIOR_RATES, COST_RATES = (0.003, 0.01, 0.03), (0.0003, 0.0015, 0.006)

MATCH = Check(
    "Distance to the held-out people's deviation",
    at_most(2),
    "In RMS over six bins of trials, the circuit is within the people's sampling error.",
    unit="standard errors",
)


def section(model: TimingCircuit, options: SuiteOptions) -> Section:
    """Choose the built-in circuit's rates, or keep those of a user's, and test them."""
    if options.data is None:
        return Section(TITLE, checks=[MATCH.skip("No human data was given.")])
    data = read_sohn2021(options.data)
    odd = data.trials["subject"] % 2 == 1
    choosing, held_out = (Experiment(data.trials[half], data.schedules) for half in (odd, ~odd))
    mimic = functools.partial(_mimic, data.schedules, options)

    blocks: list = [
        "Each person's trials are given to a circuit with the noise fitted to their first session, "
        "which keeps what it learns from one session to the next. The comparison is with the "
        "even-numbered people, who play no part in choosing the learning rates."
    ]
    if options.model is None:
        pairs = zip if options.quick else itertools.product
        grid = pd.DataFrame(pairs(PRIOR_RATES, COST_RATES), columns=["prior_rate", "cost_rate"])
        rivals = [model.replace(prior_rate=prior, cost_rate=cost) for prior, cost in grid.values]
        wanted = score_trials(choosing)
        grid["distance"] = [distance(mimic(choosing, rival), wanted) for rival in rivals]
        model = rivals[grid["distance"].argmin()]
        caption = (
            "Distance, in standard errors, to the odd-numbered people. The least is at "
            f"prior_rate = {model.prior_rate:g} and cost_rate = {model.cost_rate:g}."
        )
        blocks.append(Table(grid, caption, name="timing-rates"))

    people, circuit = score_trials(held_out), mimic(held_out, model)
    theirs, ours = (time_course(scores, "deviation") for scores in (people, circuit))
    courses = theirs[["start", "stop"]].assign(
        people=theirs["mean"],
        people_sem=theirs["sem"],
        circuit=ours["mean"],
        circuit_sem=ours["sem"],
    )
    caption = (
        "Deviation (ms) of the held-out people and their circuits, by trials after the switch. "
        f"No deviation at all would be {distance(people.assign(deviation=0.0), people):.1f} "
        "standard errors away."
    )
    blocks += [
        switch_figure("timing-people", {"Circuit": circuit, "Held-out people": people}),
        Table(courses, caption, name="timing-people"),
    ]
    return Section(TITLE, blocks, [MATCH.score(distance(circuit, people))], data=[data.path])


def distance(scores: pd.DataFrame, people: pd.DataFrame) -> float:
    """Return the RMS gap between two courses of deviation, in standard errors of the people's."""
    ours, theirs = time_course(scores, "deviation"), time_course(people, "deviation")
    return float(np.sqrt(np.mean(((ours["mean"] - theirs["mean"]) / theirs["sem"]) ** 2)))


def _mimic(
    schedules: dict, options: SuiteOptions, people: Experiment, model: TimingCircuit
) -> pd.DataFrame:
    """Return the scores of one circuit for each person, on that person's trials."""
    answers = []
    for subject, observer in people.observers.items():
        trials = pd.concat(epoch.trials for epoch in people.epochs if epoch.subject == subject)
        noise = {name: getattr(observer, name) for name in ("wm", "wp")}
        twin = Candidate("Circuit", model.replace(**noise, carry_over=True), options)
        answers.append(twin.run(trials, f"person {subject}"))
    return score_trials(Experiment(pd.concat(answers, ignore_index=True), schedules))
