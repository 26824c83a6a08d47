"""How fast prior and cost are relearned, and what each speed is worth."""

import numpy as np
import pandas as pd
from scipy.stats import wilcoxon

from leakybayes.observers.metamers import design_metamer
from leakybayes.observers.timing import BLS
from leakybayes.validation import plots
from leakybayes.validation.report import Check, Figure, Section, Table, at_least, between
from leakybayes.validation.suites import SuiteOptions
from leakybayes.validation.suites.sohn2021.participants import (
    NO_HUMANS,
    TAU_COST,
    TAU_PRIOR,
    Participants,
    participants,
)
from leakybayes.validation.switch import relearning_reward, time_constants
from leakybayes.validation.switch.relearning import TAU_RANGE

TAUS = ["tau_mean", "tau_shift"]
#: The paper's observer for Figure 5f.
TYPICAL = BLS(wm=0.14, wp=0.08)

RECOVERED = Check(
    "Time constants: median fitted over true, for the worse of prior and cost",
    between(0.5, 2),
    "The fit recovers how fast simulated participants relearn.",
)
SAME_TAUS = Check(
    "Time constants: share of sessions with both within 10% of the authors'",
    at_least(0.5),
    "Most sessions give the authors' own time constants, clipped to 1–2,000 trials.",
)


def part(options: SuiteOptions) -> list[Section]:
    people = participants(options, "rsg")
    taus = time_constants(people.experiment)
    lead = np.log(taus["tau_shift"] / taus["tau_mean"])
    by_way = lead.groupby([taus["subject"], taus["direction"]]).mean().unstack().dropna()
    remarks = (
        f"The median time constant is {taus['tau_mean'].median():.0f} trials for the prior's mean "
        f"and {taus['tau_shift'].median():.0f} for the cost's shift. The prior is the faster in "
        f"{(lead > 0).sum()} of {len(taus)} sessions (signed ranks, p = "
        f"{wilcoxon(lead).pvalue:.2g}). Linear extrapolation would make that lead depend on the "
        "direction of the switch (paper: Figure S4; signed ranks over participants, p = "
        f"{wilcoxon(*by_way.T.values).pvalue:.2g})."
    )
    checks = tau_checks(people, taus)
    if people.authors:
        remarks += (
            f" Not reproduced: {round((1 - checks[1].value) * len(taus))} sessions differ from the "
            "authors' by over 10%. The likelihood can have several peaks, and the noise comes from "
            "our own fit to the trials before the switch."
        )
    columns = [
        "subject",
        "session",
        *(c for c in taus.columns if c.startswith(tuple(TAUS))),
        "converged",
    ]
    blocks = [
        remarks,
        _taus_figure(people, taus),
        _reward_figure(),
        Table(
            taus[columns], "Time constants in trials, with 95% intervals.", name="time-constants"
        ),
    ]
    return [people.section("Intervals: time constants", blocks=blocks, checks=checks)]


def tau_checks(people: Participants, taus: pd.DataFrame) -> list[Check]:
    """Check time constants against the simulated truth, or against the authors'."""
    if people.authors is None:
        ratios = taus[TAUS].median().to_numpy() / [TAU_PRIOR, TAU_COST]
        worse = ratios[np.abs(np.log(ratios)).argmax()]
        return [RECOVERED.score(worse), SAME_TAUS.skip(NO_HUMANS)]
    ours, theirs = (
        table.set_index(["subject", "session"])[TAUS]
        for table in (taus, people.authors.author_time_constants)
    )
    agree = ((ours / theirs.clip(*TAU_RANGE) - 1).abs() < 0.1).all(axis=1)
    return [
        RECOVERED.skip("People's true time constants are unknown."),
        SAME_TAUS.score(agree.mean()),
    ]


def _taus_figure(people: Participants, taus: pd.DataFrame) -> Figure:
    figure, (pairs, *by_session) = plots.new_figure(1, 3, height=3.0)
    for (direction, own), colour in zip(taus.groupby("direction"), plots.COLOURS[3:], strict=False):
        pairs.loglog(
            own["tau_mean"],
            own["tau_shift"],
            "o",
            ms=4,
            color=colour,
            label=str(direction).capitalize(),
        )
    plots.identity_line(pairs)
    plots.label(pairs, "τ of the prior (trials)", "τ of the cost (trials)", above=True)
    for ax, name, label in zip(by_session, TAUS, ("prior", "cost"), strict=True):
        table = taus.pivot(index="session", columns="subject", values=name)
        ax.semilogy(table.index, table, color=plots.GREY, lw=0.5)
        ax.semilogy(table.index, table.median(axis=1), marker="o")
        ax.set_xticks(table.index)
        plots.label(ax, "Session", f"τ of the {label} (trials)")
    plots.letter_panels(figure)
    return Figure(
        "time-constants",
        figure,
        f"a: Time constants of each session of {people.label} (paper: Figures 5 and S4). b, c: "
        "Over sessions, with the median in blue; learning to learn would shorten them (paper: "
        "Figure S8).",
    )


def _reward_figure() -> Figure:
    figure, (course, pairs) = plots.new_figure(1, 2, height=3.2)
    schedule, taus = design_metamer(TYPICAL, -150).schedule(), np.geomspace(1, 1000, 13).tolist()
    reward = relearning_reward(TYPICAL, schedule, taus, taus)
    for prior, cost in ((10, 10), (100, 100), (10, 100), (100, 10)):
        curve = reward.sel(tau_prior=prior, tau_cost=cost, method="nearest")
        course.plot(curve["trial"], curve, label=f"Prior {prior}, cost {cost}")
    plots.label(course, "Trials from the switch", "Expected reward")
    pairs.set(xscale="log", yscale="log")
    plots.heat_map(pairs, taus, taus, reward.mean("trial").T, "Mean expected reward")
    pairs.set(xlim=(1, 1000), ylim=(1, 1000))
    plots.label(pairs, "τ of the prior (trials)", "τ of the cost (trials)")
    plots.letter_panels(figure)
    return Figure(
        "relearning-reward",
        figure,
        "Expected reward of a model observer (wₘ = 0.14, wₚ = 0.08) after a switch to the metamer: "
        "over time, and averaged over 590 trials for each pair of time constants (paper: Figure "
        "5f). Reward is lost when prior and cost are relearned at different speeds.",
    )
