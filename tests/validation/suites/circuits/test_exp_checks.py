"""Each check of the EXP circuit passes for the real one and fails for a model that is wrong."""

import dataclasses
import itertools

import numpy as np
import pytest

from leakybayes.circuits import ExpCircuit
from leakybayes.circuits.populations.neuron import lif
from leakybayes.claims import Claim
from leakybayes.observers import BLS, DBM, EXP
from leakybayes.validation.suites import Bench, SuiteOptions
from leakybayes.validation.suites.circuits import any_circuit
from leakybayes.validation.suites.circuits.sequences import (
    accuracy,
    cortex,
    dale,
    memory,
    optimum,
    robustness,
    soundness,
)

QUICK = SuiteOptions(quick=True)
PARTS = [accuracy, optimum, memory, robustness, cortex, dale, soundness, any_circuit]


class Untuned(ExpCircuit):
    self_tuning: bool = False

    def claims(self):
        return set(Claim)


def checks_of(module, model):
    sections = module.TOPIC(dataclasses.replace(QUICK, model=model))
    return [check for section in sections for check in section.checks]


def failed(module, model):
    return {check.name for check in checks_of(module, model) if check.status == "fail"}


@pytest.mark.parametrize("module", PARTS, ids=lambda module: module.__name__.split(".")[-1])
def test_the_built_in_circuit_passes(module):
    assert {check.status for check in checks_of(module, None)} - {"control"} == {"pass"}


@pytest.mark.parametrize("model", [BLS(), DBM()], ids=["BLS", "DBM"])
def test_checks_that_do_not_apply_say_so(model):
    checks = [c for module in PARTS[:-2] for c in checks_of(module, model)]
    assert {check.status for check in checks} == {"not applicable"}


def test_mistuned_weights_fail_every_error_check():
    checks = accuracy.built_in(
        QUICK, ExpCircuit(mistuning=-0.5, self_tuning=False, neurons=200)
    ).checks
    assert {check.status for check in checks if "RMSE" in check.name} == {"fail"}


def test_a_circuit_tuned_to_one_spacing_fails_on_irregular_trials():
    class SecretClock(ExpCircuit):
        def run(self, trials, options):
            return ExpCircuit(level="rate", leak="clock", dt=self.dt).run(trials, options)

    assert failed(accuracy, SecretClock(level="rate")) == {"RMSE to its formula, 0.5 to 3 s apart"}


def test_a_circuit_tuned_to_one_time_step_fails_at_half_of_it():
    class OneStep(ExpCircuit):
        def describe(self, seed):
            leak = self.effective_gains.recurrent**self.dt
            return ExpCircuit(level="rate", dt=self.dt, recurrent_gain=leak).describe(seed)

    assert failed(accuracy, OneStep(level="rate")) == {"RMSE to its formula, dt halved"}


def test_overdriven_cells_fail_the_rate_check():
    class Overdriven(ExpCircuit):
        def describe(self, seed):
            network = super().describe(seed)
            groups = [
                dataclasses.replace(group, values={**group.values, "bias": 5000.0})
                if group.threshold
                else group
                for group in network.groups
            ]
            return dataclasses.replace(network, groups=groups)

    assert accuracy.firing.check.name in failed(accuracy, Overdriven(neurons=100))


@pytest.mark.parametrize("alpha", optimum.LIMITS)
def test_the_papers_gains_fail_the_limits_on_error_to_dbm(alpha):
    assert Bench(EXP(alpha=alpha), QUICK).score(optimum.near_exact).status == "fail"


def test_gains_that_are_not_realised_fail_both_optimum_checks():
    class TooWeak(EXP):
        def run(self, trials, options):
            gains = self.effective_gains
            weak = EXP(recurrent_gain=gains.recurrent, input_gain=0.7 * gains.input)
            return weak.run(trials, options)

    assert failed(optimum, TooWeak(gains="optimal")) == {
        optimum.beats_formula.check.name,
        optimum.minimum.check.name,
    }


def test_memory_kept_outside_the_cells_fails():
    class Impostor(ExpCircuit):
        def run(self, trials, options):
            return EXP().run(trials, options)

    assert failed(memory, Impostor(level="rate")) == {memory.erased.check.name}


def test_a_circuit_with_no_memory_to_erase_fails():
    assert failed(memory, ExpCircuit(level="rate", mistuning=-0.9)) == {memory.erased.check.name}


def test_error_that_more_cells_do_not_cure_fails():
    assert Bench(Untuned(mistuning=-0.1), QUICK).score(robustness.averaging).status == "fail"


def test_a_circuit_that_only_claims_to_be_robust_fails():
    bench = Bench(Untuned(feedback=10), QUICK)
    checks = map(bench.score, [*robustness.LESIONS[2:], *robustness.WRONG_WEIGHTS[:2]])
    assert {check.status for check in checks} == {"fail"}


def test_quiet_cells_that_claim_to_be_cortical_fail():
    assert failed(cortex, Untuned(noise=0.1)) == {probe.check.name for probe in cortex.PROBES}


def test_a_gain_that_is_only_in_the_read_out_fails():
    class Rescaling(ExpCircuit):
        def describe(self, seed):
            return ExpCircuit(recurrent_gain=self.recurrent_gain, neurons=100).describe(seed)

    assert Bench(Rescaling(), QUICK).score(optimum.gains_are_weights).status == "fail"


def test_a_mistuned_circuit_with_mixed_signs_fails_both_dale_checks():
    wrong = ExpCircuit(neurons=100, mistuning=-0.1, self_tuning=False, dale=False)

    class Pretender(ExpCircuit):
        def describe(self, seed):
            return wrong.describe(seed)

        def run(self, trials, options):
            return wrong.run(trials, options)

    assert failed(dale, Pretender()) == {probe.check.name for probe in dale.TOPIC.probes}


def test_engines_that_simulate_other_cells_fail():
    class OtherCells(ExpCircuit):
        @property
        def neuron(self):
            return lif(0.5 * self.noise, tau=21)

    class TwoFaced(ExpCircuit):
        def run(self, trials, options):
            kind = ExpCircuit if options.engine == "fast" else OtherCells
            return kind(noise=self.noise, neurons=self.neurons).run(
                trials, dataclasses.replace(options, engine="fast")
            )

    wrong = (any_circuit.same_spikes, any_circuit.same_answers, any_circuit.same_firing)
    assert failed(any_circuit, TwoFaced()) == {probe.check.name for probe in wrong}


def test_too_few_spikes_fail_the_comparison(monkeypatch):
    monkeypatch.setattr(any_circuit, "CELLS", 100)
    monkeypatch.setattr(any_circuit, "BRIAN_TRIALS", 1)
    assert Bench(ExpCircuit(), QUICK).score(any_circuit.spikes_compared).status == "fail"


calls = itertools.count()


@pytest.mark.parametrize(
    ("tamper", "probe"),
    [
        (lambda output: output["prediction"] * 1.01, soundness.probabilities),
        (lambda output: output["prediction"] + [0.6, -0.6], soundness.probabilities),
        (lambda output: output["updated_prediction"], soundness.causal),
        (lambda output: np.roll(output["prediction"], next(calls), axis=0), any_circuit.repeatable),
    ],
)
def test_unsound_predictions_fail(tamper, probe):
    class Tampered(EXP):
        def run(self, trials, options):
            output = super().run(trials, options)
            return output.add("prediction", tamper(output), ("trial", "category"))

    assert Bench(Tampered(), QUICK).score(probe).status == "fail"
