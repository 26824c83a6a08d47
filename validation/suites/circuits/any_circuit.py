"""What must hold of any circuit, whatever its task: the same answers, however it is simulated."""

from typing import Any

import numpy as np

from leakybayes.circuits import Circuit, ExpCircuit, SequenceCircuit
from leakybayes.errors import ParameterError
from leakybayes.model import Model
from leakybayes.observers import SequenceModel
from leakybayes.tasks import Task
from leakybayes.validation import plots
from leakybayes.validation.measures import Run, activity, rms
from leakybayes.validation.plots.recordings import draw_spikes, time_window
from leakybayes.validation.report import Figure, Section, at_least, at_most, between
from leakybayes.validation.suites.bench import (
    SPIKING,
    Bench,
    Blocks,
    Need,
    Topic,
    experiment,
    probe,
)
from leakybayes.validation.suites.circuits.sequences.runs import even_spacing, world
from leakybayes.validation.suites.circuits.timing.runs import does_timing, draw, task_for
from leakybayes.validation.suites.contract import SuiteOptions

#: At most this many trials are run; on Brian2, which is slow, only the first few.
TRIALS, BRIAN_TRIALS, SEEDS = 20, 4, 5
#: Brian2 pays mostly for steps, so many cells for a short time give the most spikes.
CELLS, GAP = 3200, 250.0


@experiment
def trials_for(bench: Bench, count: int, gap: float = 1000.0) -> Any:
    """Return the first of the user's trials, or else some of the model's task, or else None."""
    model, options = bench.model, bench.options
    if options.trials is not None:
        return options.trials.table.iloc[:count]
    if isinstance(model, SequenceModel):
        return world(model, even_spacing(model, gap)).sample(count, seed=options.seed)
    if isinstance(task := model.usual_task(), Task) and not does_timing(bench):
        return task.sample(count, seed=options.seed)
    return draw(bench, task_for(model), count, 1, "any circuit") if does_timing(bench) else None


@experiment
def plain_run(bench: Bench, repeat: int) -> Run:
    record = ("spikes",) * bench.spiking
    return bench.run(trials_for(bench, TRIALS), bench.options.seed + repeat, record=record)


@experiment
def engine_run(bench: Bench, engine: str, noise: bool, repeat: int = 0) -> Run:
    model = bench.model if noise else bench.model.noise_free()
    model = model.replace(neurons=CELLS) if isinstance(model, SequenceCircuit) else model
    trials, record = trials_for(bench, BRIAN_TRIALS, GAP), ("spikes",) * bench.spiking
    return bench.on(model, faults_count=False).run(
        trials, bench.options.seed + repeat, engine=engine, noise=noise, record=record
    )


def answers(run: Run) -> dict[str, np.ndarray]:
    """Return the outputs that are real numbers, over trials."""
    output = run.output
    return {
        name: values
        for name, values in output.arrays.items()
        if output.dims[name][:1] == ("trial",)
        and values.dtype.kind in "iuf"
        and name not in ("trial_time", "event_time")
    }


def largest_difference(one: Run, other: Run) -> float:
    """Compare every answer, relative to its size if that is above 1. Two misses are equal."""
    gaps = [
        np.where(np.isnan(a) & np.isnan(b), 0, np.abs(a - b) / np.maximum(np.abs(a), 1)).max()
        for a, b in zip(answers(one).values(), answers(other).values(), strict=True)
    ]
    return np.max(gaps, initial=0)


def _firing(run: Run) -> np.ndarray:
    return np.array([activity.mean_rate(run), activity.cv2(run)])


def _firing_is_steady(bench: Bench) -> bool:
    """Whether the cells are noisy, and yet fire enough for 5% to be more than chance."""
    runs = [engine_run(bench, "fast", True, repeat) for repeat in range(SEEDS)]
    firing = np.array([_firing(run) for run in runs])
    noisy = activity.differing_spikes(runs[0], engine_run(bench, "fast", False))
    return bool(noisy and (firing.std(axis=0, ddof=1) < 0.015 * firing.mean(axis=0)).all())


def halved(bench: Bench) -> Bench:
    return bench.on(bench.model.replace(dt=bench.model.dt / 2))


def _can_be_halved(bench: Bench) -> bool:
    try:
        return bool(halved(bench))
    except ParameterError:
        return False


CIRCUIT = Need(lambda bench: isinstance(bench.model, Circuit), "The model is not a circuit.")
HALVES = Need(_can_be_halved, "Its time step cannot be halved.")
_STEADY = Need(_firing_is_steady, "Its cells have no noise, or too few spikes to compare.")


