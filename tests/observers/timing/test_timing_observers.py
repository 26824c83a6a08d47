import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import leakybayes as lb
from leakybayes import tasks
from leakybayes.errors import ParameterError, TrialsError, UnsupportedError
from leakybayes.observers import BLS, RotationObserver
from leakybayes.observers.timing import switch_observers
from leakybayes.tasks.datasets import read_sohn2021
from leakybayes.validation.suites.sohn2021.theory import total_probability

RSG = tasks.ReadySetGo()
PRIORS = {
    "gaussian_4sd": RSG.prior,
    "gaussian_144_positive": tasks.Gaussian(750, 144),
    "uniform_500_1000": tasks.Uniform(500, 1000),
}
WIDE = tasks.Empirical(np.geomspace(300, 16_000, 9))


@pytest.mark.parametrize("name", [*PRIORS, "author_gmm_subject1"])
def test_reference_values(name, reference, request):
    prior = PRIORS.get(name)
    if prior is None:
        prior = read_sohn2021(request.getfixturevalue("human_data")).schedules[1].metamer.prior
    cases = {
        kind: [case for case in reference("observers")[kind] if case["prior"] == name]
        for kind in ("bls", "loglik", "expected_reward")
    }
    assert all(cases.values())
    for case in cases["bls"]:
        assert BLS(prior, wm=case["wm"]).policy(case["tm"]) == pytest.approx(case["te"], rel=1e-6)
    for case in cases["loglik"] + cases["expected_reward"]:
        observer = BLS(prior, wm=case["wm"], wp=case["wp"], offset=case["policy_shift"])
        if "loglik" in case:
            found, expected = observer.log_density(case["tp"], case["ts"]), case["loglik"]
        else:
            shape = {"peak": case["peak"], "curvature": case["curvature"], "truncate": case["clip"]}
            cost = tasks.QuadraticCost(case["cost_shift"], **shape)
            found, expected = observer.expected_reward(case["ts"], cost), case["value"]
        assert found == pytest.approx(expected, rel=1e-6)


@given(st.floats(1, 25), st.floats(0.05, 8), st.floats(-5, 5))
def test_rotation_matches_its_closed_form(sigma_m, sigma_p, offset):
    observer = RotationObserver(
        tasks.Gaussian(-12, 7.5), sigma_m=sigma_m, sigma_p=sigma_p, offset=offset
    )
    slope, stimuli = 7.5**2 / (7.5**2 + sigma_m**2), np.linspace(-35, 10, 7)
    mean, sd = -12 + slope * (stimuli + 12) + offset, np.hypot(slope * sigma_m, sigma_p)
    responses = mean + sd * np.linspace(-4, 4, 7)
    np.testing.assert_allclose(observer.policy(stimuli), mean, atol=1e-6)
    np.testing.assert_allclose(observer.response_moments(stimuli), [mean, [sd] * 7], atol=1e-5)
    expected = stats.norm.logpdf(responses, mean, sd)
    np.testing.assert_allclose(observer.log_density(responses, stimuli), expected, atol=1e-5)


@given(
    st.sampled_from([*PRIORS.values(), WIDE]),
    st.floats(0.05, 0.4),
    st.floats(0.03, 0.3),
    st.floats(0, 0.3),
)
def test_likelihood_integrates_to_one(prior, wm, wp, lapse):
    observer = BLS(prior, wm=wm, wp=wp, lapse=lapse)
    assert total_probability(observer) == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize(
    "observer",
    [
        BLS(RSG.prior, wm=0.2, wp=0.1, offset=-40, lapse=0.2),
        BLS(RSG.prior, wm=0.2, wp=0),
        BLS(RSG.prior, linear_outside=(700, 850), cost=tasks.QuadraticCost(-150)),
        BLS(WIDE, wm=0.1, wp=0.05),
        RotationObserver(tasks.Uniform(700, 1000), sigma_m=80, sigma_p=30, lapse=0.2),
    ],
)
def test_simulation_follows_the_likelihood(observer):
    run = lb.simulate(observer, pd.DataFrame({"stimulus": np.full(20_000, 950.0)}), seed=1)
    edges = np.quantile(run.response, [0.15, 0.4, 0.6, 0.85])
    grids = np.linspace(edges[:-1], edges[1:], 1000)
    shares = np.trapezoid(np.exp(observer.log_density(grids, 950)), grids, axis=0)
    np.testing.assert_allclose(shares, [0.25, 0.2, 0.25], atol=0.012)


@pytest.mark.parametrize("scale", [1e-3, 20])
def test_intervals_of_any_size_behave_alike(scale):
    usual, scaled = (
        BLS(tasks.Gaussian(750 * k, 144 * k), offset=20 * k, lapse=0.1) for k in (1, scale)
    )
    responses = np.array([-50.0, 600, 900, 1e5])
    expected = usual.log_density(responses, 700) - np.log(scale)
    np.testing.assert_allclose(
        scaled.log_density(responses * scale, 700 * scale), expected, atol=1e-6
    )


