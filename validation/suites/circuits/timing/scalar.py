"""Does the SD of each stage grow in proportion to its mean?"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from leakybayes.validation import plots
from leakybayes.validation.report import Check, Figure, Section, at_least, near
from leakybayes.validation.suites.circuits.timing.candidates import Candidate

#: Intervals (ms), and the trials of each in one repeat. The ends say most about the slope.
DESIGN = {400.0: 400, 566.0: 50, 800.0: 50, 1131.0: 50, 1600.0: 400}
BASELINE_DESIGN = {600.0: 200, 700.0: 50, 800.0: 50, 900.0: 50, 1000.0: 200}
NOISES = {"measurement": "wm", "production": "wp"}

SLOPE = Check(
    "slope of log SD on log mean",
    near(1, 0.08),
    "Variability is scalar; counting a fixed Poisson clock would give 0.5.",
    over="repeats",
)
RATE_SLOPE = replace(SLOPE, threshold=near(1, 0.04))
NOT_SCALAR = replace(
    SLOPE, threshold=at_least(2), meaning="The published circuit is far from scalar."
)
CV = Check(
    "CV over its Weber fraction",
    near(1, 0.1),
    "wm and wp set the noise as they say.",
    over="repeats",
)


def section(candidates: Sequence[Candidate], baseline: Candidate | None = None) -> Section:
    spreads = {
        each.name: measure(each, design_for(each), 4 if each.spiking else 10) for each in candidates
    }
    checks = [check for each in candidates for check in _checks(each, spreads[each.name])]
    if baseline:
        spreads[baseline.name] = measure(baseline, BASELINE_DESIGN, 3)
        checks.append(baseline.score(NOT_SCALAR, slopes(spreads[baseline.name])))
    text = (
        "Measurement is the time that the measuring cells stand for at Set. Production is the time "
        "of Go, taken relative to the estimate that the ramp was given. A model that reports "
        "neither is judged by its responses."
    )
    return Section("Timing: variability is scalar", [text, _figure(spreads)], checks)


def measure(candidate: Candidate, design: dict[float, int], repeats: int) -> pd.DataFrame:
    """Return the `mean` and `sd` (ms) of each stage, indexed by stage, repeat and stimulus."""
    once = np.repeat(list(design), list(design.values()))
    rng = np.random.default_rng(candidate.options.seeds("scalar", 1))
    trials = pd.DataFrame(
        {"stimulus": np.concatenate([rng.permutation(once) for _ in range(repeats)])}
    )
    # A narrow prior would squeeze the estimates together, leaving no range to take a slope over.
    free = {"prior": None} if candidate.circuit or _has_optional_prior(candidate) else {}
    answers = candidate.run(trials, "scalar", **free)
    keys = [pd.Series(np.arange(len(trials)) // len(once), name="repeat"), answers["stimulus"]]

    def spread(values: pd.Series) -> pd.DataFrame:
        return pd.DataFrame({"mean": values.groupby(keys).mean(), "sd": values.groupby(keys).std()})

    stages = {"measurement": spread(answers["measurement"])} if "measurement" in answers else {}
    if "estimate" in answers:
        scale = spread(answers["estimate"])["mean"]
        stages["production"] = spread(answers["response"] / answers["estimate"]).mul(scale, axis=0)
    return pd.concat(stages or {"response": spread(answers["response"])}, names=["stage"])


def slopes(spread: pd.DataFrame) -> list[float]:
    """Return each repeat's slope between its shortest and longest interval."""
    with np.errstate(all="ignore"):
        ends = [np.log(rows.iloc[-1] / rows.iloc[0]) for _, rows in spread.groupby("repeat")]
        return [rise["sd"] / rise["mean"] for rise in ends]


def _has_optional_prior(candidate: Candidate) -> bool:
    field = type(candidate.model).model_fields.get("prior")
    return field is not None and field.default is None


def design_for(candidate: Candidate) -> dict[float, int]:
    """Return `DESIGN`, or one like it inside the model's range."""
    shortest, longest = candidate.interval_range
    if 1.5 * shortest <= min(DESIGN) and 1.5 * max(DESIGN) <= longest:
        return DESIGN
    reach = min(2, (longest / shortest) ** 0.3)
    intervals = math.sqrt(shortest * longest) * np.geomspace(1 / reach, reach, len(DESIGN))
    return dict(zip(intervals.tolist(), DESIGN.values(), strict=True))


def _checks(candidate: Candidate, spreads: pd.DataFrame) -> Iterator[Check]:
    claim = RATE_SLOPE if candidate.circuit and not candidate.spiking else SLOPE
    for stage, spread in spreads.groupby("stage"):
        yield candidate.score(claim, slopes(spread), str(stage))
        if weber := getattr(candidate.model, NOISES.get(str(stage), ""), None):
            cvs = (spread["sd"] / spread["mean"]).groupby("repeat").mean()
            yield candidate.score(CV, cvs / weber, str(stage))


def _figure(spreads: dict[str, pd.DataFrame]) -> Figure:
    pooled = pd.concat(spreads, names=["model"]).groupby(["stage", "model", "stimulus"]).mean()
    stages = list(pooled.index.unique("stage"))
    figure, (panels,) = plots.new_figure(1, len(stages), squeeze=False)
    for axes, stage in zip(panels, stages, strict=True):
        for name, colour in zip(spreads, plots.COLOURS, strict=False):
            if (stage, name) in pooled.index:
                points = pooled.loc[stage].loc[name]
                axes.loglog(points["mean"], points["sd"], "o", color=colour, ms=4, label=name)
        means, cv = pooled.loc[stage, "mean"], (pooled["sd"] / pooled["mean"])[stage].mean()
        span = np.array([means.min(), means.max()])
        axes.plot(span, cv * span, color=plots.BLACK, lw=0.8, zorder=0, label="Slope 1")
        plots.label(axes, "Mean (ms)", "SD (ms)", stage.capitalize())
    plots.letter_panels(figure)
    return Figure(
        "timing-scalar", figure, "SD against mean at five intervals, on logarithmic axes."
    )