@probe("Difference between two runs with one seed", at_most(0))
def repeatable(bench: Bench) -> float:
    """The seed fixes the result."""
    quiet = bench.on(bench.model, faults_count=False)
    again = quiet.run(trials_for(bench, TRIALS), bench.options.seed)
    return largest_difference(plain_run(quiet, 0), again)


@probe("Faults and infinite answers", at_most(0))
def finite(bench: Bench) -> int:
    """Nothing diverges, saturates or falls silent."""
    run = plain_run(bench, 0)
    return len(run.output.faults) + sum(np.isinf(v).any() for v in answers(run).values())


@probe("Change in an answer when dt is halved", at_most(5), CIRCUIT, HALVES, unit="%")
def converged(bench: Bench) -> float:
    """Beyond what other seeds would change, the answers do not rest on the time step."""
    benches = (bench, halved(bench))
    runs = [[answers(plain_run(each, repeat)) for repeat in range(SEEDS)] for each in benches]
    changes = [0.0]
    for name in runs[0][0]:
        values = np.ma.masked_invalid([[run[name] for run in each] for each in runs])
        means, answered = values.mean(axis=1), 1 - np.ma.getmaskarray(values).mean(axis=(1, 2))
        chance = np.ma.sqrt(values.var(axis=1, ddof=1).sum(axis=0) / SEEDS).filled(0)
        excess = rms((means[0] - means[1]).filled(0)) - 3 * rms(chance)
        changes.append(excess / (rms(means.filled(0)) or 1))
        changes.append(
            float(np.ptp(answered, axis=0).max() > 0.5)
        )  # One misses what the other answers.
    return 100 * max(changes)


@probe("Mean firing rate on these trials", between(0.1, 100), SPIKING, unit="Hz")
def firing(bench: Bench) -> list[float]:
    """The cells are neither silent nor saturated."""
    return [activity.mean_rate(plain_run(bench, repeat)) for repeat in range(SEEDS)]


@probe("Without noise: spikes that differ between the engines", at_most(0), SPIKING)
def same_spikes(bench: Bench) -> int:
    """The fast engine and Brian2 give every spike the same step."""
    return activity.differing_spikes(*(engine_run(bench, e, False) for e in ("fast", "brian2")))


@probe("Without noise: spikes compared", at_least(100_000))
def spikes_compared(bench: Bench) -> int:
    """The comparison is long enough to tell."""
    return engine_run(bench, "brian2", False)["spike_time"].size


@probe("Without noise: largest difference in an answer", at_most(1e-9), CIRCUIT)
def same_answers(bench: Bench) -> float:
    """Both engines give the same answers, to rounding."""
    return largest_difference(*(engine_run(bench, e, False) for e in ("fast", "brian2")))


@probe("With noise: difference in rate or irregularity", at_most(5), SPIKING, _STEADY, unit="%")
def same_firing(bench: Bench) -> np.ndarray:
    """The engines' noise differs in its draws, but not in its effect on rates and CV₂."""
    fast = np.array([_firing(engine_run(bench, "fast", True, repeat)) for repeat in range(SEEDS)])
    return 100 * np.abs(fast / _firing(engine_run(bench, "brian2", True)) - 1).max(axis=1)


def _illustrate(bench: Bench) -> Blocks:
    text = f"These checks run up to {TRIALS} trials, and the first {BRIAN_TRIALS} on both engines."
    if not bench.spiking:
        return [text]
    run = plain_run(bench, 0)
    figure, axes = plots.new_figure(width=10)
    draw_spikes(axes, run.dataset, time_window(run.dataset, slice(BRIAN_TRIALS)))
    caption = f"The first trials. Over all of them, the mean CV₂ is {activity.cv2(run):.2f}."
    return [text, Figure("spikes", figure, caption)]


def _built_in(options: SuiteOptions) -> Section:
    bench = Bench(ExpCircuit(), options)
    return Section(TOPIC.title, checks=[*map(bench.score, (*TOPIC.probes, spikes_compared))])


TOPIC = Topic(
    "The simulation can be trusted",
    Model,
    [repeatable, finite, converged, firing, same_spikes, same_answers, same_firing],
    _illustrate,
    [
        Need(
            lambda bench: trials_for(bench, TRIALS) is not None,
            "Its task is not known: give validate some trials.",
        )
    ],
    _built_in,
)
