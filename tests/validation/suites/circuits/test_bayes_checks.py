"""The checks of a nonlinear model pass for the real one, and fail for models that only claim it."""

import numpy as np
import pytest

from leakybayes.circuits import BayesCircuit, ExpCircuit, QuadraticFlow
from leakybayes.claims import Claim
from leakybayes.model import RunOptions
from leakybayes.observers import DBM
from leakybayes.validation.measures import Run
from leakybayes.validation.suites import SuiteOptions
from leakybayes.validation.suites.circuits.sequences import bayes


class Boastful(ExpCircuit):
    def claims(self):
        return {Claim.BEATS_LINEAR}


def statuses(model):
    (section,) = bayes.TOPIC(SuiteOptions(quick=True, model=model))
    return [check.status for check in section.checks]


def test_the_spiking_circuit_passes_and_its_cost_is_drawn():
    model = BayesCircuit(alpha=0.9, neurons=900)
    (section,) = bayes.TOPIC(SuiteOptions(quick=True, model=model))
    assert [check.status for check in section.checks] == ["pass"] * 4
    assert section.blocks[-1].name == "cost-of-bayes"


def test_they_apply_to_any_model_that_makes_the_claim():
    assert statuses(QuadraticFlow(alpha=0.9)) == ["pass"] * 4
    assert set(statuses(QuadraticFlow(dimensions=1))) == {"not applicable"}


def test_a_linear_circuit_fails():
    assert statuses(Boastful(alpha=0.9, level="rate", gains="optimal"))[:2] == ["fail"] * 2
    assert statuses(Boastful(alpha=0.9, level="rate", input_gain=0.2))[2] == "fail"
    assert statuses(Boastful(alpha=0.9, level="rate"))[3] == "fail"


@pytest.mark.parametrize("prior", [(1, 1), (3, 1), (1, 2, 1)])
def test_the_learning_rate_read_from_the_dbms_predictions_is_its_own(prior):
    exact = DBM(alpha=0.8, prior=prior)
    run = Run.simulate(exact, exact.usual_task().sample(100, seed=1), RunOptions(seed=1))
    np.testing.assert_allclose(*bayes.learning_rates(run, exact))
