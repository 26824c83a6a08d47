"""Who is named, and over how many people."""

import numpy as np
import pytest

import leakybayes as lb
from leakybayes.errors import ParameterError
from leakybayes.observers import BLS, EXP, FBM
from leakybayes.validation.comparison import findings, random_effects
from leakybayes.validation.fitting import simulate_responses


def outcomes(count=2):
    trials = lb.tasks.ChangePoint(alpha=0.9, prior=(1,) * count).sample(600, seed=1)[["outcome"]]
    return trials.assign(subject=trials.index // 200, run=trials.index // 100 % 2)


@pytest.mark.parametrize("criterion", ["bic", "aic", "cross_validation"])
@pytest.mark.parametrize("bias", [[0.5, 0.5], [0.2, 0.8], [0.2] * 5, [0.7, 0.3, 0]], ids=str)
def test_guessers_follow_no_learner(bias, criterion):
    choices = np.random.default_rng(1).choice(len(bias), 600, p=bias)
    trials, model = outcomes(len(bias)).assign(choice=choices), FBM(prior=(1,) * len(bias))
    folds = 2 if criterion == "cross_validation" else 0
    found = lb.compare(model, trials, criterion=criterion, folds=folds)
    assert found.attrs["best"] == "No learning"
    assert findings.comparison_finding(found).startswith("No model beats no learning")


def test_the_baseline_pays_for_a_bias_only_where_there_is_one():
    choices = np.r_[[0, 1] * 100, [0, 1, 1, 1] * 100]
    found = lb.compare(FBM(), outcomes().assign(choice=choices), folds=0).sel(model="No learning")
    assert found.intercept.values == pytest.approx([0, np.log(3), np.log(3)], abs=1e-4)
    biased = -2 * (50 * np.log(0.25) + 150 * np.log(0.75)) + np.log(200)
    assert found.bic.values == pytest.approx([400 * np.log(2), biased, biased])


def test_a_covariate_or_a_condition_does_not_pass_for_learning():
    rng = np.random.default_rng(1)
    trials = outcomes().assign(angle=rng.normal(size=600))
    choices = trials.assign(choice=rng.logistic(2 * trials.angle) > 0)
    assert lb.compare(EXP(), choices, covariates="angle", folds=0).attrs["best"] == "No learning"
    times = trials.assign(reaction_time=rng.normal(400 + 200 * trials.run, 30))
    assert lb.compare(EXP(), times, vary={"rt_base": "run"}, folds=0).attrs["best"] == "No learning"


def test_responses_that_ignore_the_interval_follow_no_observer():
    trials = lb.tasks.ReadySetGo().sample(200, seed=1)
    trials["response"] = np.random.default_rng(1).normal(800, 100, 200)
    assert lb.compare(BLS(), trials, folds=0).attrs["best"] == "No learning"


def test_evidence_is_summed_within_a_person():
    people = simulate_responses(EXP(alpha=0.9), outcomes(), response="choice", exponent=3, seed=1)
    found = lb.compare([EXP(), FBM()], people, by=("run", "subject"), folds=0)
    expected = random_effects(found.log_evidence.sum("run"))
    assert found.protected_exceedance.values == pytest.approx(expected.protected_exceedance)
    assert found.posterior.sel(run=1).values == pytest.approx(expected.posterior)
    assert "3 of 3 participants" in findings.comparison_finding(found)
    renamed = people.rename(columns={"subject": "participant"})
    same = lb.compare([EXP(), FBM()], renamed, by=("participant", "run"), folds=0)
    assert same.protected_exceedance.values == pytest.approx(expected.protected_exceedance)
    pooled = lb.compare([EXP(), FBM()], people, by="run", folds=0)
    assert "the one participant" in findings.comparison_finding(pooled)


def test_a_shared_name_must_belong_to_some_model():
    with pytest.raises(ParameterError, match="did you mean 'alpha'"):
        lb.compare([FBM(), EXP()], outcomes().assign(choice=0), vary={"alpah": "run"})
