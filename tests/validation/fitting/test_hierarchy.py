import numpy as np
import pandas as pd
import pytest
import xarray as xr

import leakybayes as lb
from leakybayes.errors import ParameterError
from leakybayes.observers import EXP, FBM
from leakybayes.validation.fitting import Free, Likelihood, simulate_responses


class Mean(Likelihood):
    parameters = (Free("level", -1e3, 1e3, (0.0,)),)

    def __init__(self, model, trials, options):
        self.column, self.responses = "x", trials.numbers("x")

    def log_likelihoods(self, values):
        return -0.5 * ((self.responses - values[0]) / 8) ** 2

    def simulate(self, values, rng):
        return rng.normal(values[0], 8, self.responses.size)


def choosers(alphas):
    trials = lb.tasks.ChangePoint(alpha=0.8).sample(100 * len(alphas), seed=1)[["outcome"]]
    return pd.concat(
        simulate_responses(
            EXP(alpha=alpha), trials[100 * i :][:100], response="choice", exponent=3, seed=i
        ).assign(subject=i)
        for i, alpha in enumerate(alphas)
    )


def test_gaussian_people_meet_the_analysis_of_variance():
    rng = np.random.default_rng(1)
    x = rng.normal(rng.normal(50, 3, (60, 1)), 8, (60, 16))
    trials = pd.DataFrame({"x": x.ravel(), "subject": np.repeat(range(60), 16)})
    found = lb.fit(FBM(), trials, likelihood=Mean, hierarchical=True)
    means = x.mean(axis=1)
    between = means.var(ddof=1) - 4
    assert found.level_group_mean.item() == pytest.approx(means.mean(), abs=1e-3)
    assert found.level_group_sd.item() == pytest.approx(np.sqrt(between), rel=0.03)
    half = (found.level_group_mean_high - found.level_group_mean).item()
    assert half == pytest.approx(2.0 * means.std(ddof=1) / np.sqrt(60), rel=0.04)
    shrunk = means.mean() + between / (between + 4) * (means - means.mean())
    assert found.level.values == pytest.approx(shrunk, abs=0.15)


def test_people_with_few_choices_borrow_from_the_group():
    alphas = np.linspace(0.55, 0.9, 30)
    people = choosers(alphas)
    apart, together = (lb.fit(EXP(), people, hierarchical=h) for h in (False, True))
    assert ((apart.alpha - alphas) ** 2).mean() > 1.5**2 * ((together.alpha - alphas) ** 2).mean()
    assert together.alpha_group_mean_low < alphas.mean() < together.alpha_group_mean_high
    assert together.alpha_group_sd_low < alphas.std() < together.alpha_group_sd_high
    assert (together.status == "ok").all()
    assert (together.bic == apart.bic).all()
    assert len(lb.plot(together).axes) == 3


def test_a_comparison_holds_the_group_and_reruns(tmp_path):
    people = choosers([0.6, 0.7, 0.8, 0.9]).assign(half=np.arange(400) // 50 % 2)
    options = {"hierarchical": True, "fixed": {"lapse": 0}}
    found = lb.compare([EXP(), FBM()], people, folds=0, vary={"alpha": "half"}, **options)
    alone = lb.fit(EXP(), people, vary={"alpha": "half"}, **options)
    xr.testing.assert_equal(found[list(alone)].sel(model="EXP", drop=True), alone)
    lb.save(found, tmp_path / "found.nc")
    xr.testing.assert_equal(lb.rerun(tmp_path / "found.nc", people), found)
    with pytest.raises(ParameterError, match="by subject alone"):
        lb.fit(EXP(), people, by=("subject", "half"), hierarchical=True)
