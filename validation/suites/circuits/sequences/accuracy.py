"""Does the circuit compute its formula, at plausible firing rates?"""

from collections.abc import Sequence

import numpy as np

from leakybayes.circuits import ExpCircuit
from leakybayes.observers import SequenceModel
from leakybayes.validation.measures import Run
from leakybayes.validation.measures.activity import mean_rate
from leakybayes.validation.measures.sequences import rmse_to_formula
from leakybayes.validation.report import Figure, Section, Threshold, at_most, between
from leakybayes.validation.suites.bench import SPIKING, Bench, Blocks, Need, Topic, probe
from leakybayes.validation.suites.circuits.any_circuit import CIRCUIT, HALVES, halved
from leakybayes.validation.suites.circuits.sequences.runs import (
    ANY_SPACING,
    HAS_FORMULA,
    IRREGULAR,
    Spacing,
    each,
    headlined,
    learns_alpha,
    limited,
    predictions_figure,
    runs,
)
from leakybayes.validation.suites.contract import SuiteOptions

TRIALS = 60
QUESTION = "Does it compute EXP?"

#: What is changed from the default circuit, in words and as parameters.
RATE_CASES: dict[str, dict] = {
    "α = 0.7": {},
    "α = 0.9, prior (3, 1, 1, 1)": {"alpha": 0.9, "prior": (3, 1, 1, 1)},
}
#: The same for spiking cells, by the limit on the RMSE.
SPIKING_CASES: dict[float, dict[str, dict]] = {
    0.005: {
        **{f"α = {alpha}": {"alpha": alpha} for alpha in (0.3, 0.5, 0.7, 0.9)},
        "prior (3, 1)": {"prior": (3, 1)},
        "prior (0.5, 2)": {"prior": (0.5, 2)},
        "self-tuning off": {"self_tuning": False},
        "dt halved": {"dt": 0.5},
    },
    0.010: {f"noise {noise}": {"noise": noise} for noise in (0, 0.1, 0.5)},
    0.015: {f"{count} categories": {"prior": (1,) * count} for count in (3, 4)},
}


def _limit(bench: Bench) -> Threshold:
    shared = len(bench.model.prior) > 2
    return at_most((0.015 if shared else 0.010) if bench.spiking else 0.002)


@probe("RMSE to its formula", at_most(0.010), limit=_limit)
def follows_formula(
    bench: Bench,
    n_trials: int = TRIALS,
    spacing: Spacing | None = IRREGULAR,
    half_step: bool = False,
) -> np.ndarray:
    """The predictions follow the formula."""
    bench = halved(bench) if half_step else bench
    return each(rmse_to_formula, runs(bench, n_trials, spacing))


@probe("Mean firing rate", between(1, 40), SPIKING, unit="Hz")
def firing(bench: Bench, cases: Sequence[Sequence[Run]] = ()) -> np.ndarray:
    """The cells fire at cortical rates."""
    return np.max([each(mean_rate, case) for case in cases or [runs(bench, 2 * TRIALS)]], axis=0)


def built_in(options: SuiteOptions, circuit: ExpCircuit | None = None) -> Section:
    """Check a circuit at both levels, across volatilities and priors, on irregular trials."""
    circuit = circuit or ExpCircuit()
    rate = Bench(circuit.replace(level="rate"), options, "Rate circuit")
    spiking = Bench(circuit, options, "Spiking circuit")
    checks = [
        rate.on(rate.model.replace(**changes)).score(follows_formula.variant(case))
        for case, changes in RATE_CASES.items()
    ]
    cases = []
    for limit, variants in SPIKING_CASES.items():
        strict = limited(follows_formula, limit)
        for case, changes in variants.items():
            bench = spiking.on(circuit.replace(**changes))
            name = "RMSE" if len(bench.model.prior) == 2 else "with 3 or 4 categories"
            checks.append(bench.score(headlined(strict.variant(case), QUESTION, name)))
            cases.append(runs(bench, TRIALS, IRREGULAR))
    checks.append(spiking.score(firing.variant("highest of these cases", cases=cases)))
    text = (
        f"The spiking circuit has {circuit.neurons} leaky integrate-and-fire cells with membrane "
        f"noise of {circuit.noise:g} thresholds. Outcomes come 0.5 to 3 s apart, from the "
        "change-point task that the circuit assumes; unless stated, α = 0.7 and the prior is "
        "(1, 1). Each seed draws new cells, noise and trials."
    )
    blocks: Blocks = [text, _figure(runs(spiking, TRIALS, IRREGULAR)[0])]
    return Section(TOPIC.title, blocks, checks, models=[circuit, rate.model])


def _illustrate(bench: Bench) -> Blocks:
    text = (
        "Outcomes come from the change-point task that the model assumes. The thresholds are "
        "those of the built-in circuit at its default size, with any noise."
    )
    return [text, _figure(runs(bench, 2 * TRIALS)[0])]


def _figure(run: Run) -> Figure:
    subject = "The model's predictions and its formula's"
    return predictions_figure("prediction-and-exp", subject, run, run.model.formula())


TOPIC = Topic(
    "The circuit computes its formula",
    SequenceModel,
    [
        follows_formula.variant("even spacing", n_trials=2 * TRIALS, spacing=None),
        follows_formula.variant("0.5 to 3 s apart", ANY_SPACING),
        follows_formula.variant("dt halved", CIRCUIT, HALVES, spacing=None, half_step=True),
        firing,
    ],
    _illustrate,
    [HAS_FORMULA, Need(lambda bench: not learns_alpha(bench), "The model learns its α.")],
    built_in,
)
