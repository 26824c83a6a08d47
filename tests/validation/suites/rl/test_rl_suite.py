"""The suite runs without JAX, and a wrong model fails each of its checks."""

import importlib.util
import json

import pytest

import leakybayes as lb
from leakybayes.observers import DDPG, DQN, TabularQ
from leakybayes.validation.suites.rl import claims, runs


@pytest.fixture(scope="module")
def switches():
    return runs.Switches.draw(20, seed=1)


@pytest.fixture(scope="module")
def ideal(switches):
    return switches.scores(switches.observer)


@pytest.fixture(scope="module")
def tabular(switches):
    return switches.scores(TabularQ())


def test_report_without_jax_or_people(tmp_path, monkeypatch):
    find_spec = importlib.util.find_spec
    monkeypatch.setattr(
        "importlib.util.find_spec", lambda name, *a: name != "jax" and find_spec(name, *a)
    )
    monkeypatch.setattr(runs, "REPEATS", 4)
    lb.validate(suite="rl", quick=True, output=tmp_path)
    checks = {c["name"]: c for c in json.loads((tmp_path / "results.json").read_text())["checks"]}
    assert checks["TabularQ: RMS distance to the ideal policy"]["status"] == "pass"
    assert checks["DDPG's actor: parameters"]["status"] == "pass"
    assert checks["TabularQ: comes back more slowly than people"]["status"] == "not applicable"
    assert "needs the rl extra" in checks["DQN: leaves the optimal policy"]["note"]
    assert len(list((tmp_path / "figures").glob("figure-s*.svg"))) == 4


def test_other_network_sizes_fail():
    checks = claims.size_checks(DQN(hidden_units=63), DDPG(hidden_units=64))
    assert [check.status for check in checks] == ["fail"] * 3


@pytest.mark.parametrize("wrong", [{"training_trials": 2000}, {"initial_value": 0}])
def test_a_poorly_trained_agent_is_not_near_the_ideal(switches, wrong):
    distance = runs.policy_distance(TabularQ(**wrong), switches.observer)
    assert claims.near_ideal("Q").score(distance).status == "fail"


def test_an_ideal_observer_does_not_leave_the_policy(ideal, tabular):
    assert claims.leaves("Q").score(claims.weakest_dip([tabular])).status == "pass"
    assert claims.leaves("Q").score(claims.weakest_dip([tabular, ideal])).status == "finding"


def test_an_ideal_observer_is_not_slower(ideal, tabular):
    assert claims.slower("Q").score(claims.weakest_lag([tabular], ideal)).status == "pass"
    assert claims.slower("Q").score(claims.weakest_lag([ideal], tabular)).status == "finding"


def test_an_agent_that_explores_little_adds_no_scatter(switches, tabular):
    wild = switches.scores(TabularQ(exploration_rule="uniform"))
    assert claims.SCATTERS.score(claims.added_scatter(wild, tabular)).status == "pass"
    assert claims.SCATTERS.score(claims.added_scatter(tabular, wild)).status == "finding"
    assert claims.SCATTERS.score(claims.added_scatter(tabular, tabular)).status == "finding"
