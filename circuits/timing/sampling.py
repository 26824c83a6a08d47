"""Estimation in spikes: each spike of a column of cells is a sample from the posterior.

Reads `activity`. Gives the layer's total rate `pool`, and `vote`: that rate with each spike
weighted by its column's answer. `estimate` is their ratio over production, which sets the size
of a correction and is reported; the ramp is driven by the spikes themselves.
"""

import math
from dataclasses import replace

import numpy as np

from leakybayes.circuits.network import Group, Signal, Values
from leakybayes.circuits.populations.neuron import lif
from leakybayes.circuits.timing.estimating import Layer, tuning
from leakybayes.circuits.timing.gates import PRODUCING, STARTED
from leakybayes.circuits.timing.measuring import TimeCode
from leakybayes.circuits.timing.slow_cells import KICKED, STRONG, slow_cells
from leakybayes.circuits.timing.stage import Stage

COLUMN_CELLS, INTERNEURONS = 4, 32
#: Inhibition holds the layer near this total rate (Hz), over this many e-folds of excitation.
TOTAL_RATE, INHIBITION = 600.0, 30.0
#: The time constants (ms) of that inhibition, and of the layer's output synapses.
INHIBITORY_SYNAPSE, OUTPUT_SYNAPSE = 300.0, 15.0
#: The least gain, so that inhibition can give way to a measurement that the prior rules out.
LEAST_GAIN = 1e-7
#: Counters reach this many e-folds beyond the columns.
MARGIN = 0.15

_FEATURES = ("linear", "root", "log")


def spiking_columns(
    name: str, layer: Layer, preferred: np.ndarray, code: TimeCode, delay: float
) -> Stage:
    """Columns of cells with escape noise, under common inhibition (Nessler et al. 2013).

    A cell's potential v is its log likelihood less the inhibition, and it fires at random at a rate
    in proportion to gain·exp(v). Its share of the spikes is then its posterior probability. With
    no measurement, as between trials, the layer samples the prior. The output weights are short of
    the answers by the ramp's `delay` (ms).
    """
    centres = code.activity(preferred)
    counters, features, tuned = _counters(centres, code.share, layer.width)
    values = {
        key: np.repeat(value, COLUMN_CELLS) if np.ndim(value) else value
        for key, value in {**tuned, **layer.values}.items()
    }
    excitation = f"{STARTED} * base + by_linear * count_linear + by_root * count_root + count_log"
    columns = Group(
        name,
        COLUMN_CELLS * len(preferred),
        f"""
        dv/dt = (current - v) / (5*ms) : 1
        current = clip({excitation} + restraint * (target - inhibition), -40, 20) : 1
        w : 1
        chance = ({layer.gain} + {LEAST_GAIN}) * exp(v) * (usual_rate * dt / second) : 1
        eligibility : 1
        """,
        values={"restraint": INHIBITION / TOTAL_RATE, "target": TOTAL_RATE, "strength": 1.0}
        | {"usual_rate": 2 * TOTAL_RATE / COLUMN_CELLS, "soonest": preferred[0] / 2}
        | {"delay": delay, **values},
        each_step=f"""
        a = eligibility * ({COLUMN_CELLS} / (tally + 1))
        w += {layer.change}
        eligibility = {PRODUCING} * eligibility + clip(chance, -inf, 1)
        """,
        threshold="rand() < chance",
    )
    answer = f"(clip({layer.answer}, soonest, inf) - delay)"
    signals = [
        Signal("samples", name, "spikes * dt / second"),
        Signal("pool", name, synapse=OUTPUT_SYNAPSE),
        Signal("vote", name, f"strength * {answer} * spikes", synapse=OUTPUT_SYNAPSE),
        Signal("inhibition", "interneurons", synapse=INHIBITORY_SYNAPSE, initial=TOTAL_RATE),
        Signal("tally", "meter", "spike_sum"),
        Signal("estimate", "meter", "vote_sum / (spike_sum + 1e-9) + delay", initial=preferred[0]),
    ]
    return Stage(
        "posterior",
        [counters, columns, _interneurons(), _meter(delay), *layer.groups],
        [*features, *signals, *layer.signals],
    )


def _counters(
    centres: np.ndarray, share: float, width: float
) -> tuple[Group, list[Signal], Values]:
    """Return a cell for each number of latches, which fires if at least that many are on.

    Its weight to a column is the change that this number makes to the column's log tuning. Those
    weights have rank 3, so they are three signals, and the columns' weights on each.
    """
    ends = (centres[[0, -1]] + [-MARGIN, MARGIN]) / share
    levels = share * np.arange(math.floor(ends[0]), math.ceil(ends[1]) + 1)
    features = np.array([np.exp(levels), np.exp(levels / 2), levels / 2])
    rises = dict(zip(_FEATURES, np.diff(features), strict=True))
    cells = slow_cells(
        "counters",
        len(levels) - 1,
        f"{STRONG} * clip((activity - below) * steepness, 0, 1)",
        {"below": levels[:-1], "steepness": 1 / share}
        | {f"rise_{name}": rise for name, rise in rises.items()},
    )
    signals = [
        Signal(f"count_{name}", "counters", f"(1 - resting) * rise_{name} * on") for name in rises
    ]
    sharpness, typical = tuning(width)
    roots = np.exp((levels[0] - centres) / 2)
    tuned = {
        "base": np.log(roots) - sharpness * (roots - typical) ** 2,
        "by_linear": -sharpness * np.exp(-centres),
        "by_root": 2 * sharpness * typical * np.exp(-centres / 2),
    }
    return cells, signals, tuned


def _interneurons() -> Group:
    """Return cells of which each spike of the layer makes one fire, on average."""
    cell = lif(noise=0, tau=5.0)
    cell = replace(
        cell,
        equations=f"{cell.equations}\nkick = samples / {INTERNEURONS} : 1",
        each_step=f"moved = {KICKED}\nv = moved",
    )
    return cell.group("interneurons", INTERNEURONS, "0", {})


def _meter(delay: float) -> Group:
    """Return the unit that sums `pool` and `vote` from Set on."""
    return Group(
        "meter",
        1,
        "spike_sum : 1\nvote_sum : 1",
        values={"delay": delay},
        each_step=f"""
        spike_sum = {PRODUCING} * spike_sum + pool * dt / second
        vote_sum = {PRODUCING} * vote_sum + vote * dt / second
        """,
    )
