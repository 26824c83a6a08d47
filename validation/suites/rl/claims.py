"""The checks. Differences are in standard errors over sessions, as the learners differ so much."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from leakybayes.observers.agents import DDPG, DQN
from leakybayes.validation.report import Check, at_least, at_most, near
from leakybayes.validation.suites.rl.runs import AFTER
from leakybayes.validation.switch import by_switch

ACTION_BIN = 43.0
EARLY, LATE = (0, 25), (50, AFTER)


def size_checks(dqn: DQN, ddpg: DDPG) -> list[Check]:
    """Count the networks' parameters."""
    sizes = [
        ("DQN", dqn.parameter_counts()["critic"], 8641),
        ("DDPG's actor", ddpg.parameter_counts()["actor"], 33_409),
        ("DDPG's critic", ddpg.parameter_counts()["critic"], 33_665),
    ]
    return [
        Check(f"{name}: parameters", near(stated, 0), "The network has the paper's size.").score(n)
        for name, n, stated in sizes
    ]


def near_ideal(name: str) -> Check:
    return Check(
        f"{name}: RMS distance to the ideal policy",
        at_most(ACTION_BIN),
        "Training brings the policy within one action bin, over the central 95% of measurements.",
        unit="ms",
    )


def leaves(name: str) -> Check:
    return Check(
        f"{name}: leaves the optimal policy",
        at_most(-2),
        f"Under every setting, log p(optimal) falls in the first {EARLY[1]} trials.",
        unit="standard errors",
        role="finding",
    )


def slower(name: str) -> Check:
    return Check(
        f"{name}: comes back more slowly than people",
        at_most(-2),
        f"Under every setting, log p(optimal) in trials {LATE[0]}–{LATE[1]} is below that of "
        "people who switch the same way.",
        unit="standard errors",
        role="finding",
    )


SCATTERS = Check(
    "TabularQ: exploring raises variability",
    at_least(2),
    f"In the first {EARLY[1]} trials, high exploration scatters responses more than none does.",
    unit="standard errors",
    role="finding",
)


def weakest_dip(settings: Iterable[pd.DataFrame]) -> float:
    """Return the least clear early fall in log p(optimal) among these scores."""
    return float(np.max([_z(by_switch(scores, "log_p_excess", *EARLY)) for scores in settings]))


def weakest_lag(settings: Iterable[pd.DataFrame], people: pd.DataFrame) -> float:
    """Return the least clear late shortfall from people among these scores."""
    theirs = by_switch(people, "log_p_excess", *LATE)
    return float(np.max([_z(by_switch(own, "log_p_excess", *LATE), theirs) for own in settings]))


def added_scatter(exploring: pd.DataFrame, greedy: pd.DataFrame) -> float:
    """Return how much more the first scatters than the second, on the same trials."""
    return _z(by_switch(exploring, "scatter", *EARLY) - by_switch(greedy, "scatter", *EARLY))


def _z(values: pd.Series, others: pd.Series | None = None) -> float:
    mean, error = (0.0, 0.0) if others is None else (others.mean(), _sem(others))
    spread = np.hypot(_sem(values), error)
    return float((values.mean() - mean) / spread) if spread else 0.0


def _sem(values: pd.Series) -> float:
    return values.std() / np.sqrt(len(values))
