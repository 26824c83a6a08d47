"""Do responses regress to the mean, by the ideal observer's policy, and is that policy learned?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from leakybayes.circuits import TimingCircuit
from leakybayes.observers import BLS
from leakybayes.tasks.timing import ReadySetGo
from leakybayes.validation import plots
from leakybayes.validation.fitting import fit
from leakybayes.validation.report import Check, Figure, Section, at_least, at_most, near
from leakybayes.validation.suites.circuits.timing.candidates import Candidate
from leakybayes.validation.suites.circuits.timing.switch import metamer_for

#: The trials (first, stop) over which a policy is judged.
EARLY_TRIALS, LATE_TRIALS, METAMER_TRIALS = (500, 600), (5000, 6000), (1000, 1300)
#: Behaviour is summarised from this trial on.
SETTLED = 1000
SHIFT_TRIALS = 300
#: The limits in ms are for this SD of measurement, and grow in proportion above it.
USUAL_NOISE = 0.16 * 750

_SAME_POLICY = "Its estimate for each measurement is the ideal observer's, in RMS."
REGRESSION = Check(
    "slope of response on stimulus", at_most(0.95), "Responses regress to the mean of the prior."
)
EARLY = Check("policy error after 500 trials", at_most(25), _SAME_POLICY, "ms")
LATE = Check("policy error after 5,000 trials", at_most(15), _SAME_POLICY, "ms")
SPIKING_LATE = replace(LATE, threshold=at_most(20))
METAMER = Check("policy error after 1,000 metamer trials", at_most(25), _SAME_POLICY, "ms")
EFFICIENCY = Check(
    "efficiency",
    at_least(0.95),
    "Given the same measurements, the ideal observer's squared error is nearly as large.",
)
RECOVERY = Check("fitted over true", near(1, 0.12), "The fit used on people finds its noise.")
COST = Check(
    "share of a cost shift learned in 300 trials",
    at_least(0.9),
    "Scalar reward alone moves its responses by a fifth of the mean interval: 150 ms in 750.",
)


@dataclass(frozen=True)
class Learned:
    """A model's answers to one task. Their `error`, if known, is estimate less ideal estimate."""

    ideal: BLS | None
    answers: pd.DataFrame

    def between(self, first: int, stop: float = np.inf) -> pd.DataFrame:
        return self.answers[self.answers["number"].between(first, stop - 1)]

    def policy_error(self, window: tuple[int, int]) -> pd.Series:
        """Return each subject's RMS error (ms) over a window of trials."""
        rows = self.between(*window)
        return (rows["error"] ** 2).groupby(rows["subject"]).mean() ** 0.5

    def efficiency(self) -> pd.Series:
        rows = self.between(SETTLED)
        miss = rows["estimate"] - rows["stimulus"] - rows["cost_shift"]
        ideal, own = ((e**2).groupby(rows["subject"]).sum() for e in (miss - rows["error"], miss))
        return ideal / own


def learn(candidate: Candidate, task: ReadySetGo, n_trials: int, repeats: int) -> Learned:
    """Run the model on a task, from the start, several times."""
    purpose = f"learning {n_trials}"
    answers = candidate.run(candidate.draw(task, n_trials, repeats, purpose), purpose)
    ideal = candidate.ideal(task)
    if ideal and {"measurement", "estimate"} <= set(answers):
        answers["error"] = answers["estimate"] - ideal.policy(answers["measurement"].to_numpy())
    return Learned(ideal, answers)


def shift_learned(candidate: Candidate, repeats: int) -> np.ndarray:
    """Return the share of a cost shift (down and up in turn) learned, given the right prior."""
    trials = candidate.draw(candidate.task, SHIFT_TRIALS + 1, repeats, "cost")
    trials["cost_shift"] = np.where(trials["subject"] % 2, 1, -1) * candidate.mean_interval / 5
    last = candidate.run(trials, "cost", prior=candidate.task.prior).groupby("subject").last()
    return (last["learned_shift"] / last["cost_shift"]).to_numpy()


