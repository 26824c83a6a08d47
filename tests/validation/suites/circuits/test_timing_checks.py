from dataclasses import replace

import numpy as np
import pytest

from leakybayes.circuits import EggerCircuit, PolicyCircuit, TimingCircuit
from leakybayes.model import Model, Output
from leakybayes.observers import BLS, DBM, RotationObserver
from leakybayes.seeds import random_stream
from leakybayes.tasks import ReadySetGo
from leakybayes.validation.suites import SuiteOptions
from leakybayes.validation.suites.circuits import timing
from leakybayes.validation.suites.circuits.timing import learning, people, scalar, switch
from leakybayes.validation.suites.circuits.timing.candidates import Candidate

RATE = {"level": "rate", "dt": 5}
PRIOR = ReadySetGo().prior
QUICK = SuiteOptions(quick=True)


class PoissonClock(Model):
    wm: float = 0.1
    wp: float = 0.2

    def run(self, trials, options):
        rng = random_stream(options.seed)
        measured = 20.0 * rng.poisson(trials.numbers("stimulus") / 20)
        output = Output().add("measurement", measured).add("estimate", measured)
        return output.add("response", 2.0 * rng.poisson(measured / 2))


class Untrained(PolicyCircuit):
    def middle_stages(self, preferred, centres):
        return PolicyCircuit(**RATE).middle_stages(preferred, centres)


def statuses(*sections):
    return {check.name: check.status for section in sections for check in section.checks}


def verdicts(module, model):
    return statuses(module.section([Candidate("It", model, QUICK)]))


def test_a_users_own_circuit_passes_every_check():
    found = statuses(*timing.part(replace(QUICK, model=TimingCircuit(**RATE))))
    assert found.pop(people.MATCH.name) == "not applicable"
    assert list(found.values()) == ["pass"] * 14


@pytest.mark.parametrize("model", [DBM(alpha=0.7), RotationObserver()])
def test_other_models_are_not_applicable(model):
    assert set(statuses(*timing.part(SuiteOptions(model=model))).values()) == {"not applicable"}


def test_a_poisson_clock_that_ignores_the_prior_fails_everything():
    found = verdicts(scalar, PoissonClock()) | verdicts(learning, PoissonClock())
    assert list(found.values()) == ["fail"] * 10


def test_the_egger_circuit_is_not_scalar_and_an_ideal_observer_is():
    assert list(verdicts(scalar, EggerCircuit()).values()) == ["fail"]
    assert set(verdicts(scalar, BLS()).values()) == {"pass"}

    class Steady(PoissonClock):
        def run(self, trials, options):
            return Output().add("response", BLS().run(trials, options)["response"])

    found = statuses(scalar.section([], Candidate("It", Steady(), QUICK)))
    assert list(found.values()) == ["fail"]


def test_a_circuit_deaf_to_reward_fails_what_needs_the_cost():
    deaf = TimingCircuit(**RATE, cost_rate=0)
    found = verdicts(learning, deaf) | verdicts(switch, deaf)
    failed = {name for name, status in found.items() if status == "fail"}
    assert failed >= {f"It: {c.name}" for c in (learning.COST, learning.METAMER, switch.RETURNS)}


def test_a_circuit_that_cannot_learn_does_not_deviate():
    frozen = TimingCircuit(**RATE, prior=PRIOR, cost_rate=0)
    assert verdicts(switch, frozen)[f"It: {switch.DEVIATES.name}"] == "fail"


@pytest.mark.parametrize(("kind", "status"), [(PolicyCircuit, "pass"), (Untrained, "fail")])
def test_only_a_converged_single_policy_stays(kind, status):
    assert list(verdicts(switch, kind(**RATE, prior=PRIOR)).values()) == [status]


def test_missed_trials_fail_a_check_whatever_its_value():
    hasty = Candidate("It", TimingCircuit(**RATE, deadline=700), QUICK)
    hasty.run(ReadySetGo().sample(50, seed=1), "test")
    check = hasty.score(scalar.SLOPE, np.ones(3))
    assert (check.status, check.fault[:9]) == ("fail", "It missed")


def test_a_circuit_that_never_deviates_is_unlike_people(human_data):
    frozen = TimingCircuit(**RATE, prior=PRIOR, cost_rate=0)
    section = people.section(frozen, SuiteOptions(data=human_data, model=frozen))
    assert [check.status for check in section.checks] == ["fail"]
