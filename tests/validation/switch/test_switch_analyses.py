import numpy as np
import pandas as pd
import pytest

import leakybayes as lb
from leakybayes import tasks
from leakybayes.errors import ParameterError, TrialsError, UnsupportedError
from leakybayes.observers import BLS, RotationObserver, design_metamer
from leakybayes.observers.timing import switch_observers
from leakybayes.observers.timing.noise import Noise
from leakybayes.validation import switch
from leakybayes.validation.switch.beliefs import Beliefs
from leakybayes.validation.switch.relearning import RelearningLikelihood
from leakybayes.validation.switch.subjective import WindowLikelihood


@pytest.fixture(scope="module")
def design():
    return design_metamer(BLS(wm=0.15, wp=0.08), -150)


@pytest.fixture(scope="module")
def fixed(design):
    """An observer who never changes, in eight switches."""
    schedule = design.schedule(subjects=2)
    run = lb.simulate(design.observer, schedule.sample(seed=1), seed=1)
    return switch.Experiment(run, schedule, design.observer)


@pytest.fixture(scope="module")
def relearner(fixed, design):
    trials = switch.relearning_responses(fixed, 10, 80, seed=1)
    return switch.Experiment(trials, design.schedule(), design.observer)


def test_the_null_explains_a_fixed_observers_step(fixed):
    scores = switch.score_trials(fixed)
    steps = {
        name: switch.by_switch(scores, name, 0, 590, baseline=170).groupby("direction").mean()
        for name in ("log_p_optimal", "log_p_null", "log_p_excess", "deviation")
    }
    assert steps["log_p_null"]["to metamer"] < -0.15 < 0.15 < steps["log_p_null"]["to original"]
    np.testing.assert_allclose(steps["log_p_optimal"], steps["log_p_null"], atol=0.1)
    assert abs(steps["deviation"]).max() < 15
    assert scores.scatter.mean() == pytest.approx(1, abs=0.06)
    assert scores.reward.mean() == pytest.approx(scores.expected_reward_optimal.mean(), abs=0.06)


def test_a_relearner_strays_and_returns(relearner):
    scores = switch.score_trials(relearner)
    course = switch.time_course(scores, "deviation", (10, 50, 400, 590))["mean"]
    assert course[0] > 60
    assert abs(course[2]) < 12
    curves = switch.smoothed(scores, "deviation", baseline=0)
    last_before = scores.query("-13 <= trial_from_switch < 0").deviation.mean()
    assert curves.loc[-1].mean() == pytest.approx(last_before)


def test_time_constants_are_recovered(relearner):
    taus = switch.time_constants(relearner)
    assert taus.tau_mean.median() == pytest.approx(10, rel=0.35)
    assert taus.tau_shift.median() == pytest.approx(80, rel=0.25)


@pytest.mark.parametrize("policy", ["prior_sensitive", "cost_sensitive", "optimal"])
def test_bic_names_the_policy_that_acted(design, policy):
    actors = switch_observers(design.observer, design.original, design.metamer)
    trials = pd.concat(
        lb.simulate(actors[name], task.sample(200, seed=1), seed=1).to_dataframe()
        for name, task in (("fixed", design.original), (policy, design.metamer))
    )
    experiment = switch.Experiment(trials, design.schedule(), design.observer)
    fits = switch.subjective_fits(experiment)
    assert fits.start.tolist() == [-100, 0, 100]
    bic = switch.compare_policies(switch.score_trials(experiment), fits)
    assert bic.drop(columns="linear").idxmin(axis=1).item() == policy


