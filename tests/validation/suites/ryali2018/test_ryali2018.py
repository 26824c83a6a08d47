import json

import numpy as np
import pytest

import leakybayes as lb
from leakybayes.observers import DBM, EXP, FBM, AdaptiveDBM, AdaptiveEXP, DeltaRule
from leakybayes.trials import Trials
from leakybayes.validation.suites import SuiteOptions
from leakybayes.validation.suites.ryali2018 import adaptive, search, stable, theory, volatile
from leakybayes.validation.suites.ryali2018.models import PaperModels, Replication


class Clairvoyant(DBM):
    """Is told of every change point."""

    def run(self, trials, options):
        told = Trials(trials.table.assign(block=trials.table["change"].cumsum()))
        output = FBM(prior=self.prior).run(told, options)
        output["prediction"][1:] = output["updated_prediction"][:-1]
        output["learning_rate"][:] = np.roll(output["learning_rate"], 1)
        return output


class Faulty(EXP):
    def run(self, trials, options):
        output = super().run(trials, options)
        output.faults.append("it saturated")
        return output


def delta_rule(prior=(1, 1), **_):
    return DeltaRule(rate=0.15, prior=prior)


def never_changing(prior=(1, 1), **_):
    return FBM(prior=prior)


def altered(kind, **changes):
    return lambda **given: kind(**given | changes)


def other_rule(gains, **given):
    return AdaptiveEXP(gains="optimal" if gains == "paper" else "paper", **given)


#: A part of the suite, wrong models for it, and words from the names of the checks that must fail.
WRONG = [
    (
        volatile,
        {"formula": delta_rule, "circuit": EXP},
        ["1a:", "1e: most accuracy", "1f:"],
    ),
    (volatile, {"exact": never_changing}, ["1b: RMS gap", "1d:", "1e: accuracy of the DBM"]),
    (volatile, {"exact": Clairvoyant}, ["1b: rise", "1c:"]),
    (volatile, {"circuit": Faulty}, ["spiking circuit"]),
    (stable, {"exact": Clairvoyant}, ["2a: RMSE of the fitted", "2b:"]),
    (stable, {"exact": lambda alpha: DBM(alpha=0.95 * alpha)}, ["2c:"]),
    (stable, {"formula": altered(EXP, gains="optimal")}, ["the paper's EXP", "spiking circuit"]),
    (theory, {"formula": lambda alpha, prior: EXP(alpha=0.9 * alpha, prior=prior)}, ["EXP's"]),
    (
        theory,
        {"exact": lambda alpha, prior: DBM(alpha=1.1 * alpha, prior=prior)},
        ["expansion's error, prior (1, 4)", "expansion's error, prior (1, 3, 9)", "largest"],
    ),
    (theory, {"exact": never_changing}, ["expansion's error"]),
    (
        adaptive,
        {"adaptive": other_rule, "adaptive_exact": altered(AdaptiveDBM, prior=(2, 2))},
        ["gap of α"],
    ),
    (adaptive, {"adaptive": altered(AdaptiveEXP, learning_rate=0)}, ["swing", "circuit's α"]),
    (search, {"participant": never_changing}, ["3b", "that of FBM"]),
    (search, {"participant": delta_rule}, ["that of the delta rule"]),
    (
        search,
        {"exact": never_changing, "formula": altered(EXP, prior=(9, 1, 1))},
        ["RMS gap"],
    ),
]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ryali2018")
    lb.validate(suite="ryali2018", quick=True, output=folder)
    return folder


def test_the_papers_claims_hold_and_participants_are_labelled_simulated(report):
    checks = json.loads((report / "results.json").read_text())["checks"]
    assert [check["name"] for check in checks if check["status"] != "pass"] == []
    assert all("simulated" in check["name"] for check in checks if check["name"].startswith("3"))
    figures = {path.stem for path in (report / "figures").iterdir()}
    assert figures == {"figure-1", "figure-2", "figure-3", "theorem-1", "adaptive"}


def test_every_check_has_a_wrong_model(report):
    words = [word for _, _, failing in WRONG for word in failing]
    checks = json.loads((report / "results.json").read_text())["checks"]
    assert [c["name"] for c in checks if not any(word in c["name"] for word in words)] == []


@pytest.mark.parametrize(("part", "roles", "failing"), WRONG)
def test_a_wrong_model_fails(part, roles, failing):
    replication = Replication(
        SuiteOptions(quick=True),
        PaperModels(**{"circuit": EXP, "adaptive_circuit": AdaptiveEXP} | roles),
    )
    checks = part.checks(part.measure(replication))
    for words in failing:
        statuses = {check.name: check.status for check in checks if words in check.name}
        assert set(statuses.values()) == {"fail"}, statuses
