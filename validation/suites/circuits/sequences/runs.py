"""Runs of a sequence model in the world that it assumes, for the checks to measure."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from leakybayes.model import Model
from leakybayes.observers import SequenceModel
from leakybayes.observers.sequences.gains import AdaptiveIntegrator
from leakybayes.tasks import ChangePoint, Task
from leakybayes.validation import plots
from leakybayes.validation.measures import Run
from leakybayes.validation.plots.simulations import draw_predictions
from leakybayes.validation.report import Figure, at_most
from leakybayes.validation.suites.bench import Bench, Need, Probe, experiment

SEEDS = 3
SHOWN_TRIALS = 80
IRREGULAR = (500.0, 3000.0)

Spacing = tuple[float, float]

HAS_FORMULA = Need(lambda bench: bench.model.formula(), "The model declares no formula.")
ANY_SPACING = Need(
    lambda bench: bench.model.only_gap is None and bench.model.least_gap <= IRREGULAR[0],
    "The model is tuned to one spacing, or needs more than 0.5 s between outcomes.",
)


def learns_alpha(bench: Bench) -> bool:
    return isinstance(bench.model.formula(), AdaptiveIntegrator)


def even_spacing(model: SequenceModel, wanted: float = 1000.0) -> Spacing:
    """Return an even spacing of onsets (ms) that suits the model."""
    gap = max(model.only_gap or wanted, model.least_gap)
    return gap, gap


def world(model: SequenceModel, spacing: Spacing | None = None) -> ChangePoint:
    """Return the task that the model assumes, by default with even spacing."""
    return model.usual_task().replace(spacing=spacing or even_spacing(model))


@experiment
def repeats(bench: Bench, task: Task, n_trials: int, purpose: str) -> list[Run]:
    """Return one run for each seed, each with its own cells, noise and trials."""
    seeds = bench.options.seeds(purpose, SEEDS)
    return [bench.run(task.sample(n_trials, seed=seed), seed, task) for seed in seeds]


def runs(bench: Bench, n_trials: int, spacing: Spacing | None = None) -> list[Run]:
    """Return `repeats` in the model's own world, a third as long if the suite is to be quick."""
    n_trials = max(n_trials // 3, min(n_trials, 20)) if bench.options.quick else n_trials
    return repeats(bench, world(bench.model, spacing), n_trials, "circuits")


def each(measure: Callable[[Run], float], found: Sequence[Run]) -> np.ndarray:
    return np.array([measure(run) for run in found])


def control(probe: Probe, case: str) -> Probe:
    """Return a probe for a model that should miss its threshold."""
    check = replace(probe.variant(case).check, role="control", headline=None)
    return replace(probe, check=check)


def limited(probe: Probe, most: float) -> Probe:
    """Return a probe with this upper limit, whatever the model."""
    return replace(probe, check=replace(probe.check, threshold=at_most(most)), limit=None)


def headlined(probe: Probe, question: str, name: str) -> Probe:
    """Return a probe whose value is shown on the report's first screen."""
    return replace(probe, check=replace(probe.check, headline=(question, name)))


def predictions_figure(name: str, subject: str, run: Run, observer: Model | None) -> Figure:
    """Draw a run beside an observer."""
    figure, (course, scatter) = plots.new_figure(1, 2, width_ratios=[2.4, 1])
    draw_predictions(course, scatter, run, slice(SHOWN_TRIALS), observer)
    plots.letter_panels(figure)
    return Figure(name, figure, f"{subject}: (a) trial by trial, (b) one against the other.")
