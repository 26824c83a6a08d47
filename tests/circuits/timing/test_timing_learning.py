import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import leakybayes as lb
from leakybayes.circuits import PolicyCircuit, TimingCircuit
from leakybayes.observers import BLS
from leakybayes.tasks import Mixture, ReadySetGo, Uniform

RATE = TimingCircuit(level="rate", dt=5)
PAPER = ReadySetGo()


def policy_error(run, prior):
    return np.sqrt(
        np.mean((run.estimate.values - BLS(prior, wm=0.16).policy(run.measurement.values)) ** 2)
    )


@pytest.mark.parametrize("prior", [PAPER.prior, Uniform(600, 1000)])
def test_a_given_prior_gives_the_ideal_policy_and_stays(prior):
    circuit = RATE.replace(prior=prior, cost_rate=0)
    run = lb.simulate(circuit, ReadySetGo(prior).sample(500, seed=1), seed=1)
    assert policy_error(run, prior) < 6
    assert (run.learned_prior == circuit.describe().group("prior").values["w"]).all()


def test_the_weights_learn_the_intervals_and_not_their_blurred_measurements():
    prior = Mixture([1, 1], [600, 1100], [40, 40])
    run = lb.simulate(RATE, ReadySetGo(prior).sample(3000, seed=1), seed=1)
    weights = run.learned_prior[0]
    assert weights.sum() == pytest.approx(1)
    measured_between = ((run.measurement > 720) & (run.measurement < 920)).mean()
    assert weights.sel(preferred=slice(720, 920)).sum() < measured_between / 2


@pytest.mark.parametrize(
    "prior",
    [
        Uniform(600, 1000),
        Mixture([0.6, 0.3, 0.1], [550, 750, 1050], [60, 120, 200]),
        Mixture([1, 1], [600, 1100], [60, 60]),
    ],
)
def test_priors_of_any_shape_are_learned_in_500_trials(prior):
    trials = ReadySetGo(prior).sample(8 * 600, seed=1)
    run = lb.simulate(RATE.replace(cost_rate=0), trials.assign(subject=trials.index // 600), seed=1)
    assert policy_error(run.isel(trial=trials.index % 600 >= 500), prior) < 25


def test_the_prior_learns_nothing_from_reward():
    trials = PAPER.sample(300, seed=1)
    plain, shifted = (lb.simulate(RATE, trials.assign(cost_shift=s), seed=1) for s in (0, -150))
    assert (plain.learned_prior == shifted.learned_prior).all()
    assert shifted.learned_shift[-1] < plain.learned_shift[-1] - 30


@pytest.mark.parametrize("shift", [-150, 150])
def test_a_shift_late_in_life_reaches_the_responses_in_600_trials(shift):
    trials = PAPER.sample(3 * 1000, seed=1)
    subject, number = np.divmod(trials.index, 1000)
    trials = trials.assign(subject=subject, cost_shift=shift * (number >= 400))
    run = lb.simulate(RATE.replace(prior=PAPER.prior), trials, seed=1)
    errors = (run.response - run.stimulus).values.reshape(3, -1).mean(axis=0)
    assert errors[200:400].mean() == pytest.approx(0, abs=20)
    assert errors[-100:].mean() == pytest.approx(shift, abs=30)


@settings(max_examples=5)
@given(st.floats(1e-6, 1e6), st.floats(1, 1000))
def test_neither_the_scale_nor_the_zero_of_reward_matters(scale, peak):
    trials = PAPER.sample(100, seed=1).assign(cost_shift=150, reward_truncated=0)
    other = trials.assign(reward_peak=peak * scale, reward_curvature=1e-4 * scale)
    plain, scaled = (lb.simulate(RATE, each, seed=1) for each in (trials, other))
    assert plain.learned_shift[-1] > 1
    assert scaled.learned_shift.values == pytest.approx(plain.learned_shift.values, abs=1e-6)


def test_reward_learning_is_stable_when_production_says_little():
    circuit = RATE.replace(wm=0.25, wp=0.04, cost_rate=0.05, prior=PAPER.prior)
    run = lb.simulate(circuit, PAPER.sample(3000, seed=1).assign(cost_shift=-150), seed=1)
    assert abs(run.learned_shift[1000:] + 150).max() < 120


@pytest.mark.parametrize("carry_over", [False, True])
def test_learning_crosses_sessions_only_when_asked_and_never_subjects(carry_over):
    trials = PAPER.sample(200, seed=1).assign(
        subject=np.repeat([1, 2], 100), session=np.repeat([1, 2, 1, 2], 50), cost_shift=150
    )
    run = lb.simulate(RATE.replace(carry_over=carry_over), trials, seed=1)
    assert (run.learned_shift[[0, 100]] == 0).all()
    assert ((run.learned_shift[[50, 150]] != 0) == carry_over).all()
    assert run.sizes["sequence"] == (2 if carry_over else 4)


def test_one_policy_approaches_the_ideal_by_reward_alone():
    circuit = PolicyCircuit(level="rate", dt=5, policy_rate=0.05)
    trials = PAPER.sample(6000, seed=1)
    run = lb.simulate(circuit, trials, seed=1)
    assert policy_error(run.isel(trial=slice(50)), PAPER.prior) > 50
    assert policy_error(run.isel(trial=slice(5000, None)), PAPER.prior) < 25
    converged = lb.simulate(circuit.replace(prior=PAPER.prior, policy_rate=0), trials[:200], seed=1)
    assert policy_error(converged, PAPER.prior) < 3
