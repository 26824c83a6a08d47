"""The figures in docs/bayes-circuit.md.

Run ``python -m benchmarks.bayes_accuracy`` (about ten minutes), or name some of the tables.
`people` needs the folder of human data in ``$LEAKYBAYES_DATA``. Nothing was tuned on these seeds.
"""

import os
import sys
import time
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import leakybayes as lb
from leakybayes.circuits import BayesCircuit, ExpCircuit, QuadraticFlow
from leakybayes.circuits.bayes.fit import fit_flows
from leakybayes.errors import LeakyBayesWarning
from leakybayes.model import RunOptions
from leakybayes.observers import DBM, EXP, SequenceModel
from leakybayes.trials import Trials
from leakybayes.validation.measures import Run, rms
from leakybayes.validation.measures.sequences import errors_to, memory, rmse_to_exact
from leakybayes.validation.suites.circuits.sequences.bayes import learning_rates

SEEDS = (21, 22, 23, 24, 25)
CIRCUIT = BayesCircuit(alpha=0.9)
Rows = Iterator[dict[str, object]]


def runs(model: SequenceModel, count: int, outcomes: tuple[int, ...] = ()) -> list[Run]:
    """Run each seed with gaps of 0.5 to 3 s, on the model's own task or else on a pattern."""
    task, found = model.usual_task().replace(spacing=(max(500, model.least_gap), 3000)), []
    for seed in SEEDS:
        trials = task.sample(count, seed=seed)
        if outcomes:
            trials["outcome"] = (np.resize(outcomes, count) + seed) % 2
        found.append(Run.simulate(model, trials, RunOptions(seed)))
    return found


def scores(model: SequenceModel, count: int) -> dict[str, object]:
    found, exact = runs(model, count), model.exact()
    errors = np.array([rmse_to_exact(run) for run in found])
    linear = np.array([*map(rmse_to_exact, runs(EXP(**dict(exact), gains="optimal"), count))])
    agreement = [np.corrcoef(learning_rates(run, exact))[0, 1] for run in found]
    return {
        "RMSE": errors.mean(),
        "linear": linear.mean(),
        "times nearer": linear.mean() / errors.mean(),
        "worst seed": (linear / errors).min(),
        "r with G": np.mean(agreement),
        "faults": sorted({fault.split(":")[0] for run in found for fault in run.output.faults}),
    }


def accuracy() -> Rows:
    cases = [(0.7, (1, 1)), (0.9, (1, 1)), (0.97, (1, 1)), (0.9, (3, 1)), (0.9, (0.5, 0.5))]
    for alpha, prior in cases:
        circuit = CIRCUIT.replace(alpha=alpha, prior=prior)
        rate = scores(circuit.replace(level="rate"), 300)["RMSE"]
        yield {"α": alpha, "prior": prior, "rate level": rate, **scores(circuit, 300)}


def patterns() -> Rows:
    for name, outcomes in (("equal", (1,)), ("alternating", (0, 1))):
        errors = [errors_to(run.ideal, run) for run in runs(CIRCUIT, 500, outcomes)]
        yield {"500 outcomes": name, "RMSE": rms(np.array(errors)), "largest": np.abs(errors).max()}


def changes() -> Rows:
    yield {"change": "ExpCircuit", **scores(ExpCircuit(alpha=0.9, gains="optimal"), 100)}
    for change in (
        {},
        {"lesion": 0.2},
        {"lesion": 0.2, "retune": True},
        {"update_noise": 1},
        {"neurons": 800},
        {"dimensions": 2},
        {"dimensions": 1},
    ):
        yield {"change": str(change), **scores(CIRCUIT.replace(**change), 100)}


def firing() -> Rows:
    windows = {"memory1": (500, 1000), "variance1": (500, 1000), "update1": (0, 300)}
    found: dict[str, list] = {group: [] for group in windows}
    for seed in SEEDS:
        trials = CIRCUIT.usual_task().replace(spacing=(1000, 3000)).sample(40, seed=seed)
        run = lb.simulate(CIRCUIT, trials, seed=seed, record="spikes")
        ones = lb.activity.Spikes.of(run).select(trials=trials["outcome"].to_numpy() == 1)
        for group, window in windows.items():
            where = ones.select(neurons=group), "outcome", window
            fano = lb.activity.fano_factor(*where, given=ones.columns[["updated_prediction_1"]])
            each = lb.activity.rates(*where), lb.activity.cv2(*where), fano
            found[group].append([*map(np.nanmedian, each), run.mean_rate])
    for group, medians in found.items():
        named = zip(("Hz", "CV₂", "Fano", "Hz, all cells"), np.mean(medians, axis=0), strict=True)
        yield {"group": group, "ms after outcome 1": windows[group], **dict(named)}


def silence() -> Rows:
    for name, circuit in (("intact", CIRCUIT), ("silenced", CIRCUIT.silenced())):
        slopes = [memory(run) for run in runs(circuit, 40)]
        yield {"circuit": name, "memory": np.mean(slopes), "largest": np.abs(slopes).max()}


def flows() -> Rows:
    for prior in ((1, 1), (0.5, 0.5), (3, 1), (5, 5), (1, 10)):
        row: dict[str, object] = {"prior": prior}
        for alpha in (0.3, 0.5, 0.7, 0.9, 0.97, 0.99):
            found = scores(QuadraticFlow(alpha=alpha, prior=prior), 4000)
            row[f"α = {alpha}"] = f"{found['RMSE']:.4f} ({found['times nearer']:.1f}×)"
        yield row


def first_run() -> Rows:
    QuadraticFlow().run(Trials(pd.DataFrame({"outcome": [1]})), RunOptions(1))  # Compiles.
    for prior in ((1.0, 1.0), (3.0, 1.0)):
        began = time.process_time()
        fit_flows(prior, 3)
        yield {"new": f"prior {prior}", "CPU s": time.process_time() - began}
    for alpha in (0.81, 0.82):
        began = time.process_time()
        lb.simulate(BayesCircuit(alpha=alpha), pd.DataFrame({"outcome": [1]}), seed=1)
    yield {"new": "α", "CPU s": time.process_time() - began}


def people() -> Rows:
    trials = lb.read_trials(Path(os.environ["LEAKYBAYES_DATA"]) / "foucault2024" / "trials.csv")
    models = {"DBM": DBM(), "EXP": EXP(), "EXP, optimal gains": EXP(gains="optimal")}
    for name, model in (models | {"BayesCircuit": BayesCircuit(level="rate")}).items():
        began, fitted = time.process_time(), lb.fit(model, trials, workers=1)
        yield {
            "model": name,
            "log-likelihood": float(fitted["log_likelihood"].sum()),
            "median α": float(fitted["alpha"].median()),
            "statuses": pd.Series(fitted["status"]).str[:30].value_counts().to_dict(),
            "CPU s": time.process_time() - began,
        }


if __name__ == "__main__":
    warnings.simplefilter("ignore", LeakyBayesWarning)
    for table in (accuracy, patterns, changes, silence, firing, people, first_run, flows):
        if table.__name__ in sys.argv[1:] or not sys.argv[1:]:
            rows = pd.DataFrame(table()).round(4).to_string(index=False)
            print(f"\n{table.__name__}\n{rows}", flush=True)
