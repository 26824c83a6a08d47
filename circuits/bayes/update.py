"""The cells that compute the flow: one pool for each outcome, silent until it is shown."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from leakybayes.circuits.bayes.examples import BOUNDS, sequences
from leakybayes.circuits.bayes.formula import FlowModel
from leakybayes.circuits.memory.block import Memory, Part
from leakybayes.circuits.network import Signal
from leakybayes.circuits.populations.neuron import Neuron
from leakybayes.circuits.populations.population import Population, one_thread
from leakybayes.circuits.populations.response import released_response
from leakybayes.seeds import random_stream

#: The current that keeps a pool silent, in thresholds.
INHIBITION = 30.0
PEAK_RATES, INTERCEPTS = (80.0, 160.0), (-0.8, 0.6)

# Decoders are solved at this many states that the flow visits, each moved a little: by a share of
# the flow's reach, and by about what a memory's noise does.
_POINTS, _SCATTER, _LEAST_SCATTER = 1500, 0.06, 0.008


class _Solved(NamedTuple):
    #: Their encoders are weights from z.
    cells: Population
    #: Over (cell, dimension): a rate of 1 Hz moves z by this in a whole window.
    decoders: np.ndarray
    #: 1 for an excitatory cell, and −1 for an inhibitory one.
    signs: np.ndarray


@dataclass(frozen=True)
class UpdatePool:
    """Cells tuned to the held z, whose spikes move it along one outcome's flow.

    They are released from inhibition while the input `gate` is 1. All that is nonlinear in the
    circuit is their tuning curves, weighted by their decoders.
    """

    formula: FlowModel
    outcome: int
    size: int
    neuron: Neuron
    #: In ms.
    window: float
    dt: float
    seed: int
    dale: bool
    #: The cells to leave out when solving the decoders.
    lost: tuple[int, ...] = ()

    @property
    def name(self) -> str:
        return f"update{self.outcome}"

    @property
    def gate(self) -> str:
        return f"shown{self.outcome}"

    def inflow(self, memory: Memory, k: int) -> str:
        """Name the signal that this pool sends to pool k of a memory."""
        return f"{self.name}_to_{memory.name}{k}"

    def build(self, memories: Sequence[Memory], origin: np.ndarray) -> Part:
        """Return the cells and their outputs. The memories hold `origin` + z."""
        cells, decoders, signs = _solve(self)
        cells = replace(cells, bias=cells.bias - (cells.encoder * origin).sum(axis=1))
        read = [memory.held[1] for memory in memories]
        if self.dale:
            # Memory cells only inhibit: a positive weight comes from the pool that falls with z.
            read = [memory.value(1, sign) for sign in (1, -1) for memory in memories]
            split = np.maximum(cells.encoder, 0), np.minimum(cells.encoder, 0)
            cells = replace(cells, encoder=np.hstack(split))
        values, signals = {"inhibition": INHIBITION}, []
        for memory, decoder in zip(memories, decoders.T * self.dt / self.window, strict=True):
            values |= memory.constants if self.dale else {}
            for k, weights in enumerate((-decoder, decoder)):
                # To raise z, a cell either excites pool 1 or inhibits pool 0.
                kept = 2 * (weights * signs > 0) if self.dale else 1
                values[f"decoder_{memory.name}{k}"] = kept * weights
                sent, synapse = f"decoder_{memory.name}{k} * spikes", memory.inflow_synapse
                signals.append(Signal(self.inflow(memory, k), self.name, sent, synapse=synapse))
        held_down = f"- inhibition * (1 - {self.gate})"
        return Part([cells.group(self.name, read, extra=held_down, values=values)], signals)


@functools.lru_cache(maxsize=32)
def _solve(pool: UpdatePool) -> _Solved:
    rng, dimensions = random_stream(pool.seed, pool.name), pool.formula.dimensions
    z, flow = _visited(pool.formula, pool.outcome), pool.formula.flow
    velocity = flow.velocity(pool.outcome, z)[:, :dimensions]
    z = z[:, :dimensions]
    response = released_response(pool.neuron, pool.dt, pool.window, INHIBITION)
    tuning: dict[str, Any] = {
        "peak_rates": PEAK_RATES,
        "intercepts": INTERCEPTS,
        "response": response,
    }
    cells = Population.draw(pool.neuron, pool.dt, pool.size, rng, dimensions=dimensions, **tuning)
    # The unit ball that the cells are drawn for is laid over the states visited.
    encoder = cells.encoder.reshape(pool.size, -1) / (np.ptp(z, axis=0) / 2)
    middle = (z.min(axis=0) + z.max(axis=0)) / 2
    cells = replace(cells, encoder=encoder, bias=cells.bias - (encoder * middle).sum(axis=1))
    left, decoders = np.delete(np.arange(pool.size), pool.lost), np.zeros(encoder.shape)
    decoders[left] = cells.subset(left).decoders(lambda _: velocity, points=z, duration=pool.window)
    return _Solved(cells, decoders, _balancing_signs(cells.rates(z[::15]).T, np.abs(decoders)))


def _visited(formula: FlowModel, outcome: int) -> np.ndarray:
    """Return states that z passes through, or near, while this outcome is shown."""
    rng, flow = random_stream(0, "visited"), formula.flow
    outcomes = sequences(formula.alpha, formula.prior, rng).ravel()
    after = flow.follow(outcomes, BOUNDS)[..., 0]
    before = np.roll(after, 1, axis=0)
    before[BOUNDS[:-1]] = flow.start
    # A sequence's first trials are few, but every sequence has them.
    early = np.add.outer(BOUNDS[:-1], [0, 0, 0, 1, 1, 2]).ravel()
    trials = np.append(np.arange(len(outcomes)), early)
    trials = rng.choice(trials[outcomes[trials] == outcome], _POINTS)
    z = before[trials] + rng.random((_POINTS, 1)) * (after - before)[trials]
    return z + np.hypot(_SCATTER * flow.reach, _LEAST_SCATTER) * rng.standard_normal(z.shape)


def _balancing_signs(rates: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Make each cell excitatory or inhibitory, so that the two kinds cancel in every memory.

    What is left over would move both of a memory's pools, and so be misread as z. The strongest
    cells come first, and each takes the sign that leaves less.
    """
    signs, excess = np.ones(len(rates)), np.zeros((rates.shape[1], weights.shape[1]))
    strength = np.linalg.norm(rates, axis=1) * np.linalg.norm(weights, axis=1)
    with one_thread():
        for cell in np.argsort(-strength, kind="stable"):
            sent = np.outer(rates[cell], weights[cell])
            signs[cell] = -1 if np.vdot(sent, excess) > 0 else 1
            excess += signs[cell] * sent
    return signs
