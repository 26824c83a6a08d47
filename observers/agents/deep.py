"""DQN and DDPG as models. JAX is imported only when one of them computes."""

import abc
import contextlib
import importlib.util
import itertools
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from leakybayes.catalog import is_own
from leakybayes.errors import MissingExtraError
from leakybayes.observers.agents import storage
from leakybayes.observers.agents.base import MAX_TRAINING_TRIALS, Agent
from leakybayes.observers.agents.experience import Experience, ExplorationRule
from leakybayes.observers.agents.storage import Weights
from leakybayes.parameters import parameter
from leakybayes.progress import Advance
from leakybayes.seeds import random_stream

if TYPE_CHECKING:
    from leakybayes.observers.agents.networks import Networks

#: After a switch a batch holds every trial in the buffer, or a sample of this many.
MAX_BATCH = 1024


class DeepAgent(Agent):
    """An agent whose action values come from a network, trained by Adam on replayed trials.

    A switch empties the replay buffer, but for its last `kept_trials`, and restarts Adam.
    Trained weights are kept in the user's cache folder, so each training runs once.
    """

    training_rate: float = parameter(0.001, "Learning rate in training", gt=0, le=1)
    hidden_units: int = parameter(64, "Units in each hidden layer", ge=1, le=1024)
    batch_size: int = parameter(256, "Trials replayed at each step of training", ge=1, le=MAX_BATCH)
    buffer_size: int = parameter(100_000, "Trials in the replay buffer", ge=1, le=10_000_000)
    target_smoothing: float = parameter(0.001, "Step of the target network", gt=0, le=1)
    kept_trials: int = parameter(0, "Trials that stay in the buffer at a switch", ge=0)

    after_training: ClassVar = (*Agent.after_training, "kept_trials")

    def parameter_counts(self) -> dict[str, int]:
        """Return the number of weights and biases in each network."""
        counts: dict[str, int] = {}
        for name, values in self.initial_weights().items():
            network = name.partition("_")[0]
            counts[network] = counts.get(network, 0) + values.size
        return counts

    def initial_weights(self) -> Weights:
        rng, weights = random_stream(self.training_seed, "weights"), {}
        for stack, sizes in self._layer_sizes().items():
            for layer, shape in enumerate(itertools.pairwise(sizes)):
                reach = shape[0] ** -0.5
                weights[f"{stack}_weight{layer}"] = rng.uniform(-reach, reach, shape)
                weights[f"{stack}_bias{layer}"] = rng.uniform(-reach, reach, shape[1])
        weights["critic_output_bias0"] += self.initial_value
        return {name: values.astype(np.float32) for name, values in weights.items()}

    def greedy(self, weights: Weights, measurements: np.ndarray) -> np.ndarray:
        return self._checked_networks().evaluate("greedy", weights, measurements)

    def value(
        self, weights: Weights, measurements: np.ndarray, estimates: np.ndarray
    ) -> np.ndarray:
        return self._checked_networks().evaluate("value", weights, measurements, estimates)

    def learn(
        self,
        weights: Weights,
        experience: Experience,
        switch: int | None,
        rng: np.random.Generator,
        advance: Advance,
    ) -> Weights:
        networks = self._checked_networks()
        from leakybayes.observers.agents.replay import Plan, learn

        kept = min(switch or 0, self.kept_trials, self.buffer_size)
        plan = Plan(
            rate=self.training_rate if switch is None else self.learning_rate,
            discount=self.discount,
            target_smoothing=self.target_smoothing,
            batch_size=self.batch_size if switch is None else MAX_BATCH,
            buffer_size=self.buffer_size,
            kept=kept,
        )
        return learn(
            networks, weights, experience.rows((switch or 0) - kept, None), plan, rng, advance
        )

    def _layer_sizes(self) -> dict[str, tuple[int, ...]]:
        units = self.hidden_units
        return {
            "critic_measurement": (1, units, units),
            "critic_estimate": (1, units, units),
            "critic_output": (units, 1),
        }

    @abc.abstractmethod
    def _networks(self) -> "Networks": ...

    def _checked_networks(self) -> "Networks":
        if not all(map(importlib.util.find_spec, ("jax", "optax"))):
            raise MissingExtraError(type(self).__name__, "rl")
        return self._networks()

    def _recall_or_train(self) -> Weights:
        if is_own(type(self)):  # No later process could tell whether its code is the same.
            return self.train()
        path = storage.cache_path(self._recipe() | {"effect": self._own_effect()})
        if path.is_file():
            return self._read(path)
        weights = self.train()
        with contextlib.suppress(OSError):  # A full disk must not lose the training.
            self._write(weights, path)
        return weights


class DQN(DeepAgent):
    """A deep Q network, with the double-Q target of Sohn & Jazayeri 2021, Eq 22.

    It lowers (reward + γ·Q′(next tₘ, argmax Q(next tₘ, ·)) − Q(tₘ, tₑ))², where Q′ is a slow copy
    of Q. Measurements tₘ are continuous and estimates tₑ evenly spaced (ms). Needs the `rl` extra.

    >>> DQN().parameter_counts()
    {'critic': 8641}
    """

    discount: float = parameter(0.0001, "γ, the weight of the next trial's value", ge=0, lt=1)
    training_trials: int = parameter(1_000_000, "Trials of training", ge=0, le=MAX_TRAINING_TRIALS)
    estimate_bins: int = parameter(50, "Estimates to choose from", ge=2, le=1000)

    def _networks(self) -> "Networks":
        from leakybayes.observers.agents.networks import QNetwork

        return QNetwork(self.measurement_range, self.estimate_range, self.estimate_bins)


class DDPG(DeepAgent):
    """Deep deterministic policy gradient: a critic as in `DQN`, and an actor that climbs it.

    Measurements and estimates (ms) are both continuous. It explores with Ornstein-Uhlenbeck noise
    in training and, by default, not at all after a switch. Needs the `rl` extra.

    >>> DDPG().parameter_counts()
    {'critic': 33665, 'actor': 33409}
    """

    hidden_units: int = parameter(128, "Units in each hidden layer", ge=1, le=1024)
    exploration_rule: ExplorationRule = parameter("drift", "How an exploring trial acts")
    exploration: float = parameter(0.0, "ε on the first trial after a switch", ge=0, le=1)

    def _layer_sizes(self) -> dict[str, tuple[int, ...]]:
        return super()._layer_sizes() | {"actor": (1, *3 * [self.hidden_units], 1)}

    def _networks(self) -> "Networks":
        from leakybayes.observers.agents.networks import ActorCritic

        return ActorCritic(self.measurement_range, self.estimate_range)