def section(candidates: Sequence[Candidate]) -> Section:
    figure, (regression, policy, course) = plots.new_figure(1, 3)
    checks: list[Check] = []
    for candidate, colour in zip(candidates, plots.COLOURS, strict=False):
        original = learn(candidate, candidate.task, LATE_TRIALS[1], 1 if candidate.spiking else 3)
        checks += _behaviour_checks(candidate, original)
        _draw_binned(
            regression, original.between(SETTLED), "stimulus", "response", colour, candidate.name
        )
        if "error" not in original.answers:
            reason = "The model does not report its wm, wp, measurement and estimate."
            checks += [candidate.skip(check, reason) for check in (EARLY, LATE, EFFICIENCY)]
            continue
        checks += _policy_checks(candidate, original)
        _draw_binned(policy, original.between(*LATE_TRIALS), "measurement", "estimate", colour)
        _draw_course(course, original, colour, candidate.name)
        if isinstance(candidate.model, TimingCircuit):
            checks += _cost_checks(candidate, policy, colour)
    _finish_panels(regression, policy, course, original.ideal)
    plots.letter_panels(figure)
    caption = (
        "(a) Mean response, from trial 1,000 on. (b) The learned policy under the original pair of "
        "prior and cost (dots) and under its metamer (rings), which share one ideal policy. "
        "(c) RMS distance to that policy while the original pair is learned."
    )
    text = (
        "A circuit that is given no prior starts with a flat one, and sees only Ready, Set and its "
        "reward. Unless the model has a prior of its own, intervals are those of Sohn & Jazayeri "
        "(2021): a mean of 750 ms and an SD of 144 ms."
    )
    blocks: list[str | Figure] = [text, Figure("timing-policy", figure, caption)]
    return Section("Timing: the prior and the cost are learned", blocks, checks)


def _behaviour_checks(candidate: Candidate, original: Learned) -> Iterator[Check]:
    rows = original.between(SETTLED).dropna(subset="response")
    subjects = [own for _, own in rows.groupby("subject")]
    slopes = [own["response"].cov(own["stimulus"]) / own["stimulus"].var() for own in subjects]
    yield candidate.score(REGRESSION, slopes)
    if original.ideal and subjects:
        fitted = fit(BLS(prior=original.ideal.prior), rows, intervals="none", progress=False)
        for name in ("wm", "wp"):
            yield candidate.score(RECOVERY, fitted[name] / getattr(original.ideal, name), name)


def _policy_checks(candidate: Candidate, original: Learned) -> Iterator[Check]:
    late = SPIKING_LATE if candidate.spiking else LATE
    for check, window in ((EARLY, EARLY_TRIALS), (late, LATE_TRIALS)):
        yield candidate.score(_scaled(check, candidate), original.policy_error(window))
    yield candidate.score(EFFICIENCY, original.efficiency())


def _cost_checks(candidate: Candidate, policy: Axes, colour: str) -> Iterator[Check]:
    yield candidate.score(COST, shift_learned(candidate, 6 if candidate.spiking else 12))
    design = metamer_for(candidate)
    if isinstance(design, str) or getattr(candidate.model, "prior", None):
        reason = design if isinstance(design, str) else "The circuit starts from another prior."
        yield candidate.skip(METAMER, reason)
        return
    assert isinstance(design.metamer, ReadySetGo)
    metamer = learn(candidate, design.metamer, METAMER_TRIALS[1], 1 if candidate.spiking else 3)
    check = _scaled(METAMER, candidate, design.metamer)
    yield candidate.score(check, metamer.policy_error(METAMER_TRIALS))
    _draw_binned(
        policy, metamer.between(*METAMER_TRIALS), "measurement", "estimate", colour, fill="none"
    )


def _scaled(check: Check, candidate: Candidate, task: ReadySetGo | None = None) -> Check:
    noise = getattr(candidate.model, "wm", 0) * (task or candidate.task).prior.moments()[0]
    return replace(
        check, threshold=at_most(round(check.threshold.high * max(1, noise / USUAL_NOISE)))
    )


def _draw_binned(
    axes: Axes, rows: pd.DataFrame, x: str, y: str, colour: str, name: str = "", fill: str = "full"
) -> None:
    means = rows.groupby(pd.qcut(rows[x], 10, duplicates="drop"), observed=True)[[x, y]].mean()
    axes.plot(means[x], means[y], "o", color=colour, ms=4, fillstyle=fill, label=name or None)


def _draw_course(axes: Axes, learned: Learned, colour: str, name: str) -> None:
    edges = np.geomspace(10, LATE_TRIALS[1], 13).round().astype(int)
    errors = [learned.policy_error(window) for window in pairwise(edges)]
    middles = np.sqrt(edges[:-1] * edges[1:])
    plots.mean_band(axes, middles, np.transpose(errors), color=colour, label=name)


def _finish_panels(regression: Axes, policy: Axes, course: Axes, ideal: BLS | None) -> None:
    if ideal:
        line = {"color": plots.BLACK, "lw": 1, "zorder": 1, "label": "Ideal observer"}
        stimuli = np.linspace(*regression.get_xlim())
        regression.plot(stimuli, ideal.response_moments(stimuli)[0], **line)  # type: ignore[arg-type]
        if policy.lines:
            measurements = np.linspace(*policy.get_xlim())
            policy.plot(measurements, ideal.policy(measurements), **line)  # type: ignore[arg-type]
    plots.identity_line(regression)
    plots.identity_line(policy)
    course.set(xscale="log", ylim=(0, None))
    plots.label(regression, "Interval (ms)", "Response (ms)")
    plots.label(policy, "Measurement (ms)", "Estimate (ms)")
    plots.label(course, "Trial", "Policy error (ms)")
