"""Do the cells behave like those of a monkey's frontal cortex in the same task?"""

from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib import colormaps

from leakybayes.circuits import Circuit
from leakybayes.validation import activity, plots
from leakybayes.validation.report import Figure, Table, at_most, between, near
from leakybayes.validation.suites.bench import (
    SPIKING,
    Bench,
    Blocks,
    Need,
    Topic,
    experiment,
    probe,
)
from leakybayes.validation.suites.circuits.timing.runs import TIMING, first_trials, spiking_bench
from leakybayes.validation.suites.circuits.timing.signatures import BINS, PRIORS, Population

#: For each signature: what it is, and its value and SD over bootstraps of 93 units from the
#: dorsomedial frontal cortex of monkey H (Sohn, Narain, Meirhaeghe & Jazayeri 2019).
MONKEY = {
    "median rate": ("Median rate from Ready to Go (Hz)", 6.0, np.nan),
    "high rate": ("90th percentile of the rate (Hz)", 19.5, np.nan),
    "speed slope": ("Production: slope of log speed on log interval", -1.38, 0.11),
    "varying share": ("Production: time-varying share of the rate", 0.29, 0.01),
    "production dimensions": ("Production: dimensions", 2.07, 0.19),
    "measurement dimensions": ("Measurement: dimensions", 2.08, 0.17),
    "speed ratio": ("Measurement: speed, short prior over long", 1.96, 0.22),
    "stretch": ("Measurement: stretch of time, long prior over short", 1.47, 0.04),
    "short turn": ("Measurement: turn across the short prior (degrees)", 83.0, 14.0),
    "long turn": ("Measurement: turn across the long prior (degrees)", 68.0, 13.0),
}
#: Under each prior a circuit has some trials to learn it, and is then recorded.
PRACTICE, RECORDED, REPEATS = 25, 100, 2

_QUESTION = "Does timing scale like monkey cortex?"


@experiment
def population(bench: Bench, repeat: int, recorded: int = RECORDED) -> Population:
    """Record the model under each prior, at five intervals as the monkey was."""
    seed = bench.options.seeds(f"cortex {repeat}", 1)[0]
    rng, count = np.random.default_rng(seed), PRACTICE + recorded
    sessions = [
        {"subject": name, "stimulus": np.linspace(*ends, 5)[rng.permutation(count) % 5]}
        for name, ends in PRIORS.items()
    ]
    trials = pd.concat(map(pd.DataFrame, sessions), ignore_index=True)
    naive = bench.on(bench.model.with_prior(None))
    run = naive.run(trials.assign(prior=trials["subject"]), seed, record=("spikes",))
    spikes = activity.Spikes.of(run).select(trials=trials.index % count >= PRACTICE)
    return Population.of(spikes, rng)


@experiment
def _signatures(bench: Bench, locked: bool = False) -> pd.DataFrame:
    cells = [population(bench, repeat) for repeat in range(REPEATS)]
    return pd.DataFrame([(one.locked_to_set() if locked else one).signatures() for one in cells])


@probe("Speed slope in production", between(-1.5, -0.8), headline=(_QUESTION, "speed slope"))
def scales(bench: Bench, locked: bool = False) -> pd.Series:
    """The population takes one path to Go, at a speed inverse to the interval."""
    return _signatures(bench, locked)["speed slope"]


@probe("Time-varying share of the rate in production", between(0.2, 0.7))
def varies(bench: Bench) -> pd.Series:
    """Much of the firing changes between Set and Go, and not all of it."""
    return _signatures(bench)["varying share"]


@probe("Dimensions of production", between(1.5, 3))
def dimensions(bench: Bench) -> pd.Series:
    """The path is curved, but lies in few dimensions."""
    return _signatures(bench)["production dimensions"]


@probe("90th percentile of the firing rate", at_most(30), unit="Hz")
def high_rate(bench: Bench) -> pd.Series:
    """Nine cells in ten fire no faster than those of cortex do."""
    return _signatures(bench)["high rate"]


