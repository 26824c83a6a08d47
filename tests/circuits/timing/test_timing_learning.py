import numpy as np
import pytest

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
    run = lb.simulate(RATE, trials.assign(subject=trials.index // 600), seed=1)
    assert policy_error(run.isel(trial=trials.index % 600 >= 500), prior) < 25


def test_the_prior_learns_nothing_from_reward():
    trials = PAPER.sample(100, seed=1)
    plain, shifted = (lb.simulate(RATE, trials.assign(cost_shift=s), seed=1) for s in (0, -150))
    assert (plain.learned_prior == shifted.learned_prior).all()
    assert shifted.learned_shift[-1] < plain.learned_shift[-1] - 30


def test_a_shift_late_in_life_is_learned_in_300_trials_on_any_scale_of_reward():
    trials = PAPER.sample(8 * 1300, seed=1)
    subject, number = np.divmod(trials.index, 1300)
    trials = trials.assign(
        subject=subject, cost_shift=-150 * (number >= 1000), reward_peak=1, reward_curvature=1e-6
    )
    shifts = lb.simulate(RATE, trials, seed=1).learned_shift.values.reshape(8, -1).mean(axis=0)
    assert abs(shifts[999]) < 10
    assert shifts[-1] == pytest.approx(-150, abs=15)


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
    circuit = PolicyCircuit(level="rate", dt=5)
    trials = PAPER.sample(6000, seed=1)
    run = lb.simulate(circuit, trials, seed=1)
    assert policy_error(run.isel(trial=slice(50)), PAPER.prior) > 50
    assert policy_error(run.isel(trial=slice(5000, None)), PAPER.prior) < 25
    converged = lb.simulate(circuit.replace(prior=PAPER.prior, policy_rate=0), trials[:200], seed=1)
    assert policy_error(converged, PAPER.prior) < 3
