"""How often fits and comparisons are right, on simulated people.

Run ``python -m benchmarks.fit_accuracy [part ...]``. All parts take about five minutes.
"""

import sys
import time
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

import leakybayes as lb
from leakybayes.observers import BLS, DBM, EXP, FBM, DeltaRule, TrackingBLS
from leakybayes.validation.comparison import usual_models
from leakybayes.validation.fitting import simulate_responses

SEED = 7
NOISE: dict[str, dict[str, Any]] = {
    "choice": {"exponent": 3},
    "report": {"report_sd": 0.1},
    "reaction_time": {"rt_base": 400, "rt_slope": -150, "rt_sd": 60, "rt_skew": 1},
}


def sequences(people: int, each: int, seed: int, categories: int = 2) -> pd.DataFrame:
    task = lb.tasks.ChangePoint(alpha=0.8, prior=(1,) * categories)
    trials = task.sample(people * each, seed=seed)[["outcome"]]
    return trials.assign(subject=trials.index // each)


def accuracy(fits: xr.Dataset, name: str, truth: Any) -> tuple[float, float]:
    """Return the RMSE of a parameter, and the share of its intervals that hold the truth."""
    covered = (fits[f"{name}_low"] <= truth) & (truth <= fits[f"{name}_high"])
    return float(np.sqrt(((fits[name] - truth) ** 2).mean())), float(covered.mean())


def guessers() -> Iterator[str]:
    """Studies of 1 to 8 people with 100 trials each, over 2 to 4 categories; half are biased."""
    rng, named = np.random.default_rng(SEED), 0
    for study in range(100):
        count, people = rng.integers(2, 5), rng.integers(1, 9)
        trials = sequences(people, 100, SEED + study, count)
        biases = rng.dirichlet(np.full(count, 3 if study % 2 else 1e9), people)
        trials["choice"] = np.concatenate([rng.choice(count, 100, p=bias) for bias in biases])
        found = lb.compare(usual_models(trials), trials, folds=0)
        named += found.attrs["best"] != "No learning"
    yield f"A learner is named in {named} of 100 studies of guessers"


def learners() -> Iterator[str]:
    """The visual search of Ryali et al.: 11 people with 540 trials each."""
    prior = {"prior": (1, 1, 1)}
    models = [DBM(alpha=0.75, **prior), EXP(alpha=0.75, **prior)]
    models += [DeltaRule(rate=0.2, **prior), FBM(**prior)]
    trials = lb.tasks.VisualSearch(subjects=11).sample(540, seed=1)
    found = lb.recover(
        models, trials, response="choice", values=NOISE["choice"], repeats=30, seed=1
    )
    for name in ("confusion", "group_confusion", "sd", "coverage"):
        yield found[name].to_pandas().round(3).to_string()


def strays() -> Iterator[str]:
    """100 people with 1,000 trials each, 1% of whose responses are replaced."""
    trials, rng = sequences(100, 1000, SEED), np.random.default_rng(SEED)
    stray, size = rng.random(len(trials)) < 0.01, len(trials)
    for column, noise in NOISE.items():
        clean = simulate_responses(DBM(alpha=0.8), trials, response=column, seed=SEED, **noise)
        kinds = {
            "choice": {"random": rng.integers(2, size=size), "opposite": 1 - clean[column]},
            "report": {"random": rng.random(size), "slider at 0": 0},
            "reaction_time": {
                "1 to 5 s": rng.uniform(1e3, 5e3, size),
                "taps": rng.uniform(0, 99, size),
            },
        }[column]
        usual = accuracy(lb.fit(DBM(), clean), "alpha", 0.8)
        yield f"{column}, clean: RMSE of α {usual[0]:.4f}, coverage {usual[1]:.0%}"
        for kind, responses in kinds.items():
            spoilt = clean.assign(**{column: clean[column].mask(stray, responses)})
            error, coverage = accuracy(lb.fit(DBM(), spoilt), "alpha", 0.8)
            yield f"{column}, {kind}: {error / usual[0]:.2f}× that, coverage {coverage:.0%}"


def covariates() -> Iterator[str]:
    """100 people with 500 trials each."""
    trials = sequences(100, 500, SEED)
    trials["angle"] = np.random.default_rng(SEED).normal(5, 10, len(trials))
    for column, weight in (("choice", 0.1), ("report", 0.005), ("reaction_time", 2.0)):
        options = {"response": column, "covariates": "angle"}
        values = NOISE[column] | {"angle_weight": weight}
        people = simulate_responses(EXP(alpha=0.8), trials, seed=SEED, **options, **values)
        fits = lb.fit(EXP(), people, **options)
        for name, truth in (("angle_weight", weight), ("alpha", 0.8)):
            yield "{}, {} = {}: RMSE {:.2g}, coverage {:.0%}".format(
                column, name, truth, *accuracy(fits, name, truth)
            )


def conditions() -> Iterator[str]:
    """100 people with 300 trials in each of two conditions."""
    intervals = lb.tasks.ReadySetGo().sample(60_000, seed=SEED)[["stimulus"]]
    labels = {"subject": intervals.index // 600, "session": intervals.index // 300 % 2}
    intervals, outcomes = intervals.assign(**labels), sequences(100, 600, SEED).assign(**labels)

    def chooser(value: float) -> pd.DataFrame:
        return simulate_responses(
            EXP(alpha=value), outcomes, response="choice", exponent=3, seed=SEED
        )

    def timer(value: float) -> pd.DataFrame:
        return intervals.assign(response=lb.simulate(BLS(wm=value), intervals, seed=SEED).response)

    for model, name, values, make in (
        (EXP(), "alpha", (0.6, 0.85), chooser),
        (BLS(), "wm", (0.1, 0.2), timer),
    ):
        first, second = map(make, values)
        fits = lb.fit(model, first.where(first["session"] == 0, second), vary={name: "session"})
        for label, truth in enumerate(values):
            found = accuracy(fits, f"{name}[{label}]", truth)
            yield "{}[{}] = {}: RMSE {:.2g}, coverage {:.0%}".format(name, label, truth, *found)
    run = lb.simulate(TrackingBLS(prior_rate=0.2), intervals, seed=SEED)
    found = accuracy(lb.fit(TrackingBLS(), run), "prior_rate", 0.2)
    yield "TrackingBLS, prior_rate = 0.2: RMSE {:.2g}, coverage {:.0%}".format(*found)


def hierarchy(studies: int = 10, seed: int = SEED) -> Iterator[str]:
    """Studies of 30 people with 100 choices each: logit α ~ N(1, 0.5), ln exponent ~ N(1, 0.3)."""
    rng = np.random.default_rng(seed)
    everyone = 1 / (1 + np.exp(-rng.normal(1, 0.5, 100_000)))
    for kind in (EXP, DBM):
        errors, seconds, covered = [], np.zeros(2), []
        for study in range(studies):
            alphas, trials = rng.choice(everyone, 30), sequences(30, 100, seed + study)
            people = pd.concat(
                simulate_responses(
                    kind(alpha=alpha),
                    person,
                    response="choice",
                    exponent=rng.lognormal(1, 0.3),
                    seed=int(rng.integers(2**31)),
                )
                for alpha, (_, person) in zip(alphas, trials.groupby("subject"), strict=True)
            )
            for index, hierarchical in enumerate((False, True)):
                started = time.process_time()
                fits = lb.fit(kind(), people, hierarchical=hierarchical)
                seconds[index] += time.process_time() - started
                errors.append(accuracy(fits, "alpha", alphas))
            truths = (("mean", everyone.mean()), ("sd", everyone.std()))
            group = [accuracy(fits, f"alpha_group_{name}", truth)[1] for name, truth in truths]
            covered.append([errors[-1][1], *group, fits["converged"].mean()])
        apart, together = np.sqrt(np.mean(np.square(errors)[:, 0].reshape(-1, 2), axis=0))
        yield (
            f"{kind.__name__}: RMSE of α {apart:.3f} apart and {together:.3f} together "
            f"({apart / together:.2f}×), in {seconds[1] / seconds[0]:.1f}× the time. Covered: "
            "people {:.0%}, group mean {:.0%}, group SD {:.0%}. Converged: {:.0%}"
        ).format(*np.mean(covered, axis=0))


PARTS = (guessers, learners, strays, covariates, conditions, hierarchy)

if __name__ == "__main__":
    warnings.simplefilter("once", lb.LeakyBayesWarning)
    for part in PARTS:
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            print(part.__doc__, *part(), "", sep="\n", flush=True)
