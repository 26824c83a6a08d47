"""Tabular Q against Eq 21, and what all agents share: the switch, seeds and saving."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

import leakybayes as lb
from leakybayes.errors import FileFormatError, ParameterError, TrialsError
from leakybayes.observers import DQN, TabularQ
from leakybayes.observers.agents.experience import explore

ESTIMATES = np.linspace(180, 2285, 50)


def switching(before=20, after=30, subjects=1, stimulus=750.0):
    one = pd.DataFrame({"stimulus": stimulus, "cost_shift": [0] * before + [-150] * after})
    return pd.concat([one.assign(subject=k) for k in range(subjects)], ignore_index=True)


@given(rate=st.floats(0.01, 1), discount=st.floats(0, 0.9), seed=st.integers(0, 100))
def test_greedy_learning_follows_equation_21(rate, discount, seed):
    agent = TabularQ(
        training_trials=0, learns_from="start", exploration=0, learning_rate=rate, discount=discount
    )
    run = lb.simulate(agent, lb.tasks.ReadySetGo().sample(300, seed=seed), seed=seed)
    rows = np.abs(run.measurement.values[:, None] - np.linspace(341, 1553, 40)).argmin(axis=1)
    values = np.full((40, 50), 100.0)
    for i, (estimate, reward) in enumerate(zip(run.estimate[:-1].values, run.reward.values)):  # noqa: B905
        column = values[rows[i]].argmax()
        assert estimate == ESTIMATES[column]
        target = reward + discount * values[rows[i + 1]].max()
        values[rows[i], column] += rate * (target - values[rows[i], column])


def test_full_training_comes_within_one_bin_of_the_ideal_policy():
    agent = TabularQ()
    ideal = lb.observers.BLS(prior=agent.task.prior, wm=agent.wm, wp=agent.wp)
    measurements = np.linspace(*ideal.measurement_range(0.95), 200)
    assert np.sqrt(np.mean((agent.policy(measurements) - ideal.policy(measurements)) ** 2)) < 43
    values = agent.action_values(measurements[:, None], ESTIMATES)
    np.testing.assert_array_equal(ESTIMATES[values.argmax(axis=1)], agent.policy(measurements))


def test_greedy_before_the_switch_and_exploring_on_the_papers_schedule_after():
    agent = TabularQ(learning_rate=0, exploration=0.5, exploration_rule="uniform")
    run = lb.simulate(agent, switching(subjects=2000), seed=1)
    strayed = (run.estimate.values != agent.policy(run.measurement)).reshape(2000, 50).mean(axis=0)
    assert not strayed[:20].any()
    np.testing.assert_allclose(strayed[20:], 0.5 * 0.95 ** np.arange(30) * 48 / 49, atol=0.04)


def test_reward_alone_teaches_the_new_cost_and_each_subject_starts_afresh():
    agent = TabularQ(exploration_decay=0)
    run = lb.simulate(agent, switching(after=40_000, subjects=2), seed=1)
    estimates, measurements = (
        run[name].values.reshape(2, -1) for name in ("estimate", "measurement")
    )
    assert estimates[:, -5000:].mean() == pytest.approx(600, abs=30)
    np.testing.assert_array_equal(estimates[1, :20], agent.policy(measurements[1, :20]))


@pytest.mark.parametrize(
    ("columns", "first"),
    [
        ({}, None),
        ({"cost_shift": -150}, 0),
        ({"condition": ["a"] * 10 + ["b"] * 10}, 10),
        ({"reward_curvature": [1e-4] * 5 + [5e-5] * 15}, 5),
    ],
)
def test_what_counts_as_a_switch(columns, first):
    agent = TabularQ(exploration_decay=0, exploration_rule="uniform", estimate_bins=2000)
    run = lb.simulate(agent, pd.DataFrame({"stimulus": [750.0] * 20} | columns), seed=1)
    strayed = np.flatnonzero(run.estimate != agent.policy(run.measurement))
    assert (strayed[0] if strayed.size else None) == first


def test_noise_is_scalar():
    run = lb.simulate(TabularQ(wm=0.2, wp=0.05), switching(20_000, 0), seed=1)
    assert float((run.measurement / run.stimulus).std()) == pytest.approx(0.2, rel=0.03)
    assert float((run.response / run.estimate).std()) == pytest.approx(0.05, rel=0.03)


def test_exploration_noise():
    always, rng = np.ones(100_000, bool), np.random.default_rng(1)
    assert explore("gaussian", always, 0.16, (1, 2), rng)[0].std() == pytest.approx(0.16, rel=0.02)
    drift = explore("drift", always, 0.16, (1, 2), rng)[1]
    assert np.corrcoef(drift[1:], drift[:-1])[0, 1] == pytest.approx(0.85, abs=0.01)
    assert drift.std() == pytest.approx(300 / np.sqrt(1 - 0.85**2), rel=0.03)


def test_one_seed_one_result_also_after_saving_and_rerunning(tmp_path):
    agent = TabularQ(training_trials=5000, wm=0.12, learning_rate=0.2)
    run = lb.simulate(agent, switching(), seed=3)
    assert not run.equals(lb.simulate(agent, switching(), seed=4))
    agent.save(tmp_path / "agent.nc")
    loaded = TabularQ.load(tmp_path / "agent.nc")
    assert loaded.replace(weights=None) == agent
    xr.testing.assert_equal(lb.rerun(lb.simulate(loaded, switching(), seed=3)), run)


def test_a_loaded_agent_uses_its_file_as_it_is_now(tmp_path):
    path = tmp_path / "agent.nc"
    TabularQ(training_trials=0).save(path)
    assert TabularQ.load(path).policy(750) == 180
    saved = lb.load(path)
    saved["values"][:, 20] = 101
    lb.save(saved, path)
    assert TabularQ(weights=path).policy(750) == ESTIMATES[20]
    lb.save(saved.isel(values_0=slice(3)), path)
    with pytest.raises(FileFormatError, match=r"shape \(40, 50\)"):
        TabularQ.load(path).policy(750)


def test_a_users_own_agent_saves_and_loads(tmp_path):
    class Mine(TabularQ):
        pass

    Mine(training_trials=10).save(tmp_path / "agent.nc")
    assert Mine.load(tmp_path / "agent.nc").training_trials == 10


def test_a_file_must_match_the_agent(tmp_path):
    path = tmp_path / "agent.nc"
    TabularQ(training_trials=10).save(path)
    with pytest.raises(ParameterError, match="trained with training_trials=10"):
        TabularQ(weights=path, training_trials=20)
    with pytest.raises(FileFormatError, match="holds a TabularQ"):
        DQN.load(path)
    lb.save(lb.simulate(TabularQ(), switching(), seed=1), path)
    with pytest.raises(FileFormatError, match="no trained agent"):
        TabularQ.load(path)


def test_sweep_takes_an_agent():
    metrics = {"spread": lambda run: run["estimate"].std()}
    grid = lb.sweep(
        TabularQ(), switching(0, 50), {"exploration": [0, 1]}, metrics=metrics, repeats=5, seed=1
    )
    assert (np.diff(grid.spread.mean("repeat")) > 0).all()


def test_bad_input():
    with pytest.raises(ParameterError, match="estimate_range"):
        TabularQ(estimate_range=(900, 100))
    with pytest.raises(TrialsError, match="interval above 0"):
        lb.simulate(TabularQ(), switching(stimulus=-12.0))
