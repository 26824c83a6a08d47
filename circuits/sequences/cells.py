"""The tuned populations of one channel. A sweep over gains solves each only once."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from leakybayes.circuits.populations.neuron import Neuron
from leakybayes.circuits.populations.population import POINTS, Population
from leakybayes.seeds import random_stream

ERROR_SHARE = 0.25
INTERNEURON_SHARE = 0.2


@dataclass(frozen=True)
class Cells:
    """The cells of one channel: how many of what kind, how many are lost, and their draw."""

    neuron: Neuron
    dt: float
    size: int
    seed: int
    channel: int = 0
    gated: bool = True
    dale: bool = False
    lesion: float = 0.0
    retune: bool = False


class Tuned(NamedTuple):
    population: Population
    decoder: np.ndarray


class Interneurons(NamedTuple):
    """Inhibitory cells that relay f = Σ |decoder|·rate of a principal population."""

    tuned: Tuned
    #: f at each of `POINTS`.
    gross: np.ndarray
    #: They encode 2·f/limit − 1.
    limit: float


@functools.lru_cache(maxsize=128)
def principal_cells(cells: Cells, role: str) -> Tuned:
    """Return the ``"memory"`` or ``"error"`` cells, with decoders of the value they encode."""
    rng = random_stream(cells.seed, role, cells.channel)
    size = _size(cells, role) - _interneuron_count(cells, role)
    whole = Population.draw(cells.neuron, cells.dt, size, rng)
    return _after_lesion(cells, whole, rng, Population.decoders)


@functools.lru_cache(maxsize=128)
def interneurons(cells: Cells, role: str) -> Interneurons:
    """Return the inhibitory partners of the ``"memory"`` or ``"error"`` cells."""
    population, decoder = principal_cells(cells, role)
    gross = (population.rates() * np.abs(decoder)).sum(axis=1)
    limit = max(1.1 * gross.max(), 1e-3)
    rng = random_stream(cells.seed, role, cells.channel, "interneurons")
    size = _interneuron_count(cells, role)
    whole = Population.draw(cells.neuron, cells.dt, size, rng, signs=(1.0,))
    solve = functools.partial(
        Population.decoders, function=lambda x: limit * (x + 1) / 2, non_negative=True
    )
    return Interneurons(_after_lesion(cells, whole, rng, solve), gross, limit)


def gross_at(partners: Interneurons, x: float) -> float:
    """Return f while the principal cells encode `x`."""
    return float(np.interp(x, POINTS, partners.gross))


def _after_lesion(
    cells: Cells,
    whole: Population,
    rng: np.random.Generator,
    solve: Callable[[Population], np.ndarray],
) -> Tuned:
    lost = min(round(whole.size * cells.lesion), whole.size - 1)
    alive = np.sort(rng.permutation(whole.size)[lost:])
    left = whole.subset(alive)
    return Tuned(left, solve(left) if cells.retune else solve(whole)[alive])


def _size(cells: Cells, role: str) -> int:
    error = round(cells.size * ERROR_SHARE) if cells.gated else 0
    return error if role == "error" else cells.size - error


def _interneuron_count(cells: Cells, role: str) -> int:
    return round(_size(cells, role) * INTERNEURON_SHARE) if cells.dale else 0
