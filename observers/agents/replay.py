"""The loop of acting, remembering and replaying, compiled whole by JAX."""

import functools
import math
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from leakybayes.observers.agents.experience import Experience
from leakybayes.observers.agents.networks import Batch, Networks, Tree
from leakybayes.observers.agents.storage import Weights
from leakybayes.progress import Advance
from leakybayes.tasks.timing import quadratic_reward

#: Trials in one compiled call. Between calls the progress bar moves and Ctrl-C is heard.
CHUNK = 512
#: A growing batch is padded to this many trials, or the next power of two. Each size compiles once.
SMALLEST_BATCH = 128

Layout = tuple[tuple[str, tuple[int, ...]], ...]

_adam = optax.scale_by_adam()


class Plan(NamedTuple):
    """How to learn. The first `kept` trials are already done, and only enter the buffer."""

    rate: float
    discount: float
    target_smoothing: float
    batch_size: int
    buffer_size: int
    kept: int


class _Learner(NamedTuple):
    #: The networks' and the target networks' weights, each as one vector.
    weights: Array
    slow: Array
    moments: Any
    #: Rows of measurement, estimate, reward and next measurement; trial i is in row i mod size.
    buffer: Array


def learn(
    networks: Networks,
    weights: Weights,
    experience: Experience,
    plan: Plan,
    rng: np.random.Generator,
    advance: Advance,
) -> Weights:
    """Take one step of Adam a trial, fill in ``experience.estimate`` and return the new weights."""
    count = experience.measurement.size
    following = np.append(experience.measurement[1:], experience.measurement[-1])
    buffer = np.zeros((plan.buffer_size, 4), np.float32)
    earlier = experience.rows(0, plan.kept)
    buffer[: plan.kept] = np.transpose(_record(earlier, earlier.estimate, following[: plan.kept]))
    layout = tuple((name, values.shape) for name, values in weights.items())
    vector = np.concatenate([values.ravel() for values in weights.values()])
    learner = _start(vector, buffer)

    first = plan.kept
    while first < count:
        most = min(plan.batch_size, plan.buffer_size)
        size = min(most, max(SMALLEST_BATCH, 1 << first.bit_length()))
        stop = min(count, first + CHUNK, size if size < most else count)
        columns = np.zeros((len(experience) + 1, CHUNK), np.float32)
        columns[:, : stop - first] = [*experience.rows(first, stop), following[first:stop]]
        picks = _picks(np.arange(first, stop), size, plan.buffer_size, rng)
        rates = np.array([plan.rate, plan.discount, plan.target_smoothing], np.float32)
        learner, estimates = _run(
            networks, layout, learner, columns, picks, first, stop - first, rates
        )
        experience.estimate[first:stop] = np.asarray(estimates)[: stop - first]
        advance(stop - first)
        first = stop
    return _named(np.array(learner.weights), layout)


def _picks(trials: np.ndarray, size: int, capacity: int, rng: np.random.Generator) -> np.ndarray:
    """Choose each trial's batch: the whole buffer if it fits, padded with −1, or else a sample."""
    filled = np.minimum(trials + 1, capacity)[:, None]
    whole = np.where(np.arange(size) < filled, np.arange(size), -1)
    picks = np.zeros((CHUNK, size), np.int32)
    picks[: trials.size] = np.where(filled > size, rng.random(whole.shape) * filled, whole)
    return picks


def _named(vector: Any, layout: Layout) -> Tree:
    ends = np.cumsum([0, *(math.prod(shape) for _, shape in layout)])
    return {
        name: vector[ends[k] : ends[k + 1]].reshape(shape) for k, (name, shape) in enumerate(layout)
    }


def _record(trials: Experience, estimate: Any, following: Any) -> tuple[Any, ...]:
    response = estimate * trials.production
    reward = quadratic_reward(
        response, trials.target, trials.peak, trials.curvature, trials.truncated
    )
    return trials.measurement, estimate, reward, following


@jax.jit
def _start(weights: Array, buffer: Array) -> _Learner:
    return _Learner(weights, weights, _adam.init(weights), buffer)


@functools.partial(jax.jit, static_argnums=(0, 1))
def _run(
    networks: Networks,
    layout: Layout,
    learner: _Learner,
    columns: Array,
    picks: Array,
    first: int,
    count: int,
    rates: Array,
) -> tuple[_Learner, Array]:
    rate, discount, smoothing = rates

    def one_trial(i: Array, carried: tuple[_Learner, Array]) -> tuple[_Learner, Array]:
        (weights, slow, moments, buffer), estimates = carried
        *cells, following = columns[:, i, None]
        trial, named = Experience(*cells), _named(weights, layout)
        greedy = networks.greedy(named, jnp.asarray(trial.measurement))
        estimate = networks.allowed(greedy * trial.stretch + trial.push)
        record = jnp.concatenate(_record(trial, estimate, following))
        buffer = buffer.at[(first + i) % len(buffer)].set(record)

        used = (picks[i] >= 0).astype(jnp.float32)
        batch = Batch._make([*buffer[jnp.maximum(picks[i], 0)].T, used / used.sum()])
        gradient = jax.grad(networks.loss)(named, _named(slow, layout), batch, discount)
        steps, moments = _adam.update(
            jnp.concatenate([gradient[name].ravel() for name in named]), moments
        )
        weights = weights - rate * steps
        slow = optax.incremental_update(weights, slow, smoothing)
        return _Learner(weights, slow, moments, buffer), estimates.at[i].set(estimate[0])

    return jax.lax.fori_loop(0, count, one_trial, (learner, jnp.zeros(CHUNK, jnp.float32)))
