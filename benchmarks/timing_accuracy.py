"""The figures in docs/timing-circuits.md: the report's measures, at length and at three noises.

Run ``python -m benchmarks.timing_accuracy`` (about fifteen minutes), or name some of the tables.
Spiking circuits run at dt = 2 ms and rate circuits at 5 ms. No constant was tuned on these seeds.
"""

import itertools
import sys
import typing
from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

import leakybayes as lb
from leakybayes.circuits import EggerCircuit, PolicyCircuit, TimingCircuit
from leakybayes.circuits.timing.stage import SpikingStage
from leakybayes.model import Model
from leakybayes.observers import BLS
from leakybayes.tasks import Mixture, ReadySetGo, Uniform
from leakybayes.validation.suites import Bench, SuiteOptions
from leakybayes.validation.suites.circuits.timing import monkey, scalar, switch
from leakybayes.validation.switch import by_switch

SEEDS = (11, 12, 13)
LEVELS = {"spiking": 2, "rate": 5}
NOISES = [(0.16, 0.1), (0.08, 0.05), (0.25, 0.15)]
PAPER = ReadySetGo()
PRIORS = {
    "Gaussian": PAPER.prior,
    "uniform": Uniform(600, 1000),
    "skewed": Mixture([0.5, 0.3, 0.15, 0.05], [550, 700, 900, 1200], [60, 100, 150, 200]),
    "bimodal": Mixture([1, 1], [600, 1100], [60, 60]),
}
Rows = Iterator[dict[str, object]]


def slopes() -> Rows:
    """Slopes of log SD on log mean between 400 and 1,600 ms, and CVs over those asked for."""
    trials = pd.DataFrame({"stimulus": np.repeat([400.0, 1600.0], [900, 600])})
    for case, circuit in _cases():
        found = []
        for seed in SEEDS:
            run = _run(circuit.replace(prior_rate=0, cost_rate=0), trials, seed)
            relative = run["response"] / run["estimate"]
            run["production"] = relative * run.groupby("stimulus")["estimate"].transform("mean")
            ends = run.groupby("stimulus")[["measurement", "production", "response"]]
            rises = [np.log(each).diff().iloc[-1] for each in (ends.std(), ends.mean())]
            cv = (ends.std() / ends.mean()).mean()
            ratios = {"CV/wm": cv.iloc[0] / circuit.wm, "CV/wp": cv.iloc[1] / circuit.wp}
            found.append((rises[0] / rises[1]).to_dict() | ratios)
        yield case | _means(found, 2)


def policies() -> Rows:
    """RMS distance (ms) from estimate to ideal estimate, from a flat start, with rewards."""
    for (level, dt), (name, prior) in itertools.product(LEVELS.items(), PRIORS.items()):
        found = []
        for seed in SEEDS:
            trials = ReadySetGo(prior).sample(2500, seed=seed)
            run = _run(TimingCircuit(level=level, dt=dt), trials, seed)
            errors = run["estimate"] - BLS(prior, wm=0.16).policy(run["measurement"].to_numpy())
            found.append({"500–600": _rms(errors[500:600]), "2,000–2,500": _rms(errors[2000:])})
        worst = max(each["2,000–2,500"] for each in found)
        yield {"level": level, "prior": name} | _means(found, 0) | {"worst seed": round(worst, 1)}


def cost() -> Rows:
    """How far responses have moved (ms) in trials 550–600, from a circuit's with cost_rate=0."""
    tenfold = {"reward_peak": 1000, "reward_curvature": 1e-3}
    for case, naive in _cases():
        circuit, found = naive.replace(prior=PAPER.prior), []
        for seed in SEEDS:
            trials = PAPER.sample(600, seed=seed).assign(reward_peak=100, reward_curvature=1e-4)
            still = _run(circuit.replace(cost_rate=0), trials, seed)["response"]
            moved = {}
            for shift, scale in itertools.product((-150, 150), ({}, tenfold)):
                run = _run(circuit, trials.assign(cost_shift=shift, **scale), seed)
                moved[f"{shift:+}" + " ×10" * bool(scale)] = (run["response"] - still)[550:].mean()
            found.append(moved)
        worst = (pd.DataFrame(found).abs() - 150).abs().max(axis=None)
        yield case | _means(found, 0) | {"worst run is off by": round(worst)}


