"""DQN and DDPG, with small networks: against NumPy, and on what they learn."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import leakybayes as lb
from leakybayes.observers import DDPG, DQN

SMALL = {"hidden_units": 16, "batch_size": 128, "buffer_size": 2000, "training_trials": 6000}
MEASUREMENTS = np.linspace(450, 1100, 50)


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr("leakybayes.observers.agents.storage.cache_folder", lambda: tmp_path)


@pytest.fixture
def jax():
    pytest.importorskip("optax")
    return pytest.importorskip("jax")


def critic(weights, measurement, estimate):
    def branch(name, x):
        hidden = np.maximum(x[..., None] * weights[f"{name}_weight0"] + weights[f"{name}_bias0"], 0)
        return hidden @ weights[f"{name}_weight1"] + weights[f"{name}_bias1"]

    summed = branch("critic_measurement", (measurement - 947) / 606) + branch(
        "critic_estimate", (estimate - 1232.5) / 1052.5
    )
    out = np.maximum(summed, 0) @ weights["critic_output_weight0"] + weights["critic_output_bias0"]
    return out[..., 0]


def test_parameter_counts_are_the_papers():
    assert DQN().parameter_counts() == {"critic": 8641}
    assert DDPG().parameter_counts() == {"critic": 33_665, "actor": 33_409}


def test_without_jax_tabular_q_loads_and_the_others_say_what_to_install():
    script = """
import sys
sys.modules["jax"] = sys.modules["optax"] = sys.modules["gymnasium"] = None
from leakybayes.observers import DQN, TabularQ
TabularQ().initial_weights()
for attempt in (lambda: DQN().policy(750), lambda: __import__("leakybayes.tasks.environments")):
    try:
        attempt()
    except ImportError as error:
        print(error)
"""
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert printed.stdout.count("needs the rl extra") == len(printed.stdout.splitlines()) == 2


def test_dqn_loss_is_equation_22(jax):
    from leakybayes.observers.agents.networks import Batch

    agent, rng = DQN(initial_value=0, hidden_units=16), np.random.default_rng(1)
    weights, slow = agent.initial_weights(), agent.replace(training_seed=1).initial_weights()
    estimates = np.linspace(180, 2285, 50)
    now, following = rng.uniform(400, 1400, (2, 8))
    made, reward = rng.choice(estimates, 8), rng.normal(size=8)
    best = estimates[critic(weights, following[:, None], estimates[None]).argmax(axis=1)]
    errors = reward + 0.9 * critic(slow, following, best) - critic(weights, now, made)
    batch = Batch(now, made, reward, following, np.full(8, 1 / 8))
    loss = jax.jit(agent._networks().loss)(weights, slow, batch, 0.9)
    assert float(loss) == pytest.approx(np.mean(errors**2), rel=1e-4)


@pytest.mark.parametrize("kind", [DQN, DDPG])
def test_training_finds_the_cost_shift_and_is_kept(jax, kind, tmp_path):
    task = lb.tasks.ReadySetGo(cost=lb.tasks.QuadraticCost(shift=200, truncate=True))
    agent = kind(task=task, training_rate=0.003, **SMALL)
    ideal = lb.observers.BLS(prior=task.prior, cost=task.cost, wm=agent.wm, wp=agent.wp)
    error = agent.policy(MEASUREMENTS) - ideal.policy(MEASUREMENTS)
    assert np.sqrt(np.mean(error**2)) < 100  # Ignoring the shift would be 200 ms off.
    np.testing.assert_allclose(
        agent.action_values(MEASUREMENTS, 800),
        critic(agent.trained(), MEASUREMENTS, np.full(50, 800)),
        rtol=1e-4,
    )
    (cached,) = (tmp_path / "agents").iterdir()
    np.testing.assert_array_equal(
        kind.load(cached).policy(MEASUREMENTS), agent.policy(MEASUREMENTS)
    )


def test_switch_learns_only_from_then_on_and_kept_trials_matter(jax):
    trials = pd.DataFrame({"stimulus": 750.0, "cost_shift": [0] * 40 + [-150] * 40})
    agent = DDPG(**SMALL | {"training_trials": 0})
    run = lb.simulate(agent, trials, seed=1)
    moved = np.abs(run.estimate.values - agent.policy(run.measurement)) > 0.01
    assert not moved[:41].any()
    assert moved[41:].all()
    assert run.equals(lb.simulate(agent, trials, seed=1))
    keeping = lb.simulate(agent.replace(kept_trials=150), trials, seed=1)
    assert np.flatnonzero(np.abs(keeping.estimate - run.estimate) > 0.01)[0] > 40


def test_batches_grow_from_one_trial_to_a_sample_of_the_buffer(jax):
    from leakybayes.observers.agents.replay import _picks

    picks = _picks(np.arange(400), 4, 6, np.random.default_rng(1))
    assert picks[:4].tolist() == [[0, -1, -1, -1], [0, 1, -1, -1], [0, 1, 2, -1], [0, 1, 2, 3]]
    assert picks[4].max() <= 4
    assert set(picks[5:400].ravel()) == set(range(6))
