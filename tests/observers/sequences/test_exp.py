import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

import leakybayes as lb
from leakybayes.errors import LeakyBayesWarning
from leakybayes.observers import DBM, EXP, AdaptiveEXP, DeltaRule
from leakybayes.observers.sequences import gains
from leakybayes.tasks import ChangePoint, ChangingVolatility


def filtered(outcomes, prior, recurrent, drive):
    mean = np.array(prior) / sum(prior)
    return mean + lfilter([0, drive], [1, -recurrent], np.eye(len(prior))[outcomes] - mean, axis=0)


@pytest.mark.parametrize(
    ("model", "recurrent", "drive"),
    [
        (EXP(alpha=0.6), 0.4, 0.2),
        (EXP(alpha=0.8, prior=(0.5, 1, 1.5)), 0.6, 0.2),
        (EXP(alpha=0.6, recurrent_gain=0.7), 0.7, 0.2),
        (EXP(recurrent_gain=0.1, input_gain=0.5, prior=(1, 3)), 0.1, 0.5),
        (EXP(alpha=0, gains="optimal"), 0, 0),
        (DeltaRule(rate=0.25, prior=(1, 2, 3, 4)), 0.75, 0.25),
        (DeltaRule(rate=0), 1, 0),
        (DeltaRule(rate=1), 0, 1),
    ],
)
def test_predictions_are_a_first_order_filter(model, recurrent, drive):
    trials = ChangePoint(prior=model.prior).sample(300, seed=1)
    expected = filtered(trials.outcome, model.prior, recurrent, drive)
    np.testing.assert_allclose(lb.simulate(model, trials).prediction, expected, atol=1e-14)


@pytest.mark.parametrize(("alpha", "prior"), [(0.5, (1, 1)), (0.9, (0.5, 2)), (0.95, (1, 1, 1))])
def test_optimal_gains_solve_the_normal_equations(alpha, prior):
    """Outcomes k trials apart correlate by G·αᵏ, which fixes the best linear predictor."""
    model = EXP(alpha=alpha, prior=prior, gains="optimal")
    lags = np.arange(300)
    correlation = np.where(
        lags == lags[:, None], 1, model.prior_gain * alpha ** abs(lags - lags[:, None])
    )
    best = np.linalg.solve(correlation[1:, 1:], correlation[0, 1:])
    recurrent, drive = model.effective_gains
    np.testing.assert_allclose(drive * recurrent ** lags[:-1], best, atol=1e-12)


def test_optimal_gains_halve_the_distance_to_exact_bayes():
    trials = ChangePoint(alpha=0.7).sample(100_000, seed=1)
    exact = lb.simulate(DBM(alpha=0.7), trials).prediction
    for rule, expected in ("paper", 0.0217), ("optimal", 0.0096):
        error = lb.simulate(EXP(alpha=0.7, gains=rule), trials).prediction - exact
        assert np.sqrt((error**2).mean()) == pytest.approx(expected, rel=0.03)


@given(st.floats(0, 0.99), st.floats(0.01, 0.95), st.sampled_from(["paper", "optimal"]))
def test_slopes_are_the_derivatives_of_the_gains(alpha, prior_gain, rule):
    of, slopes = getattr(gains, f"{rule}_gains"), getattr(gains, f"{rule}_slopes")
    rise = np.subtract(of(alpha + 1e-6, prior_gain), of(alpha - 1e-6, prior_gain))
    np.testing.assert_allclose(slopes(alpha, prior_gain), rise / 2e-6, atol=1e-6)


def test_gains_that_leave_the_unit_interval_are_reported_and_not_clipped():
    model, outcomes = EXP(recurrent_gain=0.8, input_gain=0.3), [1] * 30
    with pytest.warns(LeakyBayesWarning, match=r"recurrent_gain \+ input_gain is 1.1"):
        result = lb.simulate(model, pd.DataFrame({"outcome": outcomes}))
    np.testing.assert_allclose(result.prediction, filtered(outcomes, (1, 1), 0.8, 0.3))
    assert lb.simulate(model, pd.DataFrame({"outcome": [0, 1] * 15})).status == "ok"


@pytest.mark.parametrize("rule", ["paper", "optimal"])
def test_adaptive_exp_that_does_not_learn_is_exp(rule):
    shared = {"alpha": 0.8, "prior": (1, 2, 3), "gains": rule}
    trials = ChangePoint(prior=(1, 2, 3)).sample(200, seed=1)
    result = lb.simulate(AdaptiveEXP(learning_rate=0, **shared), trials)
    np.testing.assert_allclose(result.prediction, lb.simulate(EXP(**shared), trials).prediction)


def test_the_optimal_rule_follows_the_full_gradient():
    shared = {"prior": (1, 2, 3), "gains": "optimal"}
    trials = ChangePoint(prior=(1, 2, 3)).sample(200, seed=1)
    low, high = (lb.simulate(EXP(alpha=0.8 + h, **shared), trials) for h in (-1e-6, 1e-6))
    result = lb.simulate(AdaptiveEXP(alpha=0.8, learning_rate=0, **shared), trials)
    derivative = (high.prediction - low.prediction) / 2e-6
    np.testing.assert_allclose(result.eligibility, derivative, atol=1e-8)


def test_the_paper_rule_is_equation_15_with_the_previous_outcome():
    trials = ChangePoint(alpha=0.9, prior=(1, 2)).sample(500, seed=1)
    result = lb.simulate(AdaptiveEXP(alpha=0.5, prior=(1, 2), learning_rate=0.1), trials)
    alpha, p, slope = 0.5, 2 / 3, 0.0
    for x, found in zip(trials.outcome, result.alpha.values, strict=True):
        assert found == pytest.approx(alpha)
        alpha += 0.1 * (x - p) * slope
        slope = p + (x - p) / 4 - 2 / 3
        p = 2 / 3 + alpha * slope


@pytest.mark.parametrize(
    ("rule", "settled"),
    [("paper", [0.294, 0.475, 0.637, 0.779, 0.811]), ("optimal", [0.299, 0.5, 0.7, 0.894, 0.94])],
)
def test_where_alpha_settles(rule, settled):
    model = AdaptiveEXP(alpha=0.5, gains=rule, learning_rate=0.005)
    for truth, expected in zip([0.3, 0.5, 0.7, 0.9, 0.95], settled, strict=True):
        alpha = lb.simulate(model, ChangePoint(alpha=truth).sample(200_000, seed=1)).alpha
        assert alpha[40_000:].mean() == pytest.approx(expected, abs=0.02)


def test_alpha_tracks_changing_volatility_over_four_categories():
    prior = (1, 1, 1, 1)
    trials = ChangingVolatility(prior=prior, stretch=30_000).sample(90_000, seed=1)
    model = AdaptiveEXP(prior=prior, gains="optimal", learning_rate=0.02)
    late = lb.simulate(model, trials).alpha.values.reshape(3, -1)[:, 15_000:]
    np.testing.assert_allclose(late.mean(axis=1), [0.3, 0.9, 0.3], atol=0.07)


@pytest.mark.parametrize("rule", ["paper", "optimal"])
def test_wild_steps_keep_alpha_and_predictions_in_range(rule):
    trials = ChangePoint(alpha=0.95).sample(2000, seed=1)
    result = lb.simulate(AdaptiveEXP(gains=rule, learning_rate=50), trials)
    assert (result.alpha.min(), result.alpha.max()) == (0, gains.MAX_LEARNT_ALPHA)
    assert 0 < result.prediction.min() < result.prediction.max() < 1
