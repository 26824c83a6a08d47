"""The search and its intervals, on likelihoods with known answers."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

import leakybayes as lb
from leakybayes.validation.fitting import Free, Likelihood, climb
from leakybayes.validation.fitting.likelihood import grid_peaks


class Normal(Likelihood):
    parameters = (Free("mean", -1e6, 1e6, (0.0,)), Free("sd", 1e-6, 1e6, (1.0,), "log"))

    def __init__(self, model, trials, options):
        self.column, self.responses = "x", trials.numbers("x", missing_ok=True)

    def log_likelihoods(self, values):
        return -0.5 * ((self.responses - values[0]) / values[1]) ** 2 - np.log(values[1])

    def simulate(self, values, rng):
        return rng.normal(*values, self.responses.size)


class Cauchy(Normal):
    parameters = (Free("mean", -50, 50, tuple(range(-50, 51, 10))),)

    def log_likelihoods(self, values):
        return -np.log1p((self.responses - values[0]) ** 2)


def fit(x, likelihood=Normal, **options):
    return lb.fit(lb.observers.FBM(), pd.DataFrame({"x": x}), likelihood=likelihood, **options)


@given(mean=st.floats(-100, 100), sd=st.floats(0.01, 1000), seed=st.integers(0, 1000))
def test_reaches_the_closed_form_whatever_the_units(mean, sd, seed):
    x = np.random.default_rng(seed).normal(mean, sd, 200)
    found = fit(x)
    assert found.converged.item()
    assert found["mean"].item() == pytest.approx(x.mean(), abs=2e-4 * sd)
    assert found.sd.item() == pytest.approx(x.std(), rel=2e-4)


@given(st.sampled_from(["linear", "log", "logit"]), st.floats(0.01, 2))
def test_scales_invert_and_know_their_slope(scale, value):
    free = Free("p", 0.005, 2.5, scale=scale)
    position = free.to_search(value)
    back, slope = free.from_search(position)
    assert back == pytest.approx(value)
    assert (free.from_search(position + 1e-7)[0] - back) / 1e-7 == pytest.approx(slope, rel=1e-4)


def test_profile_interval_is_the_likelihood_ratio_interval():
    x = np.random.default_rng(0).normal(3, 2, 12)
    half = x.std() * np.sqrt(np.expm1(stats.chi2.ppf(0.95, 1) / x.size))
    found = fit(x, intervals="profile")
    assert found.mean_high.item() - x.mean() == pytest.approx(half, rel=0.02)
    assert x.mean() - found.mean_low.item() == pytest.approx(half, rel=0.02)


@pytest.mark.parametrize("memory", [0, 0.7])
def test_intervals_cover_even_when_errors_last(memory):
    rng = np.random.default_rng(1)
    x = rng.normal(size=(900, 150))
    for trial in range(1, len(x)):
        x[trial] += memory * x[trial - 1]
    trials = pd.DataFrame({"x": x.T.ravel(), "subject": np.repeat(range(150), 900)})
    found = lb.fit(lb.observers.FBM(), trials, likelihood=Normal)
    # With memory, an interval that took trials as independent would cover 59%.
    assert 0.86 < ((found.mean_low < 0) & (found.mean_high > 0)).mean() < 0.995


def test_finds_the_higher_of_two_peaks():
    x = np.r_[np.linspace(-20.5, -19.5, 10), np.linspace(24, 25, 11)]
    best = optimize.minimize_scalar(lambda m: np.log1p((x - m) ** 2).sum(), bounds=(20, 30))
    assert fit(x, Cauchy)["mean"].item() == pytest.approx(best.x, abs=1e-3)


def test_grid_peaks_are_local_and_ranked():
    heights = np.array([[1, 0, 0], [0, np.nan, 3], [2, 0, 0]], dtype=float)
    assert grid_peaks(heights).tolist() == [5, 6, 0]


def test_a_bound_is_reached_exactly_and_flagged():
    x = np.random.default_rng(2).normal(0, 1, 100)
    found = fit(x, bounds={"mean": (1, 2)})
    assert found["mean"].item() == found.mean_low.item() == 1
    assert 1 < found.mean_high.item() < 1.1
    assert found.sd.item() == pytest.approx(np.sqrt(np.mean((x - 1) ** 2)), rel=1e-4)
    assert found.at_bound.item()
    assert found.status.item() == "mean at its bound of 1"


def test_a_search_cut_short_is_flagged(monkeypatch):
    monkeypatch.setattr(climb, "MAX_STEPS", 1)
    with pytest.warns(lb.LeakyBayesWarning, match="did not converge"):
        found = fit(np.linspace(500, 600, 50), intervals="none")
    assert not found.converged.item()
    assert "not converged" in found.status.item()
