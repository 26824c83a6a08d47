"""Does the SD of measurement, and that of production, grow in proportion to the mean?"""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from leakybayes.circuits import Circuit, EggerCircuit
from leakybayes.model import Model
from leakybayes.validation import plots
from leakybayes.validation.report import Figure, Section, Threshold, near
from leakybayes.validation.suites.bench import Bench, Blocks, Need, Probe, Topic, experiment, probe
from leakybayes.validation.suites.circuits.timing.runs import (
    HAS_IDEAL,
    TIMING,
    answer,
    both_levels,
    reporting,
)
from leakybayes.validation.suites.contract import SuiteOptions

#: Intervals (ms), and the trials of each in one repeat. The ends say most about the slope.
DESIGN = {400.0: 400, 566.0: 30, 800.0: 30, 1131.0: 30, 1600.0: 250}
BASELINE: dict[str, Any] = {
    "design": {600.0: 200, 700.0: 50, 800.0: 50, 900.0: 50, 1000.0: 200},
    "repeats": 3,
}
SOURCES = {"measurement": reporting("measurement"), "production": reporting("estimate")}


@experiment
def spreads(bench: Bench, design: dict[float, int] | None = None, repeats: int = 0) -> pd.DataFrame:
    """Return the `mean` and `sd` (ms) of each noise, indexed by source, repeat and stimulus."""
    design, repeats = design or design_for(bench), repeats or (4 if bench.spiking else 16)
    once = np.repeat(list(design), list(design.values()))
    rng = np.random.default_rng(bench.options.seeds("scalar", 1))
    trials = pd.DataFrame(
        {"stimulus": np.concatenate([rng.permutation(once) for _ in range(repeats)])}
    )
    # A narrow prior would squeeze the estimates together, leaving no range to take a slope over.
    answers = answer(bench.on(bench.model.with_prior(None)), trials, "scalar")
    keys = [pd.Series(np.arange(len(trials)) // len(once), name="repeat"), answers["stimulus"]]

    def spread(values: pd.Series) -> pd.DataFrame:
        return pd.DataFrame({"mean": values.groupby(keys).mean(), "sd": values.groupby(keys).std()})

    sources = {"measurement": spread(answers["measurement"])} if "measurement" in answers else {}
    if "estimate" in answers:
        scale = spread(answers["estimate"])["mean"]
        sources["production"] = spread(answers["response"] / answers["estimate"]).mul(scale, axis=0)
    return pd.concat(sources or {"response": spread(answers["response"])}, names=["source"])


def _limit(bench: Bench) -> Threshold:
    return near(1, 0.04 if isinstance(bench.model, Circuit) and not bench.spiking else 0.08)


@probe(
    "slope of log SD on log mean",
    near(1, 0.08),
    limit=_limit,
    over="repeats",
    headline=("Is timing scalar?", "slope of log SD on log mean"),
)
def slope(bench: Bench, source: str = "response", **design: Any) -> list[float]:
    """Variability is scalar; counting a fixed Poisson clock would give 0.5."""
    # Return each repeat's slope between its shortest and longest interval.
    repeats = spreads(bench, **design).loc[source].groupby("repeat")
    with np.errstate(all="ignore"):
        ends = [np.log(rows.iloc[-1] / rows.iloc[0]) for _, rows in repeats]
        return [rise["sd"] / rise["mean"] for rise in ends]


@probe("CV over its Weber fraction", near(1, 0.1), HAS_IDEAL, over="repeats")
def realised_noise(bench: Bench, source: str) -> pd.Series:
    """At the shortest and longest interval, the noise is as large as the model says."""
    spread, noises = (
        spreads(bench).loc[source],
        dict(zip(SOURCES, bench.model.exact().noises, strict=True)),
    )
    cvs = (spread["sd"] / spread["mean"]).groupby("repeat")
    return (cvs.first() + cvs.last()) / 2 / noises[source].size


def design_for(bench: Bench) -> dict[float, int]:
    """Return `DESIGN`, or one like it inside the model's range."""
    shortest, longest = bench.model.stimulus_range()
    if 1.5 * shortest <= min(DESIGN) and 1.5 * max(DESIGN) <= longest:
        return DESIGN
    reach = min(2, (longest / shortest) ** 0.3)
    intervals = math.sqrt(shortest * longest) * np.geomspace(1 / reach, reach, len(DESIGN))
    return dict(zip(intervals.tolist(), DESIGN.values(), strict=True))


def _illustrate(bench: Bench, **others: pd.DataFrame) -> Blocks:
    text = (
        "Measurement is the time that the measuring cells stand for at Set. Production is the time "
        "of Go, taken relative to the estimate that the ramp was given. A model that reports "
        "neither is judged by its responses."
    )
    return [text, _figure({bench.name or "Model": spreads(bench), **others})]


def _built_in(options: SuiteOptions) -> Section:
    benches, control = both_levels(options), Bench(EggerCircuit(), options, "Egger circuit")
    checks = [bench.score(probe) for bench in benches for probe in BY_SOURCE]
    others = {bench.name: spreads(bench) for bench in benches[1:]}
    others[control.name] = spreads(control, **BASELINE)
    models = [bench.model for bench in (*benches, control)]
    blocks = _illustrate(benches[0], **others)
    return Section(TOPIC.title, blocks, [*checks, control.score(NOT_SCALAR)], models)


def _figure(spreads: dict[str, pd.DataFrame]) -> Figure:
    pooled = pd.concat(spreads, names=["model"]).groupby(["source", "model", "stimulus"]).mean()
    sources = list(pooled.index.unique("source"))
    figure, (panels,) = plots.new_figure(1, len(sources), squeeze=False)
    for axes, source in zip(panels, sources, strict=True):
        for name, colour in zip(spreads, plots.COLOURS, strict=False):
            if (source, name) in pooled.index:
                points = pooled.loc[source].loc[name]
                axes.loglog(points["mean"], points["sd"], "o", color=colour, ms=4, label=name)
        means, cv = pooled.loc[source, "mean"], (pooled["sd"] / pooled["mean"])[source].mean()
        span = np.array([means.min(), means.max()])
        axes.plot(span, cv * span, color=plots.BLACK, lw=0.8, zorder=0, label="Slope 1")
        plots.label(axes, "Mean (ms)", "SD (ms)", source.capitalize())
    plots.letter_panels(figure)
    return Figure(
        "timing-scalar", figure, "SD against mean at five intervals, on logarithmic axes."
    )


BY_SOURCE = [
    each.variant(source, reported, source=source)
    for source, reported in SOURCES.items()
    for each in (slope, realised_noise)
]
_RESPONSES_ONLY = Need(
    lambda bench: not any(need.met(bench) for need in SOURCES.values()),
    "Its measurement and production are checked apart.",
)
NOT_SCALAR = Probe(
    replace(
        slope.check, role="control", headline=None, meaning="The published circuit is not scalar."
    ),
    lambda bench: slope.measure(bench, **BASELINE),
)

TOPIC = Topic(
    "Timing: variability is scalar",
    Model,
    [*BY_SOURCE, slope.variant("response", _RESPONSES_ONLY)],
    _illustrate,
    TIMING,
    _built_in,
)
