"""The suite passes on its participants, and each check fails for a wrong model."""

import dataclasses

import numpy as np
import pytest

import leakybayes as lb
from leakybayes.observers import BLS, RotationObserver, design_metamer
from leakybayes.observers.timing import switch_observers
from leakybayes.validation import switch
from leakybayes.validation.suites import SuiteOptions
from leakybayes.validation.suites.sohn2021 import (
    beliefs,
    intervals,
    learning,
    noise,
    rotations,
    theory,
    transient,
)
from leakybayes.validation.suites.sohn2021.participants import Participants, participants


def statuses(checks):
    return [check.status for check in checks]


def acted(observer, shift, policy):
    """Twelve switches to the metamer by someone who then follows this policy."""
    design = design_metamer(observer, shift)
    actors = switch_observers(design.observer, design.original, design.metamer)
    trials = (
        design.schedule(sessions=2, subjects=12, switch_after=100)
        .sample(200, seed=1)
        .query("session == 2")
    )
    old, new = (lb.simulate(actors[name], trials, seed=1).response for name in ("fixed", policy))
    trials = trials.assign(response=np.where(trials.cost_shift == 0, old, new))
    return Participants(switch.Experiment(trials, design.schedule(), design.observer))


@pytest.fixture(scope="module")
def people(human_data):
    options = SuiteOptions(seed=1, data=human_data)
    return {task: participants(options, task) for task in ("rsg", "vmr")}


def test_simulated_participants_pass_and_are_labelled(tmp_path):
    report = lb.validate(suite="sohn2021", quick=True, output=tmp_path)
    assert report.passed
    assert statuses(report.checks).count("pass") == 15
    page = (tmp_path / "index.html").read_text()
    assert "4 simulated participants" in page
    assert "4 people" not in page


def test_a_density_that_leaks_fails():
    class Leaky(BLS):
        def log_density(self, responses, stimuli):
            return super().log_density(responses, stimuli) - 0.001

    total = theory.total_probability(Leaky(lb.tasks.Uniform(500, 1000)))
    assert theory.NORMALISED.score(abs(total - 1)).status == "fail"


def test_a_metamer_for_someone_else_fails():
    design = design_metamer(BLS(wm=0.12), -150)
    pair = (design.observer.replace(wm=0.2), design.original, design.metamer)
    assert statuses(theory.metamer_checks([pair])) == ["fail", "fail"]


def test_an_observer_with_other_noise_fails_on_bias_and_variability():
    epoch = acted(BLS(), -150, "optimal").experiment.epochs[0]
    wrong = BLS(epoch.task.prior, wm=0.04, wp=0.3)
    assert statuses(noise.spread_checks("", noise.spreads([epoch], [wrong]))) == ["fail", "fail"]


def test_a_fixed_observer_has_no_transient_or_time_constants():
    fixed = acted(BLS(), -150, "fixed")
    scores = switch.score_trials(fixed.experiment)
    assert statuses(intervals.switch_checks(fixed, scores))[2:] == ["fail", "pass"]
    assert transient.null_check("", scores).status == "pass"
    del fixed.experiment.switches[3:]
    assert learning.tau_checks(fixed, switch.time_constants(fixed.experiment))[0].status == "fail"


def test_learning_only_the_prior_fails():
    experiment = acted(BLS(), -150, "prior_sensitive").experiment
    scores = switch.score_trials(experiment)
    assert (
        statuses([transient.rivals_check("", scores), transient.null_check("", scores)])
        == ["fail"] * 2
    )
    del experiment.switches[2:]
    bic = switch.compare_policies(scores, switch.subjective_fits(experiment))
    assert beliefs.bic_check(bic).status == "fail"
    rotation = acted(RotationObserver(), -8, "prior_sensitive").experiment
    assert rotations.dip_check(switch.score_trials(rotation)).status == "fail"


@pytest.mark.parametrize(("task", "name"), [("rsg", "Intervals"), ("vmr", "Rotations")])
def test_the_authors_fits_are_matched_and_other_fits_are_not(people, task, name):
    fits = switch.epoch_fits(people[task].experiment)
    assert set(statuses(noise.author_checks(people[task], name, fits))) == {"pass"}
    fits[[fits.columns[3], "offset"]] *= 1.1
    assert set(statuses(noise.author_checks(people[task], name, fits))) == {"fail"}


def test_the_authors_likelihoods_and_dip_are_matched_only_with_their_noise(people):
    rsg = people["rsg"]
    assert (
        statuses(intervals.switch_checks(rsg, switch.score_trials(rsg.experiment))) == ["pass"] * 4
    )
    wrong = switch.Experiment(rsg.authors.trials, rsg.authors.schedules, BLS(wm=0.3, wp=0.2))
    assert statuses(intervals.switch_checks(rsg, switch.score_trials(wrong)))[:2] == ["fail"] * 2


def test_rotations_have_no_dip_and_the_authors_likelihoods(people):
    vmr = people["vmr"]
    assert rotations.dip_check(switch.score_trials(vmr.experiment)).value > 0
    assert rotations.against_authors(vmr)[0].status == "pass"
    moved = dataclasses.replace(vmr.authors, author_fits=vmr.authors.author_fits.assign(offset=0.0))
    assert rotations.against_authors(Participants(vmr.experiment, moved))[0].status == "fail"


def test_the_authors_time_constants(people):
    authors = people["rsg"].authors
    experiment = switch.Experiment(
        authors.trials.query("subject == 2"), authors.schedules, lapses=False
    )
    own = dataclasses.replace(
        authors, author_time_constants=authors.author_time_constants.query("subject == 2")
    )
    taus, one = switch.time_constants(experiment), Participants(experiment, own)
    assert learning.tau_checks(one, taus)[1].value == 1
    swapped = taus.rename(columns={"tau_mean": "tau_shift", "tau_shift": "tau_mean"})
    assert learning.tau_checks(one, swapped)[1].status == "fail"