@pytest.mark.parametrize(
    ("function", "quantile"),
    [
        (lambda r, s: -((r - s) ** 2), 0.5),
        (lambda r, s: -abs(r - s), 0.5),
        (lambda r, s: np.exp(-((r - s) ** 2) / 20), 0.5),
        (lambda r, s: -np.maximum(3 * (s - r), r - s), 0.75),
    ],
)
def test_any_cost_gives_its_optimal_estimate(function, quantile):
    observer = RotationObserver(
        tasks.Gaussian(0, 5), sigma_m=5, cost=tasks.CustomCost(function, shift=2)
    )
    for measurements in (np.array([-9.0, 4]), np.linspace(-9, 4, 2001)):
        expected = stats.norm.ppf(quantile, measurements / 2, 12.5**0.5) + 2
        np.testing.assert_allclose(observer.policy(measurements), expected, atol=0.005)


def test_a_floor_on_the_reward_makes_the_observer_choose_one_peak():
    peaks = tasks.Mixture([1, 1], [-30, 30], [1, 1])
    observer = RotationObserver(peaks, sigma_m=100, cost=tasks.QuadraticCost(curvature=1))
    assert abs(observer.policy(5)) < 1
    assert observer.replace(**{"cost.truncate": True}).policy(5) == pytest.approx(30, abs=0.1)


def test_rival_policies():
    after = tasks.ReadySetGo(tasks.Gaussian(1100, 160), tasks.QuadraticCost(-150))
    policy = {name: each.policy for name, each in switch_observers(BLS(), RSG, after).items()}
    assert policy["prior_sensitive"](900) - policy["optimal"](900) == pytest.approx(150)
    assert policy["linear"](800) == policy["fixed"](800)
    far = np.array([1300, 1500, 1700])
    assert np.diff(policy["linear"](far), 2) == pytest.approx(0, abs=1e-6)
    assert (policy["linear"](far) > policy["fixed"](far)).all()


def test_without_a_prior_each_subject_has_their_own():
    stimuli = np.tile([500.0, 5000, 700, 7000], 10)
    trials = pd.DataFrame({"subject": ["a", "b"] * 20, "stimulus": stimuli, "response": stimuli})
    trials.loc[3, "response"] = np.nan
    run = lb.simulate(BLS(), trials, seed=1)
    assert run.estimate[::2].max() <= 700 < 5000 <= run.estimate[1::2].min()
    own = BLS(tasks.Empirical([5000, 7000])).log_likelihood(trials[1::2])
    np.testing.assert_allclose(BLS().log_likelihood(trials)[1::2], own)
    assert np.isnan(own).sum() == 1


def test_reward_comes_from_the_table_or_else_the_observers_cost(tmp_path):
    task = RSG.replace(**{"cost.shift": -150})
    trials, observer = task.sample(20_000, seed=1), BLS(RSG.prior, lapse=0.02)
    run = lb.simulate(observer, trials, seed=1)
    assert float(run.reward.mean()) == pytest.approx(observer.mean_reward(task), abs=0.2)
    assert "reward" not in lb.simulate(observer, trials[["stimulus"]])
    own = lb.simulate(BLS(RSG.prior, cost=task.cost), trials[["stimulus"]][:50], seed=1)
    np.testing.assert_allclose(own.reward, task.cost.reward(own.response, own.stimulus))
    lb.save(own, tmp_path / "run.nc")
    assert lb.rerun(lb.load(tmp_path / "run.nc")).response.equals(own.response)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: BLS(tasks.Gaussian(-12, 7.5)), ParameterError, "RotationObserver"),
        (lambda: BLS().policy(700), ParameterError, "needs a prior"),
        (lambda: BLS(RSG.prior).policy(np.nan), ParameterError, "finite"),
        (
            lambda: BLS(RSG.prior, cost=tasks.CustomCost(lambda r, s: (r - s) ** 2)).policy(700),
            ParameterError,
            "negate",
        ),
        (lambda: lb.simulate(BLS(), pd.DataFrame({"stimulus": [5, 0]})), TrialsError, "row 1"),
        (
            lambda: lb.simulate(BLS(RSG.prior), pd.DataFrame({"stimulus": [0.7]})),
            TrialsError,
            "in ms",
        ),
        (
            lambda: BLS(RSG.prior, lapse=0.1).expected_reward(700, tasks.QuadraticCost()),
            UnsupportedError,
            "truncated",
        ),
    ],
)
def test_bad_requests_are_explained(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_a_response_far_in_the_tail_keeps_its_true_likelihood():
    observer = RotationObserver(tasks.Gaussian(0, 7.5), sigma_m=15, sigma_p=0.2)
    sd = np.hypot(0.2 * 15, 0.2)
    assert observer.log_density(15 * sd, 0) == pytest.approx(
        stats.norm.logpdf(15 * sd, 0, sd), rel=1e-4
    )
