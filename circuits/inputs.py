"""What reaches a network from outside: time courses, spike times and Poisson drive.

Times are in ms and rates in Hz, or else Brian2 quantities.
"""

from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from leakybayes.circuits.values import Values, duration, hertz, milliseconds
from leakybayes.errors import ParameterError
from leakybayes.parameters import is_whole


class Steps(NamedTuple):
    """An input that takes ``values[k]`` at ``times[k]`` (ms) and holds it.

    For a variable of a group, ``values[k]`` may be a row with one number for each cell.
    """

    times: ArrayLike
    values: ArrayLike


class SpikeTimes(NamedTuple):
    """Spikes for a `spike_source`: cell ``cells[k]`` fires at ``times[k]`` (ms)."""

    cells: ArrayLike
    times: ArrayLike

    def checked(self, owner: str, size: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the cells and their times in ms, sorted by cell and then by time."""
        cells, times = np.ravel(self.cells), milliseconds(self.times, f"{owner}: times").ravel()
        if cells.size != times.size:
            raise ParameterError(f"{owner}: {cells.size:,} cells for {times.size:,} spike times")
        if cells.dtype.kind not in "iuf" or not np.isin(cells, np.arange(size)).all():
            raise ParameterError(f"{owner}: cells should be whole numbers from 0 to {size - 1:,}")
        order = np.lexsort((times, cells))
        return cells[order].astype(np.int64), times[order]


def pulses(onsets: ArrayLike, width: float, height: ArrayLike = 1.0) -> Steps:
    """Return square pulses of `width` ms, with 0 between them. Pulses that overlap add up.

    >>> pulses([0, 500], 100).times
    array([  0., 100., 500., 600.])
    """
    starts = np.atleast_1d(milliseconds(onsets, "pulses: onsets"))
    times = np.add.outer(starts, [0.0, duration(width, "pulses: width")])
    if np.shape(height) not in ((), (1,), starts.shape):
        raise ParameterError("pulses: height should be one number, or one for each onset")
    values = np.zeros_like(times)
    values[:, 0] = height
    if (times[1:, 0] > times[:-1, 1] - 1e-9).all():
        return Steps(times.ravel(), values.ravel())
    values[:, 1] = -values[:, 0]
    order = times.ravel().argsort(kind="stable")
    any_on = np.where(order % 2, -1, 1).cumsum() > 0
    return Steps(times.ravel()[order], values.ravel()[order].cumsum() * any_on)


@dataclass(frozen=True, eq=False)
class TimeCourse:
    """Samples, `dt` ms apart from time 0, that equations call as they would a ``TimedArray``.

    Among the `values` of a group or projection under the name ``stimulus``, it is
    ``stimulus(t)``, or ``stimulus(t, i)`` with a column for each cell. The last sample holds.

    >>> from leakybayes.circuits import Group
    >>> ramps = TimeCourse(np.outer(np.arange(100), [1, 2]), dt=10)
    >>> cells = Group("cells", 2, "dv/dt = (ramp(t, i) - v) / ms : 1", values={"ramp": ramps})
    """

    samples: Any
    dt: float

    def __post_init__(self) -> None:
        object.__setattr__(self, "dt", duration(self.dt, "TimeCourse: dt"))
        samples = np.asarray(self.samples)
        if samples.ndim not in (1, 2) or not samples.size or samples.dtype.kind not in "biuf":
            raise ParameterError("TimeCourse: samples should be numbers by time, or (time, cell)")
        if not self.dt or np.isnan(samples).any():
            raise ParameterError("TimeCourse: dt should be above 0 ms, and no sample NaN")


def numbers_in(values: Values) -> dict[str, Any]:
    """Return the values that are not time courses."""
    return {name: value for name, value in values.items() if not isinstance(value, TimeCourse)}


@dataclass(frozen=True)
class PoissonInput:
    """Spikes from `sources` outside cells at `rate` Hz, each adding `weight` to `variable`.

    Every cell of the group, or of the range `cells`, has sources of its own, so its count in a
    step is Binomial(sources, rate·dt). `weight` is a number, a quantity or an expression.

    >>> background = PoissonInput("v", rate=20, weight="0.1*mV", sources=1000)
    """

    variable: str
    rate: float
    weight: Any
    _: KW_ONLY
    sources: int = 1
    cells: range | None = None
    #: False adds the mean count at every step.
    noisy: bool = True

    def __post_init__(self) -> None:
        rate = hertz(self.rate, "PoissonInput: rate")
        if rate.ndim or np.ndim(self.weight):
            raise ParameterError(
                "PoissonInput: rate and weight should be single; for one in each cell, name a "
                "value of the group as the weight, or use poisson_cells"
            )
        if not is_whole(self.sources) or self.sources < 0:
            raise ParameterError(f"PoissonInput: sources should be a count (got {self.sources!r})")
        object.__setattr__(self, "rate", float(rate))
        if not isinstance(self.weight, str):
            unit = f" * {self.weight.dim!r}" if hasattr(self.weight, "dim") else ""
            object.__setattr__(self, "weight", f"{float(self.weight)!r}{unit}")

    def statement(self, count: str) -> str:
        """Return the code that takes in `count` spikes."""
        cells = self.cells
        among = "" if cells is None else f" * int(i >= {cells.start} and i < {cells.stop})"
        return f"{self.variable} += {count}{among} * ({self.weight})"
