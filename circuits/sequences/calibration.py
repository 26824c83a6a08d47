"""How hard the error cells must drive the memory.

Cells take time to recover from inhibition, so a drive of k·w moves the memory less than the
fraction 1 − exp(−k·w) of the way to its target. The shortfall belongs to the kind of cell. It is
measured once for each kind, on a large population and a fixed sequence: never on a user's trials.
"""

import functools
import math

import numpy as np

from leakybayes.circuits.engines import start
from leakybayes.circuits.inputs import Steps, pulses
from leakybayes.circuits.network import Network
from leakybayes.circuits.populations.neuron import Neuron
from leakybayes.circuits.sequences.cells import Cells
from leakybayes.circuits.sequences.integrator import REACH, WINDOW, Integrator
from leakybayes.circuits.sequences.spiking import ErrorDrive, spiking_channel

_CELLS = 3000
_PULLS = np.array([0.0, 0.15, 0.4, 0.8, 1.3, 2.0, 3.0, 6.0])
# Every run of four outcomes, once.
_TARGETS = np.array([1, 1, 1, 1, -1, -1, -1, -1, 1, -1, -1, 1, 1, -1, 1, -1], float)
_ONSETS = WINDOW + 3 * WINDOW * np.arange(_TARGETS.size + 1)


def error_drive(wanted: Integrator, cells: Cells) -> ErrorDrive:
    """Return the drive under which these cells realise the wanted recurrent gain."""
    if not wanted.gated:
        return ErrorDrive()
    fractions, boost = _measure(cells.neuron, cells.dt, wanted.synapse, cells.dale)
    nominal = np.interp(1 - wanted.recurrent_gain, fractions, -np.expm1(-_PULLS))
    return ErrorDrive(-math.log1p(-nominal), boost)


@functools.lru_cache(maxsize=256)
def _measure(neuron: Neuron, dt: float, synapse: float, dale: bool) -> tuple[np.ndarray, float]:
    """Return the fraction of the way that u moves at each pull, and the interneurons' boost."""
    cells = Cells(neuron, dt, _CELLS, seed=0, dale=dale)
    wanted = Integrator(0.0, 0.0, math.inf, synapse, 0.0, dt)
    gate = pulses(_ONSETS[:-1], wanted.window_steps * dt)
    inputs = {"gate": gate, "target": Steps(_ONSETS[:-1], _TARGETS)}

    def readings(drive: ErrorDrive, names: list[str], at: np.ndarray) -> np.ndarray:
        groups, signals = spiking_channel("", wanted, cells, drive)
        network = Network(groups, signals, inputs=["gate", "silence", "target"], dt=dt)
        read = start(network, seed=0).run(_ONSETS[-1], inputs, read=names, at=at)
        return np.array(list(read.values()))

    boost = 1.0
    if dale:
        names, often = ["update_excitation", "update_inhibition"], np.arange(0, _ONSETS[-1], 5)
        excitation, inhibition = readings(ErrorDrive(pull=0.7), names, often).sum(axis=1)
        boost = excitation / inhibition
    fractions = [0.0]
    for pull in _PULLS[1:]:
        u = readings(ErrorDrive(pull, boost), ["held", "update"], _ONSETS).sum(axis=0)
        distance = REACH * _TARGETS - u[:-1]
        fractions.append(np.sum(np.diff(u) * distance) / np.sum(distance**2))
    return np.maximum.accumulate(fractions), boost
