import pytest

from leakybayes.circuits import AdaptiveCircuit, ExpCircuit, Steps
from leakybayes.observers import AdaptiveEXP
from leakybayes.observers.sequences.base import prediction_output
from leakybayes.validation.report import Figure
from leakybayes.validation.suites import Bench, SuiteOptions
from leakybayes.validation.suites.circuits.adaptive import learning as adaptive
from leakybayes.validation.suites.circuits.sequences import accuracy, memory

OPTIONS = SuiteOptions()
SMALL = {"neurons": 100, "alpha": 0.5, "learning_rate": 0.05}


class Frozen(AdaptiveCircuit):
    """Claims a learning rate, but its synapse never changes."""

    def describe(self, seed):
        return AdaptiveCircuit(**dict(self) | {"learning_rate": 0}).describe(seed)


class Unsilenceable(AdaptiveCircuit):
    def stimulus(self, outcomes, onsets):
        return super().stimulus(outcomes, onsets) | {"silence": Steps([0], [0])}


def statuses(model, **options):
    (section,) = adaptive.TOPIC(SuiteOptions(model=model, **options))
    return {check.name: check.status for check in section.checks}


def test_the_built_in_section_passes_and_is_illustrated():
    section = adaptive.built_in(
        SuiteOptions(quick=True), AdaptiveCircuit(**SMALL | {"neurons": 300})
    )
    left_out = [check.name for check in section.checks if check.status != "pass"]
    assert len(left_out) == len(adaptive.SETTLING)
    assert all("mean α" in name for name in left_out)
    assert not any(check.status == "fail" for check in section.checks)
    assert sum(isinstance(block, Figure) for block in section.blocks) == 2


@pytest.mark.parametrize("model", [AdaptiveCircuit(**SMALL), AdaptiveEXP(learning_rate=0.05)])
def test_a_sound_model_of_ones_own_passes(model):
    found = statuses(model)
    spikes = isinstance(model, AdaptiveCircuit)
    assert found.pop(adaptive.FIRING.check.name) == ("pass" if spikes else "not applicable")
    assert set(found.values()) == {"pass"}


@pytest.mark.parametrize("level", ["rate", "spiking"])
def test_a_circuit_that_does_not_learn_fails(level):
    found = statuses(Frozen(level=level, **SMALL))
    for probe in (adaptive.follows, adaptive.tracks, adaptive.predicts):
        assert found[probe.check.name] == "fail"


def test_tracking_is_not_asked_of_a_rule_too_slow_for_it():
    found = statuses(AdaptiveCircuit(level="rate", learning_rate=0.001))
    for probe in (adaptive.tracks, adaptive.FIRING):
        assert found.pop(probe.check.name) == "not applicable"
    assert set(found.values()) == {"pass"}


def test_a_model_that_returns_no_alpha_is_judged_on_its_predictions():
    class Reticent(AdaptiveEXP):
        def run(self, trials, options):
            output = super().run(trials, options)
            return prediction_output(output["prediction"], output["updated_prediction"])

    found = statuses(Reticent())
    assert found[adaptive.follows.check.name] == "not applicable"
    assert found[adaptive.predicts.check.name] == "pass"


def test_other_models_are_passed_over():
    assert set(statuses(ExpCircuit()).values()) == {"not applicable"}


@pytest.mark.parametrize(("gains", "status"), [("optimal", "pass"), ("paper", "fail")])
def test_only_optimal_gains_settle_at_a_high_alpha(gains, status):
    circuit = AdaptiveCircuit(gains=gains, neurons=200)
    assert Bench(circuit, OPTIONS).score(adaptive.settles(adaptive.SETTLING[-1])).status == status


def test_memory_that_survives_silencing_fails():
    assert Bench(Unsilenceable(**SMALL), OPTIONS).score(memory.erased).status == "fail"


def test_cells_that_fire_too_fast_fail():
    class Excited(AdaptiveCircuit):
        def describe(self, seed):
            network = super().describe(seed)
            for pool in network.spiking_groups:
                pool.values["decoder"] /= 5
            return network

    assert Bench(Excited(**SMALL), SuiteOptions(quick=True)).score(accuracy.firing).status == "fail"


def test_engines_that_give_other_spikes_fail():
    class EngineDependent(AdaptiveCircuit):
        def start(self, options):
            rate = 0.0 if options.engine == "brian2" else 1.0
            return AdaptiveCircuit(**dict(self) | {"learning_rate": rate}).start(options)

    circuit = EngineDependent(neurons=100, dt=2)
    assert Bench(circuit, OPTIONS).score(adaptive.same_spikes).status == "fail"