def cortex() -> Rows:
    """The signatures of `monkey.MONKEY`, from 200 trials under each prior."""
    for case, circuit in _cases(["spiking"]):
        cells = [monkey.population(_bench(circuit, seed), 0, 200) for seed in SEEDS]
        locked = [{"locked": each.locked_to_set().signatures()["speed slope"]} for each in cells]
        yield case | _means([each.signatures() for each in cells], 2) | _means(locked, 2)


def lesions() -> Rows:
    """Responses over intact ones after losing 20% of a stage; nothing is relearned."""
    for (case, naive), stage in itertools.product(
        _cases(["spiking"]), typing.get_args(SpikingStage)
    ):
        circuit, found = naive.replace(prior=PAPER.prior, cost_rate=0, deadline=2500), []
        for seed in SEEDS:
            trials = PAPER.sample(25, seed=seed)
            intact = _run(circuit, trials, seed)["response"]
            run = _run(circuit.replace(lesion=0.2, stage=stage), trials, seed)
            found.append(
                {"ratio": (run["response"] / intact).mean(), "missed": run["missed"].mean()}
            )
        yield case | {"stage": stage} | _means(found, 2)


def switches() -> Rows:
    """Estimate less ideal estimate (ms) after a switch, over three subjects' twelve switches."""
    edges = [0, 25, 50, 100, 200, 300, 450, 590]
    single = [
        ({"level": f"{level}, one policy"}, PolicyCircuit(level=level, dt=dt, prior=PAPER.prior))
        for level, dt in LEVELS.items()
    ]
    naive = PolicyCircuit(level="rate", dt=5)
    pair = switch.metamer_for(_bench(naive, SEEDS[0]))
    practice = {"untrained": [], "trained on both": [pair.metamer, pair.original]}
    single += [({"level": name}, naive) for name in practice]
    for case, circuit in [*_cases(), *single]:
        bench, earlier = _bench(circuit, SEEDS[0]), practice.get(case["level"], [])
        scores = switch.take_part(bench, switch.metamer_for(bench), len(SEEDS), earlier)
        yield case | {
            f"{first}–{stop}": _mean(by_switch(scores, "policy_deviation", first, stop), 0)
            for first, stop in itertools.pairwise(edges)
        }


def egger() -> Rows:
    """The Egger circuit's mean response and SD (ms), from 30,000 trials at each interval."""
    bench, design = _bench(EggerCircuit(), SEEDS[0]), dict.fromkeys(scalar.BASELINE["design"], 1000)
    spread = scalar.spreads(bench, design=design, repeats=30).loc["response"]
    slope = _mean(scalar.slope.measure(bench, design=design, repeats=30), 2)
    for name, values in spread.groupby("stimulus").mean().round(1).items():
        yield {"": name} | values.to_dict() | {"slope": slope}


def _cases(levels: typing.Iterable[str] = LEVELS) -> Iterator[tuple[dict, TimingCircuit]]:
    for level, (wm, wp) in itertools.product(levels, NOISES):
        case = {"level": level, "wm": wm, "wp": wp}
        yield case, TimingCircuit(**case, dt=LEVELS[level])


def _run(model: Model, trials: pd.DataFrame, seed: int) -> pd.DataFrame:
    run = lb.simulate(model, trials, seed=seed, progress=False)
    return run[["stimulus", "measurement", "estimate", "response", "missed"]].to_dataframe()


def _bench(model: Model, seed: int) -> Bench:
    return Bench(model, SuiteOptions(seed=seed))


def _rms(values: pd.Series) -> float:
    return float(np.sqrt(np.mean(values**2)))


def _mean(values: ArrayLike, digits: int) -> str:
    """Give the mean and its standard error."""
    return f"{pd.Series(values).mean():.{digits}f} ± {pd.Series(values).sem():.{digits}f}"


def _means(seeds: list[dict], digits: int) -> dict[str, str]:
    return {str(name): _mean(values, digits) for name, values in pd.DataFrame(seeds).items()}


if __name__ == "__main__":
    for table in (slopes, policies, cost, cortex, lesions, switches, egger):
        if table.__name__ in sys.argv[1:] or not sys.argv[1:]:
            rows = pd.DataFrame(table()).to_string(index=False)
            print(f"\n{table.__name__}: {table.__doc__}\n{rows}", flush=True)
