"""Model-free reinforcement learners for Ready-Set-Go (Sohn & Jazayeri 2021, Eq 20-22)."""

from leakybayes.observers.agents.base import Agent
from leakybayes.observers.agents.deep import DDPG, DQN
from leakybayes.observers.agents.tabular import TabularQ

__all__ = ["DDPG", "DQN", "Agent", "TabularQ"]
