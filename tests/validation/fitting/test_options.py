"""Lapses, covariates, conditions and skipped trials."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import leakybayes as lb
from leakybayes import tasks
from leakybayes.errors import ParameterError, TrialsError
from leakybayes.observers import BLS, EXP
from leakybayes.parameters import parameter
from leakybayes.validation.fitting import simulate_responses

MODEL, SIZE = EXP(alpha=0.8), 2000
RNG = np.random.default_rng(1)
TRIALS = tasks.ChangePoint(alpha=0.8).sample(SIZE, seed=1)[["outcome"]]
TRIALS = TRIALS.assign(angle=RNG.normal(5, 10, SIZE), cond=np.repeat(["low", "a b"], SIZE // 2))
TIMES = {"rt_base": 400, "rt_slope": -200, "rt_sd": 50, "rt_skew": 1}


def person(response="report", model=MODEL, trials=TRIALS, **values):
    values = values or {"report_sd": 0.05}
    return simulate_responses(model, trials, response=response, seed=1, **values)


def assert_near(found, truth):
    for name, value in truth.items():
        width = (found[f"{name}_high"] - found[f"{name}_low"]).item()
        assert abs(found[name].item() - value) < width < 0.7 * abs(value), name


@pytest.mark.parametrize(
    ("column", "values", "stray", "plain"),
    [
        ("reaction_time", TIMES, np.linspace(1000, 200_000, 20), {"lapse": 0, "rt_skew": 0}),
        ("report", {"report_sd": 0.02}, np.zeros(20), {"lapse": 0}),
    ],
)
def test_stray_responses_do_not_move_a_fit(column, values, stray, plain):
    clean = person(column, **values)
    spoilt = clean.copy()
    spoilt.loc[::100, column] = stray
    before, after = lb.fit(EXP(), clean), lb.fit(EXP(), spoilt)
    assert_near(after, values)
    assert abs(after.alpha - before.alpha) < (before.alpha_high - before.alpha_low) / 8
    assert after.lapse_low < 0.01 < after.lapse_high
    assert after.n_lapses.item() == pytest.approx(SIZE * after.lapse.item())
    assert abs(lb.fit(EXP(), spoilt, fixed=plain).alpha - before.alpha) > 0.002


def test_many_lapses_in_choices_are_flagged_and_may_be_allowed():
    careless = person("choice", exponent=15, lapse=0.2)
    assert "lapse at its bound of 0.02" in lb.fit(EXP(), careless).status.item()
    assert_near(lb.fit(EXP(), careless, bounds={"lapse": (0, 0.5)}), {"lapse": 0.2})


def test_a_learner_may_have_a_lapse_of_its_own():
    class Forgetful(EXP):
        lapse: float = parameter(0.1, ge=0, le=1)

    found = lb.fit(Forgetful(), person())
    assert found.attrs["parameters"] == "alpha report_sd response_lapse"


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("choice", {"exponent": 3, "angle_weight": 0.15, "intercept": -1}),
        ("report", {"report_sd": 0.05, "angle_weight": 0.005, "intercept": -0.05}),
        ("reaction_time", TIMES | {"angle_weight": 2}),
    ],
)
def test_covariates_are_recovered(column, values):
    trials = person(column, covariates="angle", **values)
    assert_near(lb.fit(EXP(), trials, covariates=["angle"]), values | {"alpha": 0.8})


def test_each_further_category_has_its_own_weights():
    model, truth = EXP(prior=(1, 1, 1)), {"angle_weight[1]": 0.2, "angle_weight[2]": -0.15}
    trials = TRIALS.assign(outcome=np.random.default_rng(2).integers(3, size=SIZE))
    trials = person("choice", model, trials, covariates="angle", exponent=2, **truth)
    assert_near(lb.fit(model, trials, covariates="angle"), truth)


def test_a_parameter_varies_by_condition_while_the_rest_are_shared(tmp_path):
    trials = person().where(TRIALS.cond == "low", person(model=EXP(alpha=0.5)))
    trials = pd.concat([trials.assign(subject=1), trials[:1000].assign(subject=2)])
    lb.save(lb.fit(EXP(), trials, vary={"alpha": "cond"}), tmp_path / "fit.nc")
    found = lb.load(tmp_path / "fit.nc")
    assert found.attrs["parameters"] == "alpha[low] alpha[a_b] report_sd lapse"
    assert_near(found.sel(subject=1), {"alpha[low]": 0.8, "alpha[a_b]": 0.5, "report_sd": 0.05})
    assert np.isnan(found["alpha[a_b]"].sel(subject=2))
    assert ((found.aic + 2 * found.log_likelihood) / 2).values == pytest.approx([4, 3])
    xr.testing.assert_equal(lb.rerun(found, trials), found)
    with pytest.raises(TrialsError, match="not the trials"):
        lb.rerun(found, trials.assign(cond="low"))


def test_varying_everything_is_fitting_apart():
    run = lb.simulate(BLS(tasks.ReadySetGo().prior), tasks.ReadySetGo().sample(300, seed=1), seed=1)
    trials = run[["stimulus", "response"]].to_dataframe().assign(cond=[1, 2, 3] * 100)
    model, free = BLS(tasks.ReadySetGo().prior), ("wm", "wp")
    apart = lb.fit(model, trials, free=free, by="cond")
    found = lb.fit(model, trials, free=free, vary=dict.fromkeys(free, "cond"))
    assert found.log_likelihood.item() == pytest.approx(apart.log_likelihood.sum().item())
    assert [found[f"wm[{k}]"].item() for k in "123"] == pytest.approx(apart.wm.values, rel=1e-3)


def test_a_skipped_trial_is_seen_but_not_scored():
    trials = person().assign(valid=np.arange(SIZE) % 3, subject=np.arange(SIZE) % 2)
    trials.loc[trials.valid == 0, ["report", "angle"]] = -9, np.nan
    blanked = trials.assign(report=trials.report.mask(trials.valid == 0))
    found = lb.fit(EXP(), trials, skip="valid == 0", covariates="angle")
    xr.testing.assert_equal(found, lb.fit(EXP(), blanked, covariates="angle"))
    assert found.attrs["skipped"] == 667
    xr.testing.assert_equal(lb.rerun(found, trials), found)


@pytest.mark.parametrize(
    ("model", "options", "error", "message"),
    [
        (EXP(), {"covariates": "angel"}, ParameterError, "did you mean 'angle'"),
        (EXP(), {"covariates": "report"}, ParameterError, "cannot explain itself"),
        (EXP(), {"covariates": "cond"}, TrialsError, "'cond', row 0.*found 'low'"),
        (EXP(), {"covariates": "gappy"}, TrialsError, "'gappy', row 0.*or skip the trial"),
        (EXP(), {"covariates": "stimulus"}, TrialsError, "'stimulus' is 600 on every trial"),
        (EXP(), {"covariates": ("angle", "twice")}, TrialsError, "follows from the others"),
        (BLS(), {"covariates": "angle"}, ParameterError, "BLS is fitted with none"),
        (EXP(), {"vary": {"alpah": "cond"}}, ParameterError, "did you mean 'alpha'"),
        (EXP(), {"vary": {"alpha": "angle"}}, ParameterError, "100 labels; 50 are allowed"),
        (EXP(), {"vary": "alpha"}, ParameterError, "vary should be a dict"),
        (EXP(), {"fixed": {"lapse": 2}}, ParameterError, "lapse should be from 0 to 0.5"),
        (EXP(), {"fixed": {"alpha": 2}}, ParameterError, "alpha should be from 0 to 1"),
        (EXP(), {"skip": "report < 5"}, TrialsError, "every trial is skipped"),
        (EXP(), {"hierarchical": True}, TrialsError, "3 subjects or more, not 1"),
    ],
)
def test_bad_requests_name_their_cause(model, options, error, message):
    trials = person()[:100]
    trials = trials.assign(gappy=trials.angle.shift(), twice=2 * trials.angle, stimulus=600)
    with pytest.raises(error, match=message):
        lb.fit(model, trials, **options)
