"""Do responses regress to the mean, by the ideal observer's policy, and is that policy learned?"""

from itertools import pairwise

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from leakybayes.claims import Claim
from leakybayes.model import Model, Output, RunOptions
from leakybayes.observers import BLS
from leakybayes.tasks.timing import ReadySetGo
from leakybayes.trials import Trials
from leakybayes.validation import plots
from leakybayes.validation.fitting import fit
from leakybayes.validation.measures import Measure, Run, timing
from leakybayes.validation.report import Figure, Section, Threshold, at_most, between, near
from leakybayes.validation.suites.bench import (
    Bench,
    Blocks,
    Probe,
    Topic,
    claiming,
    experiment,
    probe,
)
from leakybayes.validation.suites.circuits.timing.runs import (
    HAS_IDEAL,
    TIMING,
    answer,
    both_levels,
    draw,
    mean_interval,
    reporting,
    task_for,
)
from leakybayes.validation.suites.circuits.timing.switch import HAS_METAMER, metamer_for
from leakybayes.validation.suites.contract import SuiteOptions

#: The trials (first, stop) over which a policy is judged.
EARLY_TRIALS, LATE_TRIALS, METAMER_TRIALS = (500, 600), (2000, 2500), (1000, 1300)
#: Behaviour is summarised over these.
SETTLED = (500, 2500)
#: The responses that show how much of a cost shift was learned.
SHIFT_TRIALS = (550, 600)
#: The limits in ms are for this SD of measurement, and grow in proportion above it.
USUAL_NOISE = 0.16 * 750

_ESTIMATES = (HAS_IDEAL, reporting("measurement", "estimate"))
_METAMER = (claiming(Claim.LEARNS_COST), claiming(Claim.LEARNS_PRIOR), HAS_METAMER, *_ESTIMATES)

_QUESTION = "Does timing learn prior and cost?"

Window = tuple[int, int]


def _task(bench: Bench, metamer: bool) -> ReadySetGo:
    task = metamer_for(bench).metamer if metamer else task_for(bench.model)
    assert isinstance(task, ReadySetGo)
    return task


@experiment
def _answers(bench: Bench, metamer: bool) -> pd.DataFrame:
    """Run the model from the start, several times, on its own task or on that task's metamer."""
    n_trials = (METAMER_TRIALS if metamer else LATE_TRIALS)[1]
    purpose, repeats = f"learning {n_trials}", 2 if bench.spiking else 6
    return answer(bench, draw(bench, _task(bench, metamer), n_trials, repeats, purpose), purpose)


def during(bench: Bench, window: Window, metamer: bool = False) -> pd.DataFrame:
    answers = _answers(bench, metamer)
    return answers[answers["number"].between(window[0], window[1] - 1)]


def each_subject(
    measure: Measure, bench: Bench, window: Window, metamer: bool = False
) -> list[float]:
    """Take a measure of each subject's trials in a window."""
    values, task = [], _task(bench, metamer)
    for _, rows in during(bench, window, metamer).groupby("subject"):
        output = Output({str(name): rows[name].to_numpy() for name in rows})
        values.append(
            measure(Run(bench.model, Trials(rows), output, RunOptions(bench.options.seed), task))
        )
    return values


@probe("slope of response on stimulus", between(0.1, 0.95))
def regression(bench: Bench) -> list[float]:
    """Responses follow the stimulus, and regress to the mean of the prior."""
    return each_subject(timing.slope, bench, SETTLED)


@probe("fitted over true", near(1, 0.12), HAS_IDEAL)
def recovery(bench: Bench, noise: str) -> np.ndarray:
    """The fit used on people finds its noise."""
    ideal, rows = bench.model.exact(task_for(bench.model)), during(bench, SETTLED)
    if rows["response"].isna().all():
        return np.array(np.nan)
    fitted = fit(BLS(prior=ideal.prior), rows, intervals="none", progress=False)
    return fitted[noise].values / getattr(ideal, noise)


def policy_error(case: str, window: Window, most: int, metamer: bool = False) -> Probe:
    """`most` is the limit (ms) at the usual noise."""

    def limit(bench: Bench) -> Threshold:
        noise = bench.model.exact().wm * _task(bench, metamer).prior.moments()[0]
        return at_most(round(most * max(1, noise / USUAL_NOISE)))

    needs = _METAMER if metamer else _ESTIMATES
    headline = (_QUESTION, "distance to the ideal policy") if window == LATE_TRIALS else None

    @probe(
        f"policy error after {case}",
        at_most(most),
        *needs,
        limit=limit,
        unit="ms",
        headline=headline,
    )
    def error(bench: Bench) -> list[float]:
        """Its estimate for each measurement is the ideal observer's, in RMS."""
        return each_subject(timing.rmse_to_exact, bench, window, metamer)

    return error


