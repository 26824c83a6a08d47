"""Groups that only send spikes: at random, or at given times."""

from dataclasses import replace
from typing import Any

import numpy as np

from leakybayes.circuits.inputs import SpikeTimes, TimeCourse
from leakybayes.circuits.network import Group
from leakybayes.circuits.values import Values, duration, hertz
from leakybayes.errors import ParameterError

#: In ms.
_NEVER = 1e300
_GOLDEN_RATIO = (5**0.5 - 1) / 2


class PoissonCells(Group):
    """Cells whose mean is an even train of spikes, with their phases spread out."""

    def without_noise(self) -> Group:
        phases = np.arange(self.size) * _GOLDEN_RATIO % 1
        return Group(
            self.name,
            self.size,
            f"{self.equations}\nspikes_owed : 1",
            values={**self.values, "spikes_owed": phases},
            each_step=f"spikes_owed += {str(self.threshold).removeprefix('rand() < ')}",
            threshold="spikes_owed >= 1",
            reset="spikes_owed -= 1",
        ).without_noise()


def poisson_cells(name: str, size: int, rate: Any, *, values: Values | None = None) -> Group:
    """Return cells that each fire with probability rate·dt in every step.

    `rate` is in Hz: one number, one for each cell, or an expression in `values`, signals and
    inputs. Numbers become the variable ``rate``, which a run's inputs may change.

    >>> cells = poisson_cells("retina", 100, "10 + 40 * cue")
    """
    if isinstance(rate, str):
        equations, values = f"rate = {rate} : 1", values or {}
    else:
        equations, values = "rate : 1", {"rate": hertz(rate, f"group {name!r}: rate")}
    return PoissonCells(name, size, equations, values=values, threshold="rand() < rate*Hz * dt")


def spike_source(
    name: str, size: int, spikes: SpikeTimes | None = None, *, period: float | None = None
) -> Group:
    """Return cells that fire in the steps nearest to given times.

    `spikes` count from the start and from each restart, and repeat every `period` ms. A run can
    add its own, as the input ``{name: SpikeTimes(cells, times)}``.

    >>> cue = spike_source("cue", 3, SpikeTimes([0, 2, 0], [5, 5, 20]), period=100)
    """
    owner, sized = f"group {name!r}", Group(name, size)
    if not isinstance(spikes, SpikeTimes | None):
        raise ParameterError(f"{owner}: spikes should be SpikeTimes(cells, times)")
    cells, times = (spikes or SpikeTimes([], [])).checked(owner, size)
    period = _NEVER if period is None else duration(period, f"{owner}: period")
    if not period or (times >= period).any():
        raise ParameterError(f"{owner}: period should be longer than the last spike time")
    counts = np.bincount(cells, minlength=size)
    first = np.where(counts > 0, counts.cumsum() - counts, times.size)
    times = np.append(times, _NEVER)
    return replace(
        sized,
        equations="\n".join(
            [f"{variable} : 1" for variable in ("age", "sent", "due", "given")]
            + ["on_time = (age + 0.5) * dt > due * ms * (1 + 1e-12) : boolean"]
        ),
        each_step="age += 1",
        threshold="on_time or given > 0",
        reset=f"""
            waiting = int(on_time)
            sent += waiting
            given -= 1 - waiting
            due = {name}_times((first + sent % count) * ms) + period * (sent // count)
        """,
        values={
            f"{name}_times": TimeCourse(times, 1.0),
            "first": first,
            "count": np.maximum(counts, 1),
            "period": period,
            "due": times[first],
            "age": -1,
        },
    )
