"""A pool: cells that all fire faster as their drive rises, and whose outputs have one sign."""

import functools
from dataclasses import dataclass, replace

import numpy as np

from leakybayes.circuits.network import Group, Values
from leakybayes.circuits.populations.neuron import Neuron
from leakybayes.circuits.populations.population import Population
from leakybayes.circuits.populations.response import response_of
from leakybayes.seeds import random_stream

#: As first drawn, each cell fires at `LOW_RATE` (Hz) at one of `LOW_DRIVES`, and at its peak at 2.
LOW_DRIVES, LOW_RATE, PEAK_RATES = (-0.5, 1.0), 4.0, (30.0, 60.0)

# Activity is made to rise as fast as the drive over these drives, less 1.
_SPAN = np.linspace(-0.5, 0.5, 9)
_CORRECTIONS = 4


@dataclass(frozen=True)
class Pool:
    """Cells whose `activity`, their summed rate times `decoder`, is about equal to their drive.

    All cells have the same weight: feedback corrects a steady error, while a few large weights
    would set off volleys. The cells do not depend on any gain, so a sweep draws them once.
    """

    name: str
    size: int
    neuron: Neuron
    dt: float
    seed: int

    #: What a signal sums over the pool.
    activity = "decoder * spikes"

    def group(self, drive: str, values: Values) -> Group:
        """Return the cells, given an expression for their drive and the values in it."""
        cells, rates = _draw(self)
        return cells.group(self.name, f"{drive} - 1", values={"decoder": 1 / rates.sum(), **values})

    def retuned(self, group: Group) -> Group:
        """Return the pool's group with the decoder that suits the cells left alive."""
        rates = _draw(self)[1][group.values["alive"] > 0]
        return replace(group, values={**group.values, "decoder": 1 / rates.sum()})


def share_out(whole: Pool, numbers: range) -> list[Pool]:
    """Divide the cells evenly among pools whose names end in these numbers."""
    each, over = divmod(whole.size, len(numbers))
    return [replace(whole, name=f"{whole.name}{k}", size=each + (k < over)) for k in numbers]


@functools.lru_cache(maxsize=256)
def _draw(pool: Pool) -> tuple[Population, np.ndarray]:
    """Return the cells, and their rates at a drive of 1."""
    rng, size = random_stream(pool.seed, pool.name), pool.size
    response = response_of(pool.neuron, pool.dt, rough=True)
    # The drives cover their range evenly, so that small pools have no gaps.
    low_drive = np.interp(np.arange(size) + rng.random(size), (0, size), LOW_DRIVES)
    peak = response.current_for(rng.uniform(*PEAK_RATES, size), above=-np.inf)
    low = response.current_for(np.array([LOW_RATE]), above=-np.inf)
    encoder = (peak - low) / (2 - low_drive)
    bias = peak - encoder
    rates = response.rate(bias)
    for _ in range(_CORRECTIONS):
        activity = response.rate(bias + np.outer(_SPAN, encoder)).sum(axis=1) / rates.sum()
        encoder *= np.sum(_SPAN**2) / np.sum(_SPAN * activity)
    return Population(pool.neuron, pool.dt, encoder, bias, rng.random(size)), rates
