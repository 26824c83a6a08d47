"""Does the circuit compute EXP, at plausible firing rates?"""

from dataclasses import replace

import numpy as np

from leakybayes.circuits import ExpCircuit
from leakybayes.circuits.circuit import Circuit
from leakybayes.observers import SequenceModel
from leakybayes.observers.sequences.gains import LeakyIntegrator
from leakybayes.validation.report import Check, Figure, Section, at_most
from leakybayes.validation.suites.circuits import dale
from leakybayes.validation.suites.circuits.runs import IRREGULAR, Runs, has_clock
from leakybayes.validation.suites.contract import SuiteOptions

TITLE = "The circuit computes EXP"
TRIALS = 120

RATE = Check("Rate circuit", at_most(0.002), "Without noise, it follows the EXP formula.")
BINARY = Check("Spiking circuit", at_most(0.010), "The spiking cells follow the EXP formula.")
M_ARY = Check(
    "Spiking circuit", at_most(0.015), "The cells follow EXP when shared among more categories."
)
FIRING = Check("Mean firing rate", at_most(40), "The cells fire at cortical rates.", unit="Hz")
HALF_STEP = "The accuracy does not rest on the size of the time step."

#: What is changed from the default circuit, in words and as parameters.
RATE_CASES = {"α = 0.7": {}, "α = 0.9, prior (3, 1, 1, 1)": {"alpha": 0.9, "prior": (3, 1, 1, 1)}}
SPIKING_CASES = {
    **{f"α = {alpha}": {"alpha": alpha} for alpha in (0.3, 0.5, 0.7, 0.9)},
    "prior (3, 1)": {"prior": (3, 1)},
    "prior (0.5, 2)": {"prior": (0.5, 2)},
    "3 categories": {"prior": (1, 1, 1)},
    "4 categories": {"prior": (1, 1, 1, 1)},
}


def part(options: SuiteOptions) -> list[Section]:
    model = options.model
    if model is None:
        return [built_in(ExpCircuit(), options)]
    if isinstance(model, SequenceModel) and claims_exp(model):
        return [own(model, options)]
    reason = "The model does not claim to compute EXP at a fixed α."
    checks = [replace(BINARY, name="RMSE to EXP").skip(reason), FIRING.skip(reason)]
    return [Section(TITLE, checks=checks, models=[model])]


def claims_exp(model: SequenceModel) -> bool:
    """Whether the model is a leaky integrator, or a circuit with an α that it does not learn."""
    fields = type(model).model_fields
    fixed_alpha = "alpha" in fields and "learning_rate" not in fields
    return fixed_alpha and isinstance(model, LeakyIntegrator | Circuit)


def built_in(circuit: ExpCircuit, options: SuiteOptions) -> Section:
    """Check a circuit at both levels, across volatilities and priors, on irregular trials."""

    def runs_of(cases: dict, **common: str) -> dict[str, Runs]:
        models = {case: circuit.replace(**changes, **common) for case, changes in cases.items()}
        return {case: Runs(model, options, TRIALS, IRREGULAR) for case, model in models.items()}

    rate, spiking = runs_of(RATE_CASES, level="rate"), runs_of(SPIKING_CASES)
    checks = [_error(runs, case) for case, runs in (*rate.items(), *spiking.items())]
    fastest = np.max(
        [runs.each(lambda run: run.attrs["mean_rate"]) for runs in spiking.values()], 0
    )
    checks.append(_half_step(Runs(circuit.replace(dt=circuit.dt / 2), options, TRIALS, IRREGULAR)))
    checks.append(replace(FIRING, name="Mean firing rate, highest of these cases").score(fastest))
    text = (
        f"The spiking circuit has {circuit.neurons} leaky integrate-and-fire cells with membrane "
        f"noise of {circuit.noise:g} thresholds. Outcomes come 0.5 to 3 s apart, from the "
        "change-point task that the circuit assumes; unless stated, α = 0.7 and the prior is "
        "(1, 1). Each seed draws new cells, noise and trials."
    )
    blocks: list[str | Figure] = [text, _figure(spiking["α = 0.7"])]
    return Section(TITLE, blocks, checks, models=[circuit, circuit.replace(level="rate")])


def own(model: SequenceModel, options: SuiteOptions) -> Section:
    """Check one model, at its own parameters, against the built-in circuit's thresholds."""
    even = Runs(model, options, 2 * TRIALS)
    checks = [_error(even, "even spacing")]
    uneven = replace(checks[0], name=checks[0].name.replace("even spacing", "0.5 to 3 s apart"))
    if has_clock(model):
        checks.append(uneven.skip("A clock leak is tuned to one spacing."))
    elif getattr(model, "least_gap", 0) > IRREGULAR[0]:
        checks.append(uneven.skip("The circuit needs more than 0.5 s between outcomes."))
    else:
        checks.append(Runs(model, options, TRIALS, IRREGULAR).follows_exp(uneven))
    if isinstance(model, Circuit) and model.dt >= 0.02:
        checks.append(_half_step(Runs(model.replace(dt=model.dt / 2), options, TRIALS)))
    if "mean_rate" in even.results[0].attrs:
        checks.append(FIRING.score(even.each(lambda run: run.attrs["mean_rate"])))
    else:
        checks.append(FIRING.skip("The model reports no firing rate."))
    text = (
        "Outcomes come from the change-point task that the model assumes. The thresholds are "
        "those of the built-in circuit, which has 800 cells and noise of 0.1 thresholds."
    )
    return Section(TITLE, [text, _figure(even)], checks, models=[model])


def _error(runs: Runs, case: str) -> Check:
    if "mean_rate" in runs.results[0].attrs or getattr(runs.model, "level", "") == "spiking":
        claim = BINARY if len(runs.model.prior) == 2 else M_ARY
        if getattr(runs.model, "dale", False):
            claim = replace(claim, threshold=dale.ERROR.threshold)
    else:
        claim = RATE if isinstance(runs.model, Circuit) else replace(RATE, name="Model")
    return runs.follows_exp(replace(claim, name=f"{claim.name}: RMSE to EXP, {case}"))


def _half_step(runs: Runs) -> Check:
    return replace(_error(runs, "dt halved"), meaning=HALF_STEP)


def _figure(runs: Runs) -> Figure:
    return runs.figure("prediction-and-exp", "The model's predictions and EXP's", exact=False)
