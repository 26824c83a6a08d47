"""Do the cells fire as cortical cells do: at low rates, and about as irregularly as Poisson?"""

import numpy as np

from leakybayes.circuits import ExpCircuit, SequenceCircuit
from leakybayes.claims import Claim
from leakybayes.validation import activity, plots
from leakybayes.validation.measures import Run
from leakybayes.validation.measures.activity import holding_cv2, holding_fano, holding_rate
from leakybayes.validation.report import Figure, Section, between
from leakybayes.validation.suites.bench import Bench, Blocks, Topic, claiming, experiment, probe
from leakybayes.validation.suites.circuits.sequences.runs import control, each, even_spacing, world
from leakybayes.validation.suites.contract import SuiteOptions

TRIALS, SEEDS, GAP = 30, 2, 1500.0
QUESTION = "Does it fire like cortex?"
QUIET = 0.1


@experiment
def recorded(bench: Bench) -> list[Run]:
    """Two seeds are enough, as each statistic is a median over hundreds of cells."""
    task = world(bench.model, even_spacing(bench.model, GAP))
    return [
        bench.run(task.sample(TRIALS, seed=seed), seed, task, record=("spikes",))
        for seed in bench.options.seeds("cortex", SEEDS)
    ]


@probe("Median rate while holding", between(1, 20), unit="Hz", headline=(QUESTION, "rate"))
def sparse(bench: Bench) -> np.ndarray:
    """The cells hold the memory at the rates of cortical persistent activity."""
    return each(holding_rate, recorded(bench))


@probe("CV₂ while holding", between(0.8, 1.3), headline=(QUESTION, "CV₂"))
def irregular(bench: Bench) -> np.ndarray:
    """Successive intervals differ about as much as a Poisson cell's, which has 1."""
    return each(holding_cv2, recorded(bench))


@probe("Fano factor while holding", between(0.8, 1.5), headline=(QUESTION, "Fano factor"))
def variable(bench: Bench) -> np.ndarray:
    """Given what is held, spike counts vary about as much as a Poisson cell's, which has 1."""
    return each(holding_fano, recorded(bench))


PROBES = (sparse, irregular, variable)


def _illustrate(*benches: Bench) -> Blocks:
    figure, (rates, intervals) = plots.new_figure(1, 2, sharey=True)
    for bench in benches:
        spikes, holding = activity.Spikes.of(recorded(bench)[0]), (bench.model.least_gap, None)
        name = f"noise = {bench.model.noise:g}"
        style = {"histtype": "stepfilled", "alpha": 0.6, "label": name}
        rates.hist(activity.rates(spikes, "outcome", holding), np.arange(0, 52, 2), **style)
        intervals.hist(activity.cv2(spikes, "outcome", holding), np.arange(0, 1.5, 0.05), **style)
    plots.label(rates, "Rate (Hz)", "Cells")
    plots.label(intervals, "CV₂", "")
    plots.letter_panels(figure)
    caption = f"Each cell's firing between outcomes, over {TRIALS} trials. Cortex has a CV₂ near 1."
    return [Figure("firing-statistics", figure, caption)]


def _built_in(options: SuiteOptions) -> Section:
    bench = Bench(ExpCircuit(), options)
    quiet = bench.on(bench.model.replace(noise=QUIET))
    checks = [*map(bench.score, PROBES), quiet.score(control(irregular, f"noise={QUIET}"))]
    return Section(TOPIC.title, _illustrate(bench, quiet), checks, [bench.model])


TOPIC = Topic(
    "It fires like cortex",
    SequenceCircuit,
    PROBES,
    _illustrate,
    [claiming(Claim.CORTICAL)],
    _built_in,
)
