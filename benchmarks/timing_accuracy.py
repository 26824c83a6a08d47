"""The figures in docs/timing-circuits.md: the report's measures, at length and at default settings.

Run ``python -m benchmarks.timing_accuracy`` (about six minutes), or name some of the tables.
"""

import itertools
import sys
from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

import leakybayes as lb
from leakybayes.circuits import EggerCircuit, PolicyCircuit, TimingCircuit
from leakybayes.model import Model
from leakybayes.observers import BLS, design_metamer
from leakybayes.tasks import Mixture, ReadySetGo, Uniform
from leakybayes.validation.suites import SuiteOptions
from leakybayes.validation.suites.circuits.timing import learning, scalar, switch
from leakybayes.validation.suites.circuits.timing.candidates import Candidate
from leakybayes.validation.switch import by_switch

LEVELS = ("rate", "spiking")
PAPER = ReadySetGo()
PRIORS = {
    "Gaussian": PAPER.prior,
    "uniform": Uniform(600, 1000),
    "skewed": Mixture([0.5, 0.3, 0.15, 0.05], [550, 700, 900, 1200], [60, 100, 150, 200]),
    "bimodal": Mixture([1, 1], [600, 1100], [60, 60]),
}
NOISES = [(0.16, 0.1), *itertools.product((0.08, 0.25), (0.05, 0.15))]
Rows = Iterator[dict[str, object]]


def slopes() -> Rows:
    for level in LEVELS:
        spreads = scalar.measure(_candidate(TimingCircuit(level=level)), scalar.DESIGN, 30)
        stages = {stage: _mean(scalar.slopes(rows), 3) for stage, rows in spreads.groupby("stage")}
        yield {"level": level} | stages


def noise() -> Rows:
    for level, (wm, wp) in itertools.product(LEVELS, NOISES):
        model = TimingCircuit(level=level, wm=wm, wp=wp, prior=PAPER.prior)
        answers = _candidate(model).run(PAPER.sample(10_000, seed=1), "noise")
        fitted = lb.fit(BLS(prior=PAPER.prior), answers)
        ratios = {
            "CV/wm": (answers["measurement"] / answers["stimulus"]).std() / wm,
            "CV/wp": (answers["response"] / answers["estimate"]).std() / wp,
            "fitted/wm": fitted["wm"].item() / wm,
            "fitted/wp": fitted["wp"].item() / wp,
        }
        yield {"level": level, "wm": wm, "wp": wp} | {k: round(v, 3) for k, v in ratios.items()}


def policies() -> Rows:
    for level, (name, prior) in itertools.product(LEVELS, PRIORS.items()):
        circuit = _candidate(TimingCircuit(level=level))
        repeats = 12 if level == "rate" else 6
        learned = learning.learn(circuit, ReadySetGo(prior), learning.LATE_TRIALS[1], repeats)
        settled = learned.between(learning.SETTLED)
        observer = lb.simulate(
            BLS(prior=prior, wm=0.16), ReadySetGo(prior).sample(10**6, seed=1), seed=1
        )
        ideal, own = (
            ((run["estimate"] - run["stimulus"]) ** 2).mean() for run in (observer, settled)
        )
        yield {
            "level": level,
            "prior": name,
            "500": _mean(learned.policy_error(learning.EARLY_TRIALS)),
            "5,000": _mean(learned.policy_error(learning.LATE_TRIALS)),
            "efficiency": round(learned.efficiency().mean(), 3),
            "against its own measurements": round(float(ideal / own), 3),
        }


def cost() -> Rows:
    for level in LEVELS:
        shares = learning.shift_learned(_candidate(TimingCircuit(level=level)), 40)
        yield {"level": level, "down": _mean(150 * shares[::2]), "up": _mean(150 * shares[1::2])}


def switches() -> Rows:
    design = design_metamer(BLS(wm=0.16, wp=0.1), -150)
    edges = [0, 25, 50, 100, 200, 300, 450, 590]
    cases = {
        "two-process": (TimingCircuit(), []),
        "single policy, from the ideal": (PolicyCircuit(prior=PAPER.prior), []),
        "single policy, trained on both": (PolicyCircuit(), [design.metamer, design.original]),
        "single policy, trained on the original": (PolicyCircuit(), [design.original] * 2),
        "single policy, untrained": (PolicyCircuit(), []),
    }
    for level, (name, (model, practice)) in itertools.product(LEVELS, cases.items()):
        if level == "rate" or model.prior or isinstance(model, TimingCircuit):
            scores = switch.take_part(_candidate(model.replace(level=level)), design, 4, practice)
            yield {"level": level, "circuit": name} | {
                f"{first}–{stop}": _mean(by_switch(scores, "policy_deviation", first, stop), 0)
                for first, stop in itertools.pairwise(edges)
            }


def egger() -> Rows:
    design = dict.fromkeys(scalar.BASELINE_DESIGN, 1000)
    spread = scalar.measure(_candidate(EggerCircuit()), design, 30).loc["response"]
    for name, values in spread.groupby("stimulus").mean().round(1).items():
        yield {"": name} | values.to_dict() | {"slope": _mean(scalar.slopes(spread), 2)}


def _candidate(model: Model) -> Candidate:
    return Candidate("", model, SuiteOptions())


def _mean(values: ArrayLike, digits: int = 1) -> str:
    """Give the mean and its standard error."""
    return f"{np.mean(values):.{digits}f} ± {pd.Series(values).sem():.{digits}f}"


if __name__ == "__main__":
    for table in (slopes, noise, policies, cost, switches, egger):
        if table.__name__ in sys.argv[1:] or not sys.argv[1:]:
            print(f"\n{table.__name__}\n{pd.DataFrame(table()).to_string(index=False)}", flush=True)