def test_belief_likelihoods_match_the_observer_and_their_own_slopes(relearner):
    one = relearner.switches[0]
    stimuli, responses = one.after.stimuli[:50], one.after.responses[:50]
    window, values = (
        WindowLikelihood(one, stimuli, responses),
        np.array([900, -60, 170, 0.15, 0.09]),
    )
    observer = BLS(tasks.Gaussian(900, 170), offset=-60, wm=0.15, wp=0.09)
    np.testing.assert_allclose(
        window.log_likelihoods(values), observer.log_density(responses, stimuli), atol=1e-5
    )
    learning = RelearningLikelihood(one, Noise(0.15, True), Noise(0.08, True))
    for likelihood, point in ((window, values), (learning, np.array([20.0, 30, 50]))):
        for step, score in zip(
            np.diag(point * 1e-4), likelihood.with_scores(point)[1].T, strict=True
        ):
            change = likelihood.log_likelihoods(point + step) - likelihood.log_likelihoods(
                point - step
            )
            np.testing.assert_allclose(
                score, change / (2 * step.sum()), atol=1e-3 * abs(score).max()
            )


def test_relearning_reward_is_equation_19(design):
    reward = switch.relearning_reward(design.observer, design.schedule(), [10], [10, 100], 30)
    before, after = (np.ravel(Beliefs.of(task)) for task in (design.original, design.metamer))
    mean, sd, shift = after + (before - after) * np.exp(-20 / np.array([10, 10, 100]))
    midway = BLS(tasks.Gaussian(mean, sd), wm=0.15, wp=0.08, offset=shift)
    expected = midway.mean_reward(design.metamer.replace(**{"cost.truncate": False}))
    assert reward.sel(tau_cost=100, trial=20).item() == pytest.approx(expected, abs=1e-4)
    assert reward.sel(tau_cost=10).mean() > reward.sel(tau_cost=100).mean()


def test_a_bare_table_with_stray_and_missed_responses_is_enough(design):
    trials = lb.simulate(
        design.observer, design.schedule(sessions=2).sample(seed=2), seed=2
    ).to_dataframe()
    trials = trials[["session", "stimulus", "response", "cost_shift"]]
    trials.loc[::100, "response"], trials.loc[5::100, "response"] = 9000, np.nan
    experiment = switch.Experiment(trials)
    assert switch.epoch_fits(experiment).wm[0] == pytest.approx(0.15, rel=0.15)
    scores = switch.score_trials(experiment)
    assert scores.log_p_optimal.isna().equals(scores.response.isna())
    assert scores.log_p_optimal.min() > -20


def test_bad_experiments_are_explained(design):
    table = pd.DataFrame({"stimulus": 800.0, "response": 790.0, "cost_shift": [0, 0, -150, 0]})
    with pytest.raises(TrialsError, match="switch once"):
        switch.Experiment(table, design.schedule(), design.observer)
    with pytest.raises(TrialsError, match="no switch"):
        switch.Experiment(table[:2], design.schedule(), design.observer)
    with pytest.raises(TrialsError, match="subject 1, session 1: too few"):
        switch.Experiment(table[:3], design.schedule())
    with pytest.raises(ParameterError, match="no schedule for subject 1"):
        switch.Experiment(table[:3], {2: design.schedule()})
    rotation = design_metamer(RotationObserver(), -5)
    run = lb.simulate(rotation.observer, rotation.schedule(sessions=2).sample(300, seed=1), seed=1)
    with pytest.raises(UnsupportedError, match="told apart"):
        switch.subjective_fits(switch.Experiment(run, rotation.schedule()))


@pytest.mark.parametrize(("rule", "share"), [("relative", 0.0027), ("regression", 0.0182)])
def test_outlier_rules_cut_their_share_of_each_session(rule, share):
    rng, subject = np.random.default_rng(0), np.tile([1, 2], 50_000)
    stimuli, errors = rng.uniform(500, 1000, subject.size), rng.normal(0, 0.02 * subject**2)
    responses = stimuli * (1 + errors) if rule == "relative" else 0.5 * stimuli + 100 * errors
    marked = switch.outliers(
        pd.DataFrame({"subject": subject, "stimulus": stimuli, "response": responses}), rule
    )
    assert [marked[::2].mean(), marked[1::2].mean()] == pytest.approx([share] * 2, rel=0.25)


def test_bias_and_variability_of_a_simulation_are_its_observers(design):
    run = lb.simulate(design.observer, design.original.sample(20_000, seed=1), seed=1)
    expected = switch.bias_and_variability(run, design.observer)
    assert switch.bias_and_variability(run) == pytest.approx(expected, rel=0.03)
