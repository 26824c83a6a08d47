"""The circuit beside people: learning rates chosen on half of them, and tested on the others."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from leakybayes.circuits import TimingCircuit
from leakybayes.tasks.datasets import read_sohn2021
from leakybayes.validation.report import Section, Table, at_most
from leakybayes.validation.suites.bench import (
    FAST_ENGINE,
    Bench,
    Blocks,
    Need,
    Topic,
    experiment,
    probe,
)
from leakybayes.validation.suites.circuits.timing.runs import RATE, answer
from leakybayes.validation.suites.circuits.timing.switch import switch_figure
from leakybayes.validation.suites.contract import SuiteOptions
from leakybayes.validation.switch import Experiment, score_trials, time_course

#: The pairs of prior_rate and cost_rate that are tried; if quick, the first three.
RATES = [(0.003, 0.0015), (0.003, 0.005), (0.003, 0.015), (0.01, 0.005)]


@experiment
def _people(bench: Bench, odd: bool) -> tuple[Any, Experiment, pd.DataFrame]:
    """Return the data, and the experiment and scores of half of its people."""
    data = read_sohn2021(bench.options.data or "")
    half = Experiment(data.trials[data.trials["subject"] % 2 == odd], data.schedules)
    return data, half, score_trials(half)


@experiment
def _scores(bench: Bench, odd: bool = False) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Score one circuit for each person, on that person's trials; and the people themselves."""
    (data, people, scores), answers = _people(replace(bench, model=None), odd), []
    for subject, observer in people.observers.items():
        trials = pd.concat(epoch.trials for epoch in people.epochs if epoch.subject == subject)
        twin = bench.model.replace(
            **{name: getattr(observer, name) for name in observer.noise_names}
        )
        answers.append(
            answer(bench.on(twin.carrying_over(), faults_count=False), trials, f"person {subject}")
        )
    circuits = Experiment(pd.concat(answers, ignore_index=True), data.schedules)
    return score_trials(circuits), scores


@probe("Distance to the held-out people's deviation", at_most(2), unit="standard errors")
def match(bench: Bench) -> float:
    """In RMS over six bins of trials, the circuit is within the people's sampling error."""
    return distance(*_scores(bench))


def _built_in(options: SuiteOptions) -> Section:
    """Choose the circuit's rates on the odd-numbered people, and test them on the others."""
    grid = pd.DataFrame(RATES[:3] if options.quick else RATES, columns=["prior_rate", "cost_rate"])
    bench = Bench(TimingCircuit(**RATE), options)
    rivals = [bench.on(bench.model.replace(prior_rate=p, cost_rate=c)) for p, c in grid.values]
    grid["distance"] = [distance(*_scores(rival, odd=True)) for rival in rivals]
    best = rivals[grid["distance"].argmin()]
    caption = (
        "Distance, in standard errors, to the odd-numbered people. The least is at "
        f"prior_rate = {best.model.prior_rate:g} and cost_rate = {best.model.cost_rate:g}."
    )
    blocks = [*_illustrate(best), Table(grid, caption, name="timing-rates")]
    return Section(
        TOPIC.title,
        blocks,
        [best.score(match)],
        data=[_people(replace(best, model=None), True)[0].path],
    )


def _illustrate(bench: Bench) -> Blocks:
    circuit, people = _scores(bench)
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
    return [
        "Each person's trials are given to a circuit with the noise fitted to their first session, "
        "which keeps what it learns from one session to the next. The comparison is with the "
        "even-numbered people, who play no part in choosing the learning rates.",
        switch_figure("timing-people", {"Circuit": circuit, "Held-out people": people}),
        Table(courses, caption, name="timing-people"),
    ]


def distance(scores: pd.DataFrame, people: pd.DataFrame) -> float:
    """Return the RMS gap between two courses of deviation, in standard errors of the people's."""
    ours, theirs = time_course(scores, "deviation"), time_course(people, "deviation")
    return float(np.sqrt(np.mean(((ours["mean"] - theirs["mean"]) / theirs["sem"]) ** 2)))


_DATA = Need(lambda bench: bench.options.data, "No human data was given.", of_options=True)
TOPIC = Topic(
    "Timing: the circuit beside people",
    TimingCircuit,
    [match],
    _illustrate,
    [_DATA, FAST_ENGINE],
    _built_in,
)
