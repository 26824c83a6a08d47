"""What the three agents share: training, the switch, noise and saving."""

import abc
import hashlib
import itertools
import json
import os
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pydantic
from numpy.typing import ArrayLike

from leakybayes.catalog import from_plain, is_own, names_own_code, to_plain
from leakybayes.errors import FileFormatError
from leakybayes.files import PathLike
from leakybayes.model import Model, Output, RunOptions
from leakybayes.observers.agents import storage
from leakybayes.observers.agents.experience import (
    Experience,
    ExplorationRule,
    explore,
    scalar_noise,
)
from leakybayes.observers.agents.storage import Weights
from leakybayes.observers.agents.switches import fading, find_switches
from leakybayes.observers.timing.bls import BLS, LEAST_WM
from leakybayes.parameters import Parameters, parameter
from leakybayes.progress import Advance, progress_bar
from leakybayes.provenance import provenance, stored
from leakybayes.seeds import random_stream
from leakybayes.tasks.timing import Payoffs, QuadraticCost, ReadySetGo, payoffs
from leakybayes.trials import Trials

MAX_TRAINING_TRIALS = 20_000_000
REMEMBERED_AGENTS = 16
#: A class of the user's is told from its earlier self by a training this short.
PROBE_TRIALS = 300

_trained: dict[tuple[type, str], Weights] = {}


