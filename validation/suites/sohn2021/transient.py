"""The trials around the switch, in either task."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from leakybayes.seeds import derive_seed
from leakybayes.validation import plots
from leakybayes.validation.report import Check, Figure, Table, at_least, at_most, between
from leakybayes.validation.suites.sohn2021.participants import (
    Participants,
    fixed_responses,
    plus_minus,
    t_value,
)
from leakybayes.validation.suites.sohn2021.theory import POLICY_STYLES
from leakybayes.validation.switch import Experiment, by_switch, score_trials
from leakybayes.validation.switch.plots import draw_time_course

AFTER = "Trials from the switch"
#: The authors' densities are compared where they exceed this; below it theirs are too coarse.
LEAST_DENSITY = 1e-5
ALL_LATER = (0, 10**9)


def fixed_scores(people: Participants, seed: int) -> pd.DataFrame:
    """Score ideal observers who meet the same stimuli and never relearn."""
    experiment = people.experiment
    trials = fixed_responses(experiment, derive_seed(seed, "fixed"))
    return score_trials(Experiment(trials, experiment.schedules, experiment.observers))


def null_check(task: str, fixed: pd.DataFrame) -> Check:
    """Check that the analysis finds nothing in observers who do not change."""
    return Check(
        f"{task}: fixed observers' step in log p(optimal) beyond the null, trials 1–100",
        between(-4, 4),
        "The null accounts for the step that a new range of stimuli brings by itself.",
        unit="SEM",
    ).score(t_value(by_switch(fixed, "log_p_excess", 0, 100)))


def rivals_check(task: str, scores: pd.DataFrame) -> Check:
    """Check that learning only the prior, or only the cost, explains the responses less well."""
    means = pd.DataFrame(
        {name: by_switch(scores, f"log_p_{name}", *ALL_LATER, baseline=0) for name in POLICY_STYLES}
    )
    better = means[["prior_sensitive", "cost_sensitive"]].mean().idxmax()
    return Check(
        f"{task}: log p(optimal) above the better one-sided policy, after the switch",
        at_least(0),
        "Participants learn both prior and cost, or neither.",
        unit="nats",
        over="sessions",
    ).score(means["optimal"] - means[better])


def density_gaps(people: Participants, scores: pd.DataFrame) -> pd.Series:
    """Return each subject's greatest gap between our log p(optimal) and the authors'."""
    assert people.authors is not None
    theirs = people.authors.trials["author_p_optimal"].loc[scores.index]
    gaps = (scores["log_p_optimal"] - np.log(theirs.where(theirs > LEAST_DENSITY))).abs()
    return gaps.groupby(scores["subject"]).max()


def density_check(name: str) -> Check:
    """Return the claim that `density_gaps` scores."""
    return Check(
        f"{name}: greatest gap to the authors' log p(optimal)",
        at_most(0.03),
        "Every trial's likelihood is the authors' own, wherever theirs exceeds 1e-5.",
        unit="nats",
    )


def policy_figure(
    people: Participants, task: str, scores: pd.DataFrame, fixed: pd.DataFrame
) -> Figure:
    """Draw optimality, its null, the rival policies and the signed deviation."""
    figure, ((optimal, directions), (rivals, deviation)) = plots.new_figure(2, 2, sharex=True)
    for ax, column in ((optimal, "log_p_optimal"), (deviation, "deviation")):
        draw_time_course(ax, scores, column, label="Participants")
        draw_time_course(ax, fixed, column, label="Fixed observers", color=plots.GREY)
    for (direction, own), colour in zip(
        scores.groupby("direction"), plots.COLOURS[3:], strict=False
    ):
        draw_time_course(
            directions, own, "log_p_optimal", color=colour, label=str(direction).capitalize()
        )
        draw_time_course(directions, own, "log_p_null", color=colour, ls="--")
    for name, style in POLICY_STYLES.items():
        draw_time_course(rivals, scores, f"log_p_{name}", baseline=0, span=(-150, 400), **style)
    plots.label(optimal, "", "Change in log p(optimal)")
    plots.label(directions, "", "Change in log p(optimal)")
    plots.label(rivals, AFTER, "log p")
    rivals.legend(frameon=False, fontsize="x-small", loc="center left")
    plots.label(deviation, AFTER, f"Deviation ({'ms' if task == 'Intervals' else 'degrees'})")
    plots.letter_panels(figure)
    return Figure(
        f"{task.lower()}-switch",
        figure,
        f"The switch, in {people.label}: running means of 25 trials ± SEM over sessions, from the "
        "last 100 trials before it. a: Beside simulated observers who never relearn. b: Each "
        "direction, with its null dashed. c: The four policies. d: Response minus the ideal mean "
        "response, signed so that a lead of the prior over the cost is positive.",
    )


def steps_table(task: str, scores: pd.DataFrame) -> Table:
    """Tabulate the changes from baseline in a few windows."""
    columns = {
        "log p(optimal)": (scores, "log_p_optimal"),
        "Beyond the null": (scores, "log_p_excess"),
        "Familiar stimuli only": (scores[scores["familiar"]], "log_p_optimal"),
        "Deviation": (scores, "deviation"),
        "Reward": (scores, "reward"),
    }
    windows: Iterable[tuple[int, int]] = ((0, 10), (0, 25), (25, 50), (50, 100), (100, 300))
    table = pd.DataFrame(
        {"Trials": f"{start + 1}–{stop}"}
        | {name: plus_minus(by_switch(*source, start, stop)) for name, source in columns.items()}
        for start, stop in windows
    )
    caption = "Change from the last 100 trials before the switch: mean ± SEM over sessions."
    return Table(table, caption, name=f"{task.lower()}-steps")


def controls_figure(people: Participants, task: str, scores: pd.DataFrame) -> Figure:
    """Draw the controls of Figures S3, S7, S10 and S17."""
    figure, axes = plots.new_figure(2, 3)
    familiar, raw, scatter, reward, before, after = axes.flat
    draw_time_course(familiar, scores[scores["familiar"]], "log_p_optimal")
    draw_time_course(raw, scores, "log_p_optimal", window=1, span=(-50, 100), lw=0.8)
    draw_time_course(scatter, scores, "scatter", baseline=0)
    draw_time_course(reward, scores, "reward", baseline=0)
    plots.reference_line(scatter, 1)
    plots.label(familiar, AFTER, "Change in log p(optimal)", "Familiar stimuli")
    plots.label(raw, AFTER, "Change in log p(optimal)", "No smoothing")
    plots.label(scatter, AFTER, "Squared residual / ideal variance")
    plots.label(reward, AFTER, "Reward")
    for ax, window, names in ((before, (-100, 0), 1), (after, (0, 25), 3)):
        earned = by_switch(scores, "reward", *window, baseline=0)
        for name, style in list(POLICY_STYLES.items())[:names]:
            expected = by_switch(scores, f"expected_reward_{name}", *window, baseline=0)
            ax.plot(expected, earned, "o", ms=3, color=style["color"])
        plots.identity_line(ax)
        title = "Last 100 before" if ax is before else "First 25 after"
        plots.label(ax, "Expected reward", "Reward earned", title)
    plots.letter_panels(figure)
    return Figure(
        f"{task.lower()}-controls",
        figure,
        f"Controls, in {people.label}. a: Only stimuli within the range met before the switch. "
        "b: Single trials. c: Exploration, like bias, raises the scatter (paper: Figure S3). d: "
        "Reward (paper: Figure S17). e, f: Each session's reward against that of the optimal "
        "(black), prior-sensitive (blue) and cost-sensitive (red) policies (paper: Figures S7 and "
        "S10).",
    )
