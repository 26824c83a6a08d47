"""The networks of DQN and DDPG and their losses, in JAX. Times go in and come out in ms."""

import abc
import functools
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.lax import stop_gradient

Tree = dict[str, Any]

EVALUATED_AT_ONCE = 1024


class Batch(NamedTuple):
    """Replayed trials. `share` weighs each in the loss, and is 0 for padding."""

    measurement: Array
    estimate: Array
    reward: Array
    next_measurement: Array
    share: Array


@dataclass(frozen=True)
class Networks(abc.ABC):
    """A critic: a branch for each input, summed, rectified and read out."""

    measurement_range: tuple[float, float]
    estimate_range: tuple[float, float]

    @abc.abstractmethod
    def greedy(self, weights: Tree, measurements: Array) -> Array:
        """Return the best estimate for each measurement."""

    @abc.abstractmethod
    def allowed(self, estimates: Array) -> Array:
        """Return the nearest estimates that the agent can make."""

    @abc.abstractmethod
    def loss(self, weights: Tree, slow: Tree, batch: Batch, discount: Array) -> Array:
        """Return what one step lowers. `slow` holds the target networks."""

    def value(self, weights: Tree, measurements: Array, estimates: Array) -> Array:
        """Return Q for each pair."""
        return _read_out(
            weights, self._state(weights, measurements) + self._action(weights, estimates)
        )

    def evaluate(self, method: str, weights: Tree, *columns: np.ndarray) -> np.ndarray:
        """Apply `greedy` or `value` to NumPy columns of any length, in pieces of one shape."""
        count = columns[0].size
        padded = np.pad(np.array(columns, np.float32), ((0, 0), (0, -count % EVALUATED_AT_ONCE)))
        pieces = padded.reshape(len(columns), -1, EVALUATED_AT_ONCE).swapaxes(0, 1)
        answers = [_call(self, method, weights, *piece) for piece in pieces]
        return np.array(answers, float).ravel()[:count]

    def _state(self, weights: Tree, measurements: Array) -> Array:
        return _stack(weights, "critic_measurement", _scaled(measurements, self.measurement_range))

    def _action(self, weights: Tree, estimates: Array) -> Array:
        return _stack(weights, "critic_estimate", _scaled(estimates, self.estimate_range))


@dataclass(frozen=True)
class QNetwork(Networks):
    """The critic alone. Its estimate branch runs once a bin, not once a trial."""

    estimate_bins: int

    def greedy(self, weights: Tree, measurements: Array) -> Array:
        return self._estimates[self._best(weights, measurements)]

    def allowed(self, estimates: Array) -> Array:
        return self._estimates[self._bins(estimates)]

    def loss(self, weights: Tree, slow: Tree, batch: Batch, discount: Array) -> Array:
        best = self._best(stop_gradient(weights), batch.next_measurement)
        target = batch.reward + discount * self._binned_value(slow, batch.next_measurement, best)
        value = self._binned_value(weights, batch.measurement, self._bins(batch.estimate))
        return batch.share @ (target - value) ** 2

    @property
    def _estimates(self) -> Array:
        return jnp.asarray(np.linspace(*self.estimate_range, self.estimate_bins), jnp.float32)

    def _bins(self, estimates: Array) -> Array:
        position = (_scaled(estimates, self.estimate_range)[:, 0] + 1) / 2
        return jnp.round(jnp.clip(position, 0, 1) * (self.estimate_bins - 1)).astype(jnp.int32)

    def _best(self, weights: Tree, measurements: Array) -> Array:
        states, actions = self._state(weights, measurements), self._action(weights, self._estimates)
        states, actions, read_out = states.T, actions.T, weights["critic_output_weight0"]
        # Unit by unit, and without argmax: XLA runs the plain form four times slower.
        values = jax.lax.fori_loop(
            0,
            len(read_out),
            lambda unit, q: q + read_out[unit] * jax.nn.relu(states[unit] + actions[unit, :, None]),
            jnp.zeros((self.estimate_bins, measurements.size), jnp.float32),
        )
        bins = jnp.arange(self.estimate_bins, dtype=jnp.float32)[:, None]
        return jnp.where(values == values.max(axis=0), bins, bins[-1]).min(axis=0).astype(jnp.int32)

    def _binned_value(self, weights: Tree, measurements: Array, bins: Array) -> Array:
        chosen = jax.nn.one_hot(bins, self.estimate_bins, dtype=jnp.float32)
        actions = chosen @ self._action(weights, self._estimates)
        return _read_out(weights, self._state(weights, measurements) + actions)


@dataclass(frozen=True)
class ActorCritic(Networks):
    """The critic, and an actor whose output is squashed into the range of estimates."""

    def greedy(self, weights: Tree, measurements: Array) -> Array:
        low, high = self.estimate_range
        drive = _stack(weights, "actor", _scaled(measurements, self.measurement_range))[:, 0]
        return low + (high - low) * (jnp.tanh(drive) + 1) / 2

    def allowed(self, estimates: Array) -> Array:
        return jnp.clip(estimates, *self.estimate_range)

    def loss(self, weights: Tree, slow: Tree, batch: Batch, discount: Array) -> Array:
        following = batch.next_measurement
        target = batch.reward + discount * self.value(slow, following, self.greedy(slow, following))
        states = self._state(weights, batch.measurement)
        value = _read_out(weights, states + self._action(weights, batch.estimate))
        # The actor climbs the critic without moving it.
        critic = stop_gradient(weights)
        proposed = self._action(critic, self.greedy(weights, batch.measurement))
        promised = _read_out(critic, stop_gradient(states) + proposed)
        return batch.share @ ((target - value) ** 2 - promised)


def _scaled(times: Array, limits: tuple[float, float]) -> Array:
    """Map a range onto −1 ... 1, as a column."""
    low, high = limits
    return (times[:, None] - (high + low) / 2) * (2 / (high - low))


def _stack(weights: Tree, name: str, activity: Array) -> Array:
    """Run fully connected layers, with a rectifier between each two."""
    for layer in range(sum(key.startswith(f"{name}_bias") for key in weights)):
        activity = jax.nn.relu(activity) if layer else activity
        activity = activity @ weights[f"{name}_weight{layer}"] + weights[f"{name}_bias{layer}"]
    return activity


def _read_out(weights: Tree, summed: Array) -> Array:
    output = (jax.nn.relu(summed) * weights["critic_output_weight0"][:, 0]).sum(axis=-1)
    return output + weights["critic_output_bias0"][0]


@functools.partial(jax.jit, static_argnums=(0, 1))
def _call(networks: Networks, method: str, weights: Tree, *columns: Array) -> Array:
    return getattr(networks, method)(weights, *columns)
