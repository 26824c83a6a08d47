import numpy as np
import pandas as pd
import pytest

import leakybayes as lb
from leakybayes.errors import ParameterError
from leakybayes.tasks.timing import payoffs

gymnasium = pytest.importorskip("gymnasium")

from gymnasium.utils.env_checker import check_env  # noqa: E402

from leakybayes.tasks.environments import ReadySetGoEnv, RotationEnv  # noqa: E402


def play(env, policy):
    observation, _ = env.reset(seed=1)
    rows, over = [], False
    while not over:
        observation, reward, _, over, row = env.step(env.action_for(policy(observation)))
        assert reward == row["reward"]
        rows.append(row)
    return pd.DataFrame(rows)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["leakybayes/ReadySetGo-v0", "leakybayes/Rotation-v0"])
def test_passes_gymnasiums_checker(name):
    check_env(gymnasium.make(name).unwrapped)


def test_noise_and_reward_match_their_closed_forms():
    trials = play(RotationEnv(sigma_m=4, sigma_p=3, n_trials=5000), lambda seen: seen)
    assert trials.reward.mean() == pytest.approx(100 - (4**2 + 3**2) / 9, abs=0.2)
    trials = play(ReadySetGoEnv(wm=0.2, wp=0.05, n_trials=5000), lambda seen: 800)
    assert (trials.measurement / trials.stimulus).std() == pytest.approx(0.2, rel=0.05)
    assert trials.response.std() == pytest.approx(40, rel=0.05)


def test_a_schedule_switches_prior_and_cost_together():
    late = lb.tasks.ReadySetGo(lb.tasks.Uniform(1400, 1500), lb.tasks.QuadraticCost(-150))
    schedule = lb.tasks.MetamerSchedule(lb.tasks.ReadySetGo(), late, switch_after=5)
    trials = play(ReadySetGoEnv(schedule, n_trials=12), lambda seen: seen)
    assert trials.cost_shift.tolist() == [0] * 5 + [-150] * 7
    assert (trials.stimulus >= 1400).tolist() == [False] * 5 + [True] * 7
    np.testing.assert_allclose(payoffs(trials).reward(trials.response), trials.reward)


def test_bad_input():
    with pytest.raises(ParameterError, match="should be a Rotation"):
        RotationEnv(lb.tasks.ReadySetGo())
    env = ReadySetGoEnv()
    env.reset()
    with pytest.raises(ParameterError, match="one finite number"):
        env.step(np.array([np.nan]))


@pytest.mark.parametrize("name", ["ReadySetGo", "Rotation"])
def test_gymnasium_may_pass_a_render_mode_of_none(name):
    made = (gymnasium.make(f"leakybayes/{name}-v0", **mode) for mode in ({}, {"render_mode": None}))
    usual, asked = (env.reset(seed=1)[0] for env in made)
    assert usual == asked
