from dataclasses import replace

import pytest

from leakybayes.circuits import EggerCircuit, PolicyCircuit, TimingCircuit
from leakybayes.model import Model, Output
from leakybayes.observers import BLS, DBM, RotationObserver
from leakybayes.seeds import random_stream
from leakybayes.tasks import Gaussian, ReadySetGo
from leakybayes.validation.report import Threshold
from leakybayes.validation.suites import Bench, SuiteOptions
from leakybayes.validation.suites.circuits.timing import learning, people, scalar, switch

RATE = {"level": "rate", "dt": 5}
PRIOR = ReadySetGo().prior
QUICK = SuiteOptions(quick=True)


class PoissonClock(Model):
    wm: float = 0.1
    wp: float = 0.2

    def exact(self, task=None):
        return BLS(wm=self.wm, wp=self.wp).knowing(task)

    def run(self, trials, options):
        rng = random_stream(options.seed)
        measured = 20.0 * rng.poisson(trials.numbers("stimulus") / 20)
        output = Output().add("measurement", measured).add("estimate", measured)
        return output.add("response", 2.0 * rng.poisson(measured / 2))


class Untrained(PolicyCircuit):
    def layer(self, preferred):
        return PolicyCircuit(**RATE).layer(preferred)


@pytest.fixture
def two_subjects(monkeypatch):
    """Enough for a model that is far from the threshold."""
    monkeypatch.setattr(switch, "SUBJECTS", 2)


def verdicts(model, *modules):
    """The status of each check that applies."""
    sections = [section for m in modules for section in m.TOPIC(replace(QUICK, model=model))]
    return {c.name: c.status for section in sections for c in section.checks if not c.skipped}


def status(model, probe):
    return Bench(model, QUICK).score(probe).status


def test_a_users_own_circuit_passes_every_check():
    found = verdicts(TimingCircuit(**RATE), scalar, learning, switch, people)
    assert list(found.values()) == ["pass"] * 14


@pytest.mark.parametrize("model", [DBM(alpha=0.7), RotationObserver()])
def test_other_models_are_not_applicable(model):
    assert not verdicts(model, scalar, learning, switch, people)


def test_a_poisson_clock_that_ignores_the_prior_fails_everything():
    assert list(verdicts(PoissonClock(), scalar, learning).values()) == ["fail"] * 10


def test_the_egger_circuit_is_not_scalar_and_an_ideal_observer_is():
    assert list(verdicts(EggerCircuit(), scalar).values()) == ["fail"]
    assert set(verdicts(BLS(), scalar).values()) == {"pass"}

    class Steady(PoissonClock):
        def run(self, trials, options):
            turns = trials.table.groupby("stimulus").cumcount().to_numpy()
            return Output().add("response", trials.numbers("stimulus") * (1 + (-1) ** turns / 10))

    assert status(EggerCircuit(), scalar.NOT_SCALAR) == "control"
    assert status(Steady(), scalar.NOT_SCALAR) == "fail"


def test_a_circuit_deaf_to_reward_fails_what_needs_the_cost(two_subjects):
    deaf = TimingCircuit(**RATE, cost_rate=0)
    for probe in (learning.shift_learned, learning.learns_metamer, switch.returns):
        assert status(deaf, probe) == "fail"


@pytest.mark.parametrize("share", [0, 1.5])
def test_the_cost_check_reads_responses_and_not_the_stored_shift(share):
    class Disconnected(TimingCircuit):
        def run(self, trials, options):
            output = super().run(trials, options)
            responses = output["response"] + (share - 1) * output["learned_shift"]
            return output.add("response", responses, unit="ms")

    assert status(Disconnected(**RATE), learning.shift_learned) == "fail"


def test_good_estimates_that_never_reach_the_responses_are_not_efficient():
    class Late(BLS):
        def run(self, trials, options):
            output = BLS(prior=PRIOR).run(trials, replace(options, seed=options.seed + 1))
            return output.add("response", output["response"] + 60)

    assert status(Late(), learning.efficiency) == "fail"
    assert status(BLS(prior=PRIOR), learning.efficiency) == "pass"


def test_responses_that_ignore_the_stimulus_do_not_count_as_regression():
    assert status(BLS(prior=Gaussian(750, 144), wm=2), learning.regression) == "fail"


def test_a_circuit_that_cannot_learn_does_not_deviate(two_subjects):
    assert status(TimingCircuit(**RATE, prior=PRIOR, cost_rate=0), switch.deviates) == "fail"


@pytest.mark.parametrize(("kind", "expected"), [(PolicyCircuit, "pass"), (Untrained, "fail")])
def test_only_a_converged_single_policy_stays(kind, expected, two_subjects):
    assert list(verdicts(kind(**RATE, prior=PRIOR), switch).values()) == [expected]


def test_missed_trials_fail_a_check_whatever_its_value():
    lenient = replace(learning.regression, limit=lambda bench: Threshold())
    check = Bench(TimingCircuit(**RATE, deadline=700), QUICK).score(lenient)
    assert (check.status, check.fault[:9]) == ("fail", "It missed")


def test_a_circuit_that_never_deviates_is_unlike_people(human_data):
    frozen = TimingCircuit(**RATE, prior=PRIOR, cost_rate=0)
    (section,) = people.TOPIC(SuiteOptions(data=human_data, model=frozen))
    assert [check.status for check in section.checks] == ["fail"]
