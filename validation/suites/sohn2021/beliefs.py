"""The subjective prior and cost, window by window, and the comparison of accounts."""

import pandas as pd

from leakybayes.validation import plots
from leakybayes.validation.report import Check, Figure, Section, Table, at_least
from leakybayes.validation.suites import SuiteOptions
from leakybayes.validation.suites.sohn2021.participants import (
    Participants,
    participants,
    plus_minus,
)
from leakybayes.validation.switch import compare_policies, score_trials, subjective_fits
from leakybayes.validation.switch.beliefs import Beliefs

AXES = {
    "mean": "Prior mean (ms)",
    "shift": "Cost shift (ms)",
    "sd": "Prior SD (ms)",
    "wm": "wₘ",
    "wp": "wₚ",
}
ACCOUNTS = {
    "optimal": "Optimal (implicit)",
    "prior_sensitive": "Prior-sensitive",
    "cost_sensitive": "Cost-sensitive",
    "linear": "Linear extrapolation",
    "subjective": "Subjective prior and cost",
}

BOTH_LEARNED = Check(
    "Intervals: BIC of the better one-sided policy, above the subjective fit's",
    at_least(0),
    "Learning only the prior, or only the cost, explains less than relearning both.",
    over="sessions",
)


def part(options: SuiteOptions) -> list[Section]:
    people = participants(options, "rsg")
    fits = subjective_fits(people.experiment, windows=2 if options.quick else 4)
    bic = compare_policies(score_trials(people.experiment), fits)
    best = bic.idxmin(axis=1)
    table = pd.DataFrame(
        {
            "Account": label,
            "BIC above the optimal policy's": plus_minus(bic[name] - bic["optimal"], 0),
            "Sessions won": int((best == name).sum()),
        }
        for name, label in ACCOUNTS.items()
    )
    remarks = (
        "In 100 trials the prior's mean and the cost's shift trade off: the median 95% interval is "
        f"{(fits['mean_high'] - fits['mean_low']).median():.0f} ms wide for the mean and "
        f"{(fits['shift_high'] - fits['shift_low']).median():.0f} ms for the shift. Of {len(fits)} "
        f"fits, {(fits['at_bound'] != '').sum()} end at a bound and {(~fits['converged']).sum()} "
        "did not converge. Only the subjective account refits the noise and absorbs an offset, so "
        "it can also win through any drift since session 1."
    )
    if people.authors:
        remarks += " Not reproduced: the authors' fits to windows, which the data hardly constrain."
    blocks = [remarks, _figure(people, fits), Table(table, "Mean ± SEM over sessions.", name="bic")]
    return [
        people.section(
            "Intervals: subjective prior and cost", blocks=blocks, checks=[bic_check(bic)]
        )
    ]


def bic_check(bic: pd.DataFrame) -> Check:
    """Check the subjective account against those that learn only one thing."""
    better = bic[["prior_sensitive", "cost_sensitive"]].mean().idxmin()
    return BOTH_LEARNED.score(bic[better] - bic["subjective"])


def _figure(people: Participants, fits: pd.DataFrame) -> Figure:
    figure, axes = plots.new_figure(2, 3, sharex=True)
    legend = axes.flat[-1]
    for (direction, own), colour in zip(fits.groupby("direction"), plots.COLOURS[3:], strict=False):
        windows = own.groupby((own["start"] + own["stop"]) / 2)
        for ax, name in zip(axes.flat, AXES, strict=False):
            ax.errorbar(
                list(windows.groups),
                windows[name].mean(),
                windows[name].sem(),
                color=colour,
                marker="o",
            )
        legend.plot([], [], color=colour, marker="o", label=str(direction).capitalize())
        switches = [s for s in people.experiment.switches if s.labels["direction"] == direction]
        true = (
            pd.DataFrame(Beliefs.of(s.after.task) for s in switches).map(lambda one: one[0]).mean()
        )
        for ax, name in zip(axes[0], AXES, strict=False):
            ax.plot([0, fits["stop"].max()], [true[name]] * 2, color=colour, ls="--", lw=1)
    for ax, label in zip(axes.flat, AXES.values(), strict=False):
        plots.label(ax, "Trials from the switch", label)
    plots.letter_panels(figure)
    legend.set_title("", loc="left")
    legend.legend(frameon=False, loc="center")
    legend.set_axis_off()
    return Figure(
        "subjective",
        figure,
        f"Fits to windows of 100 trials in {people.label}: mean ± SEM over sessions, with the true "
        "value after the switch dashed (paper: Figures 4 and S6).",
    )
