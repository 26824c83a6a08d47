"""An agent is trained again when the user's code would train it otherwise."""

import numpy as np
import pytest

from leakybayes.observers import DQN, TabularQ
from leakybayes.observers.agents import base
from leakybayes.tasks import ReadySetGo

SETTINGS = {"interval": 650, "bonus": 0}


class Mine(ReadySetGo):
    def stimuli(self, count, rng):
        return np.full(count, float(SETTINGS["interval"]))


def test_a_task_that_now_gives_other_stimuli_trains_the_agent_again(monkeypatch):
    assert TabularQ(task=Mine()).policy(900) == pytest.approx(650, abs=45)
    monkeypatch.setitem(SETTINGS, "interval", 1300)
    assert TabularQ(task=Mine()).policy(900) == pytest.approx(1300, abs=90)


def test_an_agent_that_now_learns_otherwise_is_trained_again(monkeypatch):
    class Hopeful(TabularQ):
        def learn(self, *given):
            return {name: q + SETTINGS["bonus"] for name, q in super().learn(*given).items()}

    agent = Hopeful(training_trials=1000)
    before = agent.action_values(900, 900)
    monkeypatch.setitem(SETTINGS, "bonus", 7)
    assert agent.action_values(900, 900) == pytest.approx(before + 7)


def test_weights_on_disk_serve_only_the_same_stimuli(monkeypatch, tmp_path):
    def learn(self, weights, experience, *_):
        trainings.append(experience.target[0])
        return {name: np.full_like(part, trainings[-1]) for name, part in weights.items()}

    trainings = []
    monkeypatch.setattr(DQN, "learn", learn)
    monkeypatch.setattr("leakybayes.observers.agents.storage.cache_folder", lambda: tmp_path)
    for interval in (650, 1300, 650):
        monkeypatch.setattr(base, "_trained", {})  # As in a new process.
        monkeypatch.setitem(SETTINGS, "interval", interval)
        assert DQN(task=Mine(), training_trials=9).trained()["critic_output_bias0"] == interval
    assert trainings == [650, 1300]
