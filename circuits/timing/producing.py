"""The ramp: from Set it gathers random kicks, whose rate is inverse to the estimate.

Go comes after a fixed number of them, so its CV is the same at every interval (Simen et al. 2011).
Gives `ramp`, which rises from 0 at Set to 1 at Go.
"""

import math

import numpy as np

from leakybayes.circuits.network import Group, Signal
from leakybayes.circuits.timing.exploring import LENGTHENING, ramp_variance, stretch
from leakybayes.circuits.timing.gates import LEGS, OPENED, spiking_gates
from leakybayes.circuits.timing.pacing import pacers
from leakybayes.circuits.timing.slow_cells import AUTAPSE, slow_cells
from leakybayes.circuits.timing.stage import Stage

#: The share of a leg's cells that ends it. More would need fewer cells, but stall after a lesion.
QUORUM = 0.6
#: A random walk overshoots a threshold by this many SDs of its steps, on average.
OVERSHOOT = 0.583


def spiking_delay(dt: float) -> float:
    """Return the time (ms) that is lost in passing from leg to leg: a step for each."""
    return LEGS * dt


def spiking_production(wp: float, preferred: np.ndarray, dt: float) -> list[Stage]:
    """The gates, the drive, and a ramp of latches in several legs.

    Each pacer spike may switch on any cell of an open leg. When a quorum is on, a gate opens the
    next leg and shunts the one before. With N cells in a leg, that takes Σ 1/(N − k) kicks for each
    cell, over k below the quorum, with variance Σ 1/(N − k)². So wp sets N.
    """
    spread = QUORUM / ((1 - QUORUM) * math.log(1 - QUORUM) ** 2)
    size = round(spread / (LEGS * ramp_variance(wp)))
    quorum = round(QUORUM * size)
    kicks = LEGS * np.sum(1 / (size - np.arange(quorum)))

    # A leg is free from its own gate until the next gate but one, or until Go.
    spans = [f"{opened} - {shut}" for opened, shut in zip(OPENED, [*OPENED[2:], 0, 0], strict=True)]
    legs = [
        slow_cells(f"ramp{leg}", size, AUTAPSE, {"strength": 1.0}, free=span, kick="volley")
        for leg, span in enumerate(spans)
    ]
    counts = [Signal(f"leg{leg}", cells.name, "strength * on") for leg, cells in enumerate(legs)]
    return [pacers(wp, preferred, kicks, dt), Stage("ramp", legs, counts), spiking_gates(quorum)]


def rate_ramp(wp: float, interval_range: tuple[float, float], dt: float) -> Stage:
    """An integrator with no leak, fed by the diffusion limit of those kicks."""
    typical, variance = math.sqrt(math.prod(interval_range)), ramp_variance(wp)
    delay = 0.25 * dt + OVERSHOOT * math.sqrt(variance * dt * typical)
    unit = Group(
        "integrator",
        1,
        "level : 1\non : 1\ncrossed : 1",
        values={"quantum": variance, "delay": delay, "stretch": stretch(wp)},
        each_step=f"""
        flow = dt / ((estimate - delay) * {LENGTHENING} * ms)
        level = (1 - resting) * (level + on * (flow + sqrt(quantum * flow) * randn()))
        crossed = on * int(level > 1)
        on = clip(on + set_cue - resting - crossed, 0, 1)
        """,
    )
    outputs = {"producing": "on", "ramp": "level", "go": "crossed"}
    return Stage("ramp", [unit], [Signal(name, unit.name, x) for name, x in outputs.items()])