@probe(
    "Stretch of time in measurement",
    near(MONKEY["stretch"][1], 0.2),
    role="finding",
    headline=(_QUESTION, "stretch in measurement"),
)
def stretches(bench: Bench) -> pd.Series:
    """Between Ready and Set, the path is run faster when short intervals are expected."""
    return _signatures(bench)["stretch"]


_locked = scales.variant("if activity were locked to Set", locked=True)
LOCKED = replace(
    _locked,
    check=replace(
        _locked.check,
        role="control",
        headline=None,
        meaning="The slowest trials' activity, cut short for the others, does not scale.",
    ),
)


def _illustrate(bench: Bench) -> Blocks:
    found = _signatures(bench)[list(MONKEY)]
    rows = pd.DataFrame(MONKEY.values(), columns=["signature", "monkey", "monkey_sd"]).assign(
        circuit=found.mean().to_numpy(), circuit_sem=found.sem().to_numpy()
    )
    caption = (
        "The monkey's figures are derived from recordings by Sohn, Narain, Meirhaeghe & Jazayeri "
        "(2019, Neuron): 93 units of dorsomedial frontal cortex, over nine days of monkey H, with "
        "the SD over bootstraps of units. The circuit's are of all its cells above 0.5 Hz."
    )
    text = (
        "The circuit learns a short prior (480 to 800 ms) and, apart, a long one (800 to 1,200 "
        "ms). Its spikes go through the same analysis as the monkey's. In the monkey, activity "
        "between Ready and Set already runs faster under the short prior: a stretch above 1. A "
        "circuit whose clock is the same under every prior has a stretch of 1."
    )
    return [text, _figure(population(bench, 0)), Table(rows, caption, name="timing-cortex")]


def _figure(cells: Population) -> Figure:
    paths = cells.producing.mean(axis=2).reshape(-1, BINS, cells.rates.size)
    paths = paths - paths.mean(axis=1, keepdims=True)
    axes = np.linalg.svd(paths.mean(axis=0), full_matrices=False).Vh[:2]
    responses, shares = cells.responses[..., 0].ravel(), (np.arange(BINS) + 0.5) / BINS
    figure, (timed, scaled, plane) = plots.new_figure(1, 3)
    for rank, group in enumerate(responses.argsort()):
        first, second = axes @ paths[group].T
        style = {"color": colormaps["viridis"](0.85 * rank / len(paths)), "lw": 1}
        name = f"{responses[group]:,.0f} ms" if rank in (0, len(paths) - 1) else None
        timed.plot(shares * responses[group], first, **style)
        scaled.plot(shares, first, label=name, **style)
        plane.plot(first, second, **style)
    plots.label(timed, "Time from Set (ms)", "First component")
    plots.label(scaled, "Share of the time to Go", "First component")
    plots.label(plane, "First component", "Second component")
    plots.letter_panels(figure)
    caption = (
        "The population from Set to Go, in eight groups of trials by prior and response: "
        "(a) in real time, (b) in rescaled time, and (c) in its first two principal components."
    )
    return Figure("timing-cortex", figure, caption)


def _names_its_events(bench: Bench) -> bool:
    run = first_trials(bench)
    return run is not None and "event" in run and {"ready", "set", "go"} <= set(run["event"])


def _takes_both_priors(bench: Bench) -> bool:
    shortest, longest = bench.model.stimulus_range()
    return shortest <= PRIORS["short"][0] and PRIORS["long"][1] <= longest


TOPIC = Topic(
    "Timing: the cells beside monkey cortex",
    Circuit,
    [scales, LOCKED, varies, dimensions, high_rate, stretches],
    _illustrate,
    [
        *TIMING,
        SPIKING,
        Need(_names_its_events, "The model does not report the events ready, set and go."),
        Need(_takes_both_priors, "The monkey's intervals, 480 to 1,200 ms, are beyond its range."),
    ],
    lambda options: [spiking_bench(options)],
)
