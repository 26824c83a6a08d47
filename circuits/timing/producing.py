"""Production: from Set, an integrator sums shot noise whose rate is inverse to the estimate.

Go comes after z = 1/w_p² spikes' worth of input, so its CV is w_p at every interval (Simen et al.
2011). Reads `set_cue`, `ready_cue` and `estimate`. Gives `go`, `ramp`, and `lateness`: the ramp's
integrated drive less its threshold, which at Go is the relative error that its own noise made.
"""

import math
from dataclasses import replace

import numpy as np

from leakybayes.circuits.network import Group, Signal, Values
from leakybayes.circuits.timing.escape import CELL, INHIBITION, escape_times
from leakybayes.circuits.timing.stage import Stage

#: With under one spike a cell in each interval, the population's spikes are nearly Poisson.
CELLS_PER_SPIKE = 2
#: A random walk overshoots a threshold by this many SDs of its steps, on average.
OVERSHOOT = 0.583


def spiking_ramp(wp: float, interval_range: tuple[float, float], dt: float) -> Stage:
    """LIF cells that noise makes fire sparsely, into a rate unit that integrates their spikes.

    An interneuron with a logarithmic gain sets their input, so that their rate is z/estimate.
    """
    spikes = round(wp**-2)
    cells = replace(CELL, each_step="v *= 1 - set_cue", refractory=0.0).group(
        "pacers",
        CELLS_PER_SPIKE * spikes,
        "drive - inhibition * (1 - producing)",
        {"inhibition": INHIBITION, "quantum": 1 / spikes},
    )
    interneuron = Group("driver", 1, "u = log(estimate) : 1", values=_gain(interval_range, dt))
    signals = [
        Signal("drive", "driver", "1 - sqrt(clip(c0 + u * (c1 + u * (c2 + u * c3)), 0, inf))"),
        Signal("volley", "pacers", "quantum * spikes * dt / second"),
    ]
    integrator = _integrator("rise = volley", {"top": 1 - 0.5 / spikes})
    return Stage([interneuron, cells, *integrator.groups], [*signals, *integrator.signals])


def rate_ramp(wp: float, interval_range: tuple[float, float], dt: float) -> Stage:
    """The same integrator, fed by the diffusion limit of those spikes: variance follows rate."""
    typical = math.sqrt(math.prod(interval_range))
    delay = 1.25 * dt + OVERSHOOT * wp * math.sqrt(dt * typical)
    return _integrator(
        "flow = dt / ((estimate - delay) * ms)\nrise = flow + sqrt(quantum * flow) * randn()",
        {"top": 1.0, "quantum": wp**2, "delay": delay},
    )


def _integrator(rise: str, values: Values) -> Stage:
    unit = Group(
        "integrator",
        1,
        "level : 1\ndriven : 1\non : 1\ncrossed : 1",
        values=values,
        each_step=f"""
        {rise}
        level = (1 - ready_cue) * (level + on * rise)
        driven = (1 - ready_cue) * (driven + (on + set_cue) * dt / (estimate * ms))
        crossed = on * int(level > top)
        on = clip(on + set_cue - ready_cue - crossed, 0, 1)
        """,
    )
    outputs = {"producing": "on", "ramp": "level", "lateness": "driven - 1", "go": "crossed"}
    return Stage([unit], [Signal(name, unit.name, value) for name, value in outputs.items()])


def _gain(interval_range: tuple[float, float], dt: float) -> Values:
    """Return the cubic in log(estimate) that brings Go on time, as (threshold − input)².

    It is nearly a line, since the log of an escape time grows as the square of that distance.
    """
    table = escape_times(dt)
    # The mean time of the last spike, by renewal theory, and two steps to pass it on.
    go_times = table.mean * (1 / CELLS_PER_SPIKE + (1 - (table.sd / table.mean) ** 2) / 2) + 2 * dt
    needed = (interval_range[0] / 2 < go_times) & (go_times < 2 * interval_range[1])
    distances = 1 - table.bias[needed]
    cubic = np.polynomial.polynomial.polyfit(np.log(go_times[needed]), distances**2, 3)
    return {f"c{power}": coefficient for power, coefficient in enumerate(cubic)}