class Agent(Model):
    """A learner of action values Q(measurement, estimate), trained on `task` before any trials.

    Each subject, session and block starts from the trained agent, which acts greedily until a
    switch: a trial whose cost or `condition` differs from the last. From there it learns at
    `learning_rate`, and explores on trial i with probability exploration·(1 − exploration_decay)ⁱ.
    """

    task: ReadySetGo = parameter(ReadySetGo(), "The prior and cost that it is trained on")
    wm: float = parameter(0.1577, "Weber fraction of measurement", ge=0, le=1)
    wp: float = parameter(0.107, "Weber fraction of production", ge=0, le=1)
    measurement_range: tuple[float, float] = parameter((341.0, 1553.0), "States", unit="ms")
    estimate_range: tuple[float, float] = parameter((180.0, 2285.0), "Actions", unit="ms")
    initial_value: float = parameter(100.0, "Action value before training", unit="reward")
    discount: float = parameter(0.001, "γ, the weight of the next trial's value", ge=0, lt=1)
    exploration_rule: ExplorationRule = parameter("gaussian", "How an exploring trial acts")
    training_trials: int = parameter(500_000, "Trials of training", ge=0, le=MAX_TRAINING_TRIALS)
    training_rate: float = parameter(0.01, "Learning rate in training", gt=0, le=1)
    training_seed: int = parameter(0, "Seed of the training", ge=0, lt=2**63)

    learning_rate: float = parameter(0.05, "α, the learning rate after a switch", ge=0, le=1)
    exploration: float = parameter(1.0, "ε on the first trial after a switch", ge=0, le=1)
    exploration_decay: float = parameter(0.05, "Share of ε lost each trial", ge=0, le=1)
    learns_from: Literal["switch", "start"] = parameter(
        "switch", "With 'start', the first trial counts as a switch"
    )
    weights: str | None = parameter(None, "A file from `save`, used in place of training")

    #: The parameters that leave the trained weights alone.
    after_training: ClassVar[tuple[str, ...]] = (
        "learning_rate",
        "exploration",
        "exploration_decay",
        "learns_from",
        "weights",
    )

    @abc.abstractmethod
    def initial_weights(self) -> Weights:
        """Return the weights before training."""

    @abc.abstractmethod
    def greedy(self, weights: Weights, measurements: np.ndarray) -> np.ndarray:
        """Return the best estimate for each measurement."""

    @abc.abstractmethod
    def value(
        self, weights: Weights, measurements: np.ndarray, estimates: np.ndarray
    ) -> np.ndarray:
        """Return Q for each pair."""

    @abc.abstractmethod
    def learn(
        self,
        weights: Weights,
        experience: Experience,
        switch: int | None,
        rng: np.random.Generator,
        advance: Advance,
    ) -> Weights:
        """Do the trials from row `switch` on (None: all, as training). Return the new weights."""

    def exact(self, task: Parameters | None = None) -> BLS | None:
        return BLS(wm=self.wm, wp=self.wp).knowing(task) if self.wm >= LEAST_WM else None

    def policy(self, measurements: ArrayLike) -> np.ndarray:
        """Return the trained agent's estimate (ms) for each measurement (ms): Eq 20."""
        measurements = np.asarray(measurements, float)
        return self.greedy(self.trained(), measurements.ravel()).reshape(measurements.shape)

    def action_values(self, measurements: ArrayLike, estimates: ArrayLike) -> np.ndarray:
        """Return the trained agent's Q, broadcast over measurements and estimates (ms)."""
        states, actions = np.broadcast_arrays(measurements, estimates)
        return self.value(self.trained(), states.ravel(), actions.ravel()).reshape(states.shape)

    def train(self) -> Weights:
        """Train from scratch, exploring on every trial. `trained` remembers the result."""
        weights, count = self.initial_weights(), self.training_trials
        if count == 0:
            return weights
        stimuli = self._training_stimuli()
        shift, *rule = self._cost.columns().values()
        pay = Payoffs(stimuli + shift, *(np.full(count, float(part)) for part in rule))
        experience = self._experience(stimuli, pay, None, self.training_seed)
        with progress_bar(f"Training {type(self).__name__}", count) as advance:
            replay = random_stream(self.training_seed, "replay")
            return self.learn(weights, experience, None, replay, advance)

    def trained(self) -> Weights:
        """Return the trained weights, training only if this has not been done before."""
        written = Path(self.weights).stat().st_mtime_ns if self.weights else None
        key = type(self), json.dumps([self._recipe(), self.weights, written or self._own_effect()])
        if key not in _trained:
            if len(_trained) >= REMEMBERED_AGENTS:
                del _trained[next(iter(_trained))]
            _trained[key] = self._read(self.weights) if self.weights else self._recall_or_train()
        return {name: values.copy() for name, values in _trained[key].items()}

    def save(self, path: PathLike) -> None:
        """Write the trained agent as netCDF."""
        if Path(path).suffix.lower() != ".nc":
            raise FileFormatError(f"cannot save an agent to {path}: name a file that ends in .nc")
        self._write(self.trained(), path)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Return the agent that `save` wrote."""
        agent = stored(storage.read_agent_file(path), "model")
        if not isinstance(agent, cls):
            raise FileFormatError(f"{path} holds a {type(agent).__name__}, not a {cls.__name__}")
        return agent.replace(weights=path)

    def run(self, trials: Trials, options: RunOptions) -> Output:
        stimuli, pay = trials.numbers("stimulus"), payoffs(trials, self._cost)
        trials.require(stimuli > 0, "stimulus", "an interval above 0 ms")
        switches = find_switches(trials, pay, self._cost if self.learns_from == "switch" else None)
        if self.learning_rate == self.exploration == 0:
            switches = switches[:0]  # Nothing would come of them.
        chance = self.exploration * fading(switches, trials.bounds, self.exploration_decay)
        experience = self._experience(stimuli, pay, chance, options.seed)

        trained = self.trained()
        experience.estimate[:] = self.greedy(trained, experience.measurement)
        replay, diverged = random_stream(options.seed, "replay"), False
        for first, stop in itertools.pairwise(trials.bounds):
            weights = trained
            edges = [*switches[slice(*switches.searchsorted([first, stop]))], stop]
            options.advance(edges[0] - first)
            for switch, end in itertools.pairwise(edges):
                so_far = experience.rows(first, end)
                weights = self.learn(weights, so_far, int(switch - first), replay, options.advance)
            diverged |= not all(np.isfinite(part).all() for part in weights.values())

        response = experience.estimate * experience.production
        output = Output().add("measurement", experience.measurement, unit="ms")
        output.add("estimate", experience.estimate, unit="ms").add("response", response, unit="ms")
        if diverged:
            output.faults.append("its weights are no longer finite")
        return output.add("reward", pay.reward(response))

    @property
    def _cost(self) -> QuadraticCost:
        assert isinstance(self.task.cost, QuadraticCost)
        return self.task.cost

    def _experience(
        self, stimuli: np.ndarray, pay: Payoffs, chance: np.ndarray | None, seed: int
    ) -> Experience:
        """Draw the noise of trials that explore with probability `chance` (None: always)."""
        count, rng = stimuli.size, random_stream(seed, "agent")
        measurement = scalar_noise(self.wm, count, rng)
        measurement *= stimuli
        production = scalar_noise(self.wp, count, rng)
        explores = np.ones(count, bool) if chance is None else rng.random(count) < chance
        stretch, push = explore(self.exploration_rule, explores, self.wm, self.estimate_range, rng)
        return Experience(measurement, stretch, push, np.zeros(count), production, *pay)

    def _recipe(self) -> dict[str, Any]:
        return {k: value for k, value in to_plain(self).items() if k not in self.after_training}

    def _training_stimuli(self) -> np.ndarray:
        return self.task.stimuli(self.training_trials, random_stream(self.training_seed, "task"))

    def _own_effect(self) -> str:
        """Digest what the user's classes bring to training, which their names do not say."""
        if not names_own_code(to_plain(self)):
            return ""
        parts = [self._training_stimuli(), np.array([*self._cost.columns().values()], float)]
        if is_own(type(self)):
            short = min(self.training_trials, PROBE_TRIALS)
            parts += self.replace(training_trials=short).train().values()
        return hashlib.sha256(b"".join(part.tobytes() for part in parts)).hexdigest()

    def _recall_or_train(self) -> Weights:
        return self.train()

    def _read(self, path: PathLike) -> Weights:
        return storage.read_weights(path, self.initial_weights())

    def _write(self, weights: Weights, path: PathLike) -> None:
        agent = self.replace(weights=None)
        attrs = provenance("agent", model=agent, seed=self.training_seed, engine="fast")
        storage.write_weights(weights, attrs, path)

    @pydantic.model_validator(mode="before")
    @classmethod
    def _agree_with_file(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Take the training parameters from `weights`, so that provenance stays true."""
        if not isinstance(given.get("weights"), str | os.PathLike):
            return given
        path = os.path.abspath(given["weights"])  # noqa: PTH100
        saved = stored(storage.read_agent_file(path), "model")
        if type(saved) is not cls:
            raise ValueError(f"{path} holds a {type(saved).__name__}")
        recipe = {k: value for k, value in saved._recipe().items() if k in cls.model_fields}
        for name, value in recipe.items():
            if name in given and to_plain(given[name]) != value:
                raise ValueError(f"{path} was trained with {name}={getattr(saved, name)!r}")
        return given | from_plain(recipe) | {"weights": path}

    @pydantic.field_validator("measurement_range", "estimate_range")
    @classmethod
    def _ordered(cls, limits: tuple[float, float]) -> tuple[float, float]:
        if not 0 < limits[0] < limits[1]:
            raise ValueError("should be (least, greatest), both above 0")
        return limits

    @pydantic.field_validator("task")
    @classmethod
    def _quadratic(cls, task: ReadySetGo) -> ReadySetGo:
        if not isinstance(task.cost, QuadraticCost):
            raise ValueError("should have a QuadraticCost")
        return task