@probe("efficiency", near(1, 0.05), *_ESTIMATES)
def efficiency(bench: Bench) -> list[float]:
    """The ideal observer's responses have about as large a squared error."""
    return each_subject(timing.efficiency, bench, SETTLED)


@probe(
    "share of a cost shift learned in 600 trials",
    near(1, 0.2),
    claiming(Claim.LEARNS_COST),
    headline=(_QUESTION, "share of a cost shift learned"),
)
def shift_learned(bench: Bench) -> pd.Series:
    """Scalar reward alone moves its responses by a fifth of the mean interval: 150 ms in 750."""
    # Compare responses under an early and a late cost, on the same trials and noise.
    task, shift = task_for(bench.model), mean_interval(bench.model) / 5
    trials = draw(bench, task, SHIFT_TRIALS[1], 2 if bench.spiking else 4, "cost")
    knowing = bench.on(bench.model.with_prior(task.prior))
    early, late = (answer(knowing, trials.assign(cost_shift=s), "cost") for s in (-shift, shift))
    moved = (late["response"] - early["response"])[trials["number"] >= SHIFT_TRIALS[0]]
    return moved.groupby(trials["subject"]).mean() / (2 * shift)


def _illustrate(*benches: Bench) -> Blocks:
    figure, (responses, policy, course) = plots.new_figure(1, 3)
    for bench, colour in zip(benches, plots.COLOURS, strict=False):
        _draw_binned(responses, during(bench, SETTLED), "stimulus", "response", colour, bench.name)
        if not bench.unmet(_ESTIMATES):
            _draw_binned(policy, during(bench, LATE_TRIALS), "measurement", "estimate", colour)
            _draw_course(course, bench, colour)
        if bench is benches[0] and not bench.unmet(_METAMER):
            rows = during(bench, METAMER_TRIALS, metamer=True)
            _draw_binned(policy, rows, "measurement", "estimate", colour, fill="none")
    ideal = bench.model.exact(task_for(bench.model)) if HAS_IDEAL.met(bench) else None
    _finish_panels(responses, policy, course, ideal)
    plots.letter_panels(figure)
    caption = (
        "(a) Mean response, from trial 500 on. (b) The learned policy under the original pair of "
        "prior and cost (dots) and under its metamer (rings), which share one ideal policy. "
        "(c) RMS distance to that policy while the original pair is learned."
    )
    text = (
        "A circuit that is given no prior starts with a flat one, and sees only Ready, Set and its "
        "reward. Unless the model has a prior of its own, intervals are those of Sohn & Jazayeri "
        "(2021): a mean of 750 ms and an SD of 144 ms."
    )
    return [text, Figure("timing-policy", figure, caption)]


def _draw_binned(
    axes: Axes, rows: pd.DataFrame, x: str, y: str, colour: str, name: str = "", fill: str = "full"
) -> None:
    means = rows.groupby(pd.qcut(rows[x], 10, duplicates="drop"), observed=True)[[x, y]].mean()
    axes.plot(means[x], means[y], "o", color=colour, ms=4, fillstyle=fill, label=name or None)


def _draw_course(axes: Axes, bench: Bench, colour: str) -> None:
    edges = np.geomspace(10, LATE_TRIALS[1], 13).round().astype(int)
    errors = [each_subject(timing.rmse_to_exact, bench, window) for window in pairwise(edges)]
    middles = np.sqrt(edges[:-1] * edges[1:])
    plots.mean_band(axes, middles, np.transpose(errors), color=colour, label=bench.name or None)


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


learns_metamer = policy_error("1,000 metamer trials", METAMER_TRIALS, 25, metamer=True)


def _built_in(options: SuiteOptions) -> Section:
    """Check both levels, but leave the metamer to the quick one."""
    benches = both_levels(options)
    checks = [
        bench.score(each)
        for bench in benches
        for each in TOPIC.probes
        if not (bench.spiking and each is learns_metamer)
    ]
    return Section(TOPIC.title, _illustrate(*benches), checks, [bench.model for bench in benches])


TOPIC = Topic(
    "Timing: the prior and the cost are learned",
    Model,
    [
        regression,
        *(recovery.variant(noise, noise=noise) for noise in BLS.noise_names),
        policy_error("500 trials", EARLY_TRIALS, 25),
        policy_error("2,000 trials", LATE_TRIALS, 20),
        efficiency,
        shift_learned,
        learns_metamer,
    ],
    _illustrate,
    TIMING,
    _built_in,
)
