"""How well the ideal observer describes each participant, and how steady the noise stays."""

import math

import numpy as np
import pandas as pd

from leakybayes.observers.timing import MagnitudeObserver
from leakybayes.validation import plots
from leakybayes.validation.report import Check, Figure, Section, Table, at_least, at_most, between
from leakybayes.validation.suites.sohn2021.participants import NO_HUMANS, Participants
from leakybayes.validation.switch import bias_and_variability, epoch_fits
from leakybayes.validation.switch.experiment import Epoch

SYMBOLS = {"wm": "wₘ", "wp": "wₚ", "sigma_m": "σₘ (degrees)", "sigma_p": "σₚ (degrees)"}
KEYS = ["subject", "session", "condition"]

SAME_NOISE = Check(
    "Intervals, session 1: greatest gap to the authors' wₘ and wₚ",
    at_most(1e-4),
    "The raw trials give the authors' own fits.",
)
SAME_OFFSET = Check(
    "Intervals, session 1: greatest gap to the authors' offset",
    at_most(0.05),
    "The raw trials give the authors' own offsets.",
    unit="ms",
)


def section(people: Participants, task: str) -> Section:
    """Fit every epoch; `task` is ``"Intervals"`` or ``"Rotations"``."""
    experiment = people.experiment
    fits, first = epoch_fits(experiment), [e for e in experiment.epochs if e.session == 1]
    observers = [fitted_observer(people, epoch, fits) for epoch in first]
    spread = spreads(first, observers)
    names = observers[0].noise_names
    blocks = [
        _first_session(people, task, first, observers),
        _summary(people, task, spread, fits, names),
        Table(
            fits.query("session == 1")[
                [
                    "subject",
                    *(c for c in fits.columns if c.startswith((*names, "offset"))),
                    "at_bound",
                ]
            ],
            "Session 1: maximum-likelihood fits with 95% intervals.",
            name=f"{task.lower()}-fits",
        ),
    ]
    checks = spread_checks(task, spread) + author_checks(people, task, fits)
    return people.section(f"{task}: the ideal observer", blocks=blocks, checks=checks)


def fitted_observer(people: Participants, epoch: Epoch, fits: pd.DataFrame) -> MagnitudeObserver:
    """Return the epoch's ideal observer with the parameters that a table holds for it."""
    observer = people.experiment.observers[epoch.subject].knowing(epoch.task)
    row = fits[(fits[KEYS] == [epoch.subject, epoch.session, epoch.condition]).all(axis=1)].iloc[0]
    return observer.replace(**{name: row[name] for name in (*observer.noise_names, "offset")})


def spreads(epochs: list[Epoch], observers: list[MagnitudeObserver]) -> np.ndarray:
    """Return ``(participant, data or observer, BIAS or √VAR)``."""
    return np.array(
        [
            [bias_and_variability(epoch.trials, source) for source in (None, observer)]
            for epoch, observer in zip(epochs, observers, strict=True)
        ]
    )


def spread_checks(task: str, spread: np.ndarray) -> list[Check]:
    """Check BIAS and √VAR against the observer's."""
    return [
        Check(
            f"{task}, session 1: {name} over the fitted observer's",
            between(0.85, 1.15),
            f"The ideal observer has the participants' {meaning}.",
            over="participants",
        ).score(spread[:, 0, index] / spread[:, 1, index])
        for index, (name, meaning) in enumerate([("BIAS", "bias"), ("√VAR", "variability")])
    ]


def author_checks(people: Participants, task: str, fits: pd.DataFrame) -> list[Check]:
    """Check fits against those that the authors stored."""
    as_good = Check(
        f"{task}, every epoch: least log-likelihood gained over the authors' fit",
        at_least(-0.01),
        "No fit is worse than the authors' own.",
        unit="nats",
    )
    same = [SAME_NOISE, SAME_OFFSET] if task == "Intervals" else []
    if people.authors is None:
        return [check.skip(NO_HUMANS) for check in (*same, as_good)]
    theirs = people.authors.author_fits.dropna()
    stored = set(theirs[KEYS].itertuples(index=False, name=None))
    gains = [
        np.subtract(
            *(
                fitted_observer(people, epoch, table).log_likelihood(epoch.trials).sum()
                for table in (fits, theirs)
            )
        )
        for epoch in people.experiment.epochs
        if (epoch.subject, epoch.session, epoch.condition) in stored
    ]
    if same:
        ours, theirs = (
            table.query("session == 1").set_index("subject") for table in (fits, theirs)
        )
        gaps = (ours[["wm", "wp", "offset"]] - theirs[["wm", "wp", "offset"]]).abs().max()
        same = [SAME_NOISE.score(max(gaps["wm"], gaps["wp"])), SAME_OFFSET.score(gaps["offset"])]
    return [*same, as_good.score(min(gains))]


def _first_session(
    people: Participants, task: str, epochs: list[Epoch], observers: list[MagnitudeObserver]
) -> Figure:
    rows, unit = math.ceil(len(epochs) / 4), observers[0].unit
    figure, axes = plots.new_figure(rows, 4, height=2.0, sharex=True, sharey=True)
    for ax, epoch, observer in zip(axes.flat, epochs, observers, strict=False):
        stimuli = np.linspace(epoch.stimuli.min(), epoch.stimuli.max(), 40)
        ax.plot(epoch.stimuli, epoch.responses, ".", ms=2, mew=0, rasterized=True)
        ax.plot(stimuli, stimuli, color=plots.GREY, lw=0.8)
        ax.plot(stimuli, observer.response_moments(stimuli)[0], color=plots.BLACK)
        ax.set_title(f"Participant {epoch.subject}", fontsize="small")
    for ax in axes.flat[len(epochs) :]:
        ax.set_visible(False)
    figure.supxlabel(f"Stimulus ({unit})", fontsize="medium")
    figure.supylabel(f"Response ({unit})", fontsize="medium")
    return Figure(
        f"{task.lower()}-session-1",
        figure,
        f"Session 1 of {people.label}, with the fitted observer's mean response in black "
        "(paper: Figures S2 and S9).",
    )


def _summary(
    people: Participants, task: str, spread: np.ndarray, fits: pd.DataFrame, names: tuple[str, str]
) -> Figure:
    figure, axes = plots.new_figure(2, 2, height=2.6)
    unit = "ms" if task == "Intervals" else "degrees"
    for index, (ax, name) in enumerate(zip(axes[0], ("BIAS", "√VAR"), strict=True)):
        ax.plot(spread[:, 1, index], spread[:, 0, index], "o")
        plots.identity_line(ax)
        plots.label(ax, f"Observer's {name} ({unit})", f"Participant's {name} ({unit})")
    after = fits.duplicated(["subject", "session"])
    place = fits["session"] + np.where(fits["session"] > 1, 0.4 * after - 0.2, 0)
    for ax, name in zip(axes[1], names, strict=True):
        table = fits.assign(place=place).pivot(index="place", columns="subject", values=name)
        ax.plot(table.index, table, color=plots.GREY, lw=0.5)
        ax.plot(table.index, table.median(axis=1), marker="o")
        ax.set_yscale("log" if name == names[0] else "linear")
        ax.set_xticks(fits["session"].unique())
        plots.label(ax, "Session (before and after its switch)", SYMBOLS[name])
    plots.letter_panels(figure)
    return Figure(
        f"{task.lower()}-noise",
        figure,
        f"a, b: Bias and variability of {people.label} in session 1, against the fitted observer's "
        "(paper: Figure S1). c, d: Noise fitted to each epoch; median in blue (paper: Figures S11 "
        "and S12).",
    )
