"""The accuracy of `ExpCircuit` and `AdaptiveCircuit`, as the manual gives it.

Run ``python -m benchmarks.memory_accuracy [exp] [adaptive]``; both take a few minutes. Each figure
is the mean over five seeds that no design choice was made on, with the worst in brackets.
"""

import sys
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from leakybayes.circuits import AdaptiveCircuit, ExpCircuit, SequenceCircuit
from leakybayes.model import RunOptions
from leakybayes.tasks import ChangePoint
from leakybayes.validation.measures import Run, activity, rms, sequences

SEEDS = range(101, 106)
IRREGULAR = (500.0, 3000.0)
#: Damage strikes at this trial, and its first effect is taken over as many.
STRETCH = 20

INTACT: list[dict[str, Any]] = [
    *({"alpha": alpha} for alpha in (0.3, 0.5, 0.7, 0.9)),
    *({"prior": prior} for prior in ((3, 1), (0.5, 2), (1, 1, 1), (1, 1, 1, 1))),
    *({"noise": noise} for noise in (0, 0.01, 0.1, 0.3, 0.6)),
    *({"delay": delay} for delay in (1, 2, 3, 5)),
    {"delay": 5, "synapse": 450},
    {"delay": 1, "feedback": 150},
    {"self_tuning": False},
    {"self_tuning": False, "alpha": 0.9},
    {"dale": False},
    {"feedback": 0},
    {"neurons": 200},
    {"neurons": 3200},
    {"leak": "clock"},
    {"recurrent_gain": 0.99, "input_gain": 0.01},
    {"recurrent_gain": 0.1, "input_gain": 0.85},
]
DAMAGED: list[dict[str, Any]] = [
    *({"lesion": lesion} for lesion in (0.2, 0.5)),
    *({"mistuning": mistuning} for mistuning in (0.05, -0.05)),
    {"jitter": 0.05},
    {"lesion": 0.5, "alpha": 0.9},
    {"mistuning": -0.05, "alpha": 0.9},
    {"lesion": 0.5, "feedback": 0},
]


def runs(
    circuit: SequenceCircuit,
    count: int = 100,
    spacing: tuple[float, float] = IRREGULAR,
    truth: float | None = None,
    record: tuple[str, ...] = (),
) -> list[Run]:
    """Return a run for each seed, in the circuit's own world unless a true α is given."""
    task = circuit.usual_task().replace(spacing=spacing)
    task = ChangePoint(alpha=truth, prior=task.prior, spacing=spacing) if truth else task
    return [
        Run.simulate(circuit, task.sample(count, seed=seed), RunOptions(seed, record=record))
        for seed in SEEDS
    ]


def error(output: str = "updated_prediction", trials: slice = slice(None)) -> Callable[..., float]:
    """Return a measure of the RMS gap to the formula, in one output and over some trials."""
    return lambda run: rms(sequences.errors_to(run.model.formula(), run, output)[trials])


def show(case: Any, found: list[Run], **measures: Callable[[Run], float]) -> None:
    """Print each measure's mean and its greatest value, and any faults."""
    values = {name: [measure(run) for run in found] for name, measure in measures.items()}
    figures = (f"{name} {np.mean(v):.4f} ({max(v):.4f})" for name, v in values.items())
    faults = {fault.partition(":")[0] for run in found for fault in run.output.faults}
    print(f"{case}:", *figures, *sorted(faults), flush=True)


def firing(circuit: SequenceCircuit) -> None:
    """Print the firing statistics while holding."""
    found = runs(circuit, 60, record=("spikes",))
    rate, cv2, fano = activity.holding_rate, activity.holding_cv2, activity.holding_fano
    show("holding", found, rate=rate, cv2=cv2, fano=fano)


def exp() -> None:
    """Print the figures of `ExpCircuit`."""
    for changes in INTACT:
        show(changes, runs(ExpCircuit(**changes)), rmse=error())
    first, later = slice(STRETCH, 2 * STRETCH), slice(2 * STRETCH, None)
    for changes in DAMAGED:
        found = runs(ExpCircuit(**changes, damage_at=STRETCH), 4 * STRETCH)
        show(changes, found, first=error(trials=first), later=error(trials=later))
    show("clock, at its period", runs(ExpCircuit(leak="clock"), 60, (1000, 1000)), rmse=error())
    show("gaps of 30 s", runs(ExpCircuit(), 20, (30_000, 30_000)), rmse=error())
    silenced = runs(ExpCircuit(silence=750), 60, (1750, 3000))
    show("silenced", silenced, kept=lambda run: abs(sequences.memory(run)))
    for alpha in (0.7, 0.9):
        found = runs(ExpCircuit(alpha=alpha, gains="optimal"), 400)
        show(f"optimal gains, α = {alpha}", found, to_dbm=sequences.rmse_to_exact)
    firing(ExpCircuit())


def adaptive() -> None:
    """Print the figures of `AdaptiveCircuit`."""
    damage = {"lesion": 0.2, "damage_at": 250}
    cases: list[tuple[float, dict[str, Any]]] = [(0.3, {}), (0.9, {}), (0.9, damage)]
    for gains in ("paper", "optimal"):
        for truth, changes in cases:
            circuit = AdaptiveCircuit(alpha=0.5, learning_rate=0.05, gains=gains, **changes)
            found = runs(circuit, 1000, truth=truth)
            show((gains, truth, changes), found, alpha=error("alpha"), rmse=error())
        firing(AdaptiveCircuit(gains=gains))


def main(parts: Iterable[str]) -> None:
    """Print the named parts."""
    for part in parts:
        {"exp": exp, "adaptive": adaptive}[part]()


if __name__ == "__main__":
    main(sys.argv[1:] or ("exp", "adaptive"))
