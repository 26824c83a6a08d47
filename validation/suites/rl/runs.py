"""Each learner taken through the same switches, and scored."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from leakybayes.errors import MissingExtraError
from leakybayes.model import Engine, Model
from leakybayes.observers.agents import DDPG, DQN, Agent, TabularQ
from leakybayes.observers.agents.deep import DeepAgent
from leakybayes.observers.metamers import design_metamer
from leakybayes.observers.timing import BLS, MagnitudeObserver
from leakybayes.simulation import simulate
from leakybayes.tasks.timing import MetamerSchedule
from leakybayes.validation.switch import Experiment, score_trials

SHIFT, BEFORE, AFTER = -150.0, 150, 250
REPEATS, QUICK_REPEATS = 100, 10
QUICK_TRAINING = {DQN: 40_000, DDPG: 15_000}

#: Scored trials, by kind of learner and then by setting.
Panels = Mapping[str, Mapping[str, pd.DataFrame]]
Settings = Mapping[str, Mapping[str, float]]

#: Learning rate, exploration and its decay, named as in the paper's Figure S5c.
SCHEDULES: Settings = {
    name: {"learning_rate": rate, "exploration": exploration, "exploration_decay": decay}
    for name, rate, exploration, decay in [
        ("No exploration", 0.05, 0, 0),
        ("Low learning rate", 0.005, 1, 0.05),
        ("Low exploration", 0.05, 0.5, 0.05),
        ("Medium exploration", 0.05, 1, 0.05),
        ("High exploration", 0.05, 1, 0.005),
    ]
}
DDPG_RATES: Settings = {
    "No exploration": {"learning_rate": 0.05},
    "Low learning rate": {"learning_rate": 0.005},
}
KEPT: Settings = {"Low rate, 150 kept": {"learning_rate": 0.005, "kept_trials": 150}}
SETTINGS = {TabularQ: SCHEDULES, DQN: {**SCHEDULES, **KEPT}, DDPG: {**DDPG_RATES, **KEPT}}
#: The control: the trained policy, never changed.
FROZEN = "No learning"

MEASUREMENTS, ESTIMATES = np.linspace(341, 1553, 160), np.linspace(180, 1600, 160)


@dataclass(frozen=True)
class Switches:
    """Sessions that go from the original task to its metamer, each as one subject."""

    observer: MagnitudeObserver
    schedule: MetamerSchedule
    trials: pd.DataFrame
    seed: int

    @classmethod
    def draw(cls, repeats: int, seed: int) -> "Switches":
        """Design the metamer for the agents' own noise, and draw the sessions."""
        agent = TabularQ()
        design = design_metamer(BLS(wm=agent.wm, wp=agent.wp), SHIFT)
        schedule = design.schedule(sessions=2, switch_after=BEFORE, subjects=repeats)
        trials = schedule.sample(BEFORE + AFTER, seed=seed)
        return cls(design.observer, schedule, trials[trials["session"] == 2], seed)

    def scores(self, model: Model, engine: Engine = "fast") -> pd.DataFrame:
        """Simulate a model and score each of its trials against the ideal observer."""
        run = simulate(model, self.trials, seed=self.seed, engine=engine)
        return score_trials(Experiment(run, self.schedule, self.observer))


@dataclass(frozen=True)
class AgentRun:
    """A trained agent, and how it did under each setting."""

    agent: Agent
    #: Over `MEASUREMENTS`, and over `ESTIMATES` by `MEASUREMENTS`.
    policy: np.ndarray
    values: np.ndarray
    distance: float
    scores: dict[str, pd.DataFrame]

    @property
    def name(self) -> str:
        return type(self.agent).__name__


def paper_agents(quick: bool) -> list[Agent]:
    """Return the three agents; `quick` shortens the training of the deep ones."""
    deep = [kind(training_trials=n) if quick else kind() for kind, n in QUICK_TRAINING.items()]
    return [TabularQ(), *deep]


def policy_distance(agent: Agent, observer: MagnitudeObserver) -> float:
    """Return the RMS distance (ms) to the ideal policy, evenly over the central 95% of tₘ."""
    measurements = np.linspace(*observer.measurement_range(0.95), 1000)
    gaps = agent.policy(measurements) - observer.policy(measurements)
    return float(np.sqrt(np.mean(gaps**2)))


def run_agent(seed: int, quick: bool, agent: Agent) -> AgentRun | str:
    """Train an agent and take it through the switches; or say why it cannot run."""
    switches = _switches(QUICK_REPEATS if quick and isinstance(agent, DeepAgent) else REPEATS, seed)
    try:
        distance = policy_distance(agent, switches.observer)
    except MissingExtraError as error:
        return f"{error}."
    settings = {**SETTINGS[type(agent)], FROZEN: {"learning_rate": 0, "exploration": 0}}
    return AgentRun(
        agent,
        agent.policy(MEASUREMENTS),
        agent.action_values(MEASUREMENTS, ESTIMATES[:, None]),
        distance,
        {name: switches.scores(agent.replace(**changes)) for name, changes in settings.items()},
    )


def run_circuit(seed: int, engine: Engine) -> tuple[Model, pd.DataFrame]:
    """Score the timing circuit, which starts from the original prior and learns prior and cost."""
    from leakybayes.circuits import TimingCircuit

    switches, agent = _switches(REPEATS, seed), TabularQ()
    circuit = TimingCircuit(
        level="rate", dt=5, wm=agent.wm, wp=agent.wp, prior=agent.task.prior, prior_rate=0.003
    )
    return circuit, switches.scores(circuit, engine)


def score_people(data: Path) -> tuple[Path, pd.DataFrame]:
    """Return the authors' file, and the scores of its Ready-Set-Go sessions."""
    from leakybayes.tasks.datasets import read_sohn2021

    people = read_sohn2021(data, "rsg")
    return people.path, score_trials(Experiment(people.trials, people.schedules))


def to_metamer(scores: pd.DataFrame) -> pd.DataFrame:
    """Keep the sessions that switch in the same direction as the agents'."""
    return scores[scores["direction"] == "to metamer"]


def ideal_observer(seed: int) -> MagnitudeObserver:
    """Return the observer that the agents are judged against."""
    return _switches(REPEATS, seed).observer


_switches = functools.lru_cache(maxsize=2)(Switches.draw)
