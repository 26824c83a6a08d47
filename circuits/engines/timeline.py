"""Putting a run's times on the grid of steps, so that no time and no input is lost.

A run ends at the step nearest to the sum of all durations so far. An input changes at the nearest
step, unless that could lose a value: one that lasts less than a step enters its step's mean.
"""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from leakybayes.circuits.inputs import SpikeTimes, Steps
from leakybayes.circuits.network import Network
from leakybayes.circuits.values import duration, milliseconds, nearest_step
from leakybayes.errors import ParameterError
from leakybayes.parameters import unknown_name

#: Times, in steps, are the same if they agree to this many decimals.
_DECIMALS = 6
MAX_EVENTS = 100_000_000

#: Steps from the start of the run, positions within one variable, and values.
Events = tuple[np.ndarray, np.ndarray, np.ndarray]


class Plan(NamedTuple):
    """One run, in whole steps from time 0. At any step, reading comes before the inputs change."""

    stop: int
    event_steps: np.ndarray
    #: Positions in `Network.inputs`, followed by every value of each of `event_variables`.
    event_inputs: np.ndarray
    event_values: np.ndarray
    read_steps: np.ndarray
    until_response: bool
    event_variables: tuple[str, ...] = ()


class _Edges(NamedTuple):
    """Changes of one input: when (in steps), to what, and whether each is next to a brief value."""

    times: np.ndarray
    values: np.ndarray
    brief: np.ndarray
    before: np.ndarray


class Timeline:
    """Plans runs one after another, and carries over what each leaves."""

    def __init__(
        self,
        network: Network,
        shapes: Mapping[str, tuple[int, ...]],
        value_of: Callable[[str], np.ndarray],
    ) -> None:
        self._network, self._value_of = network, value_of
        self._sizes = dict.fromkeys(network.inputs, 1)
        for group in network.groups:
            own = (name for name in shapes if name.startswith(f"{group.name}."))
            self._sizes |= {name: math.prod(shapes[name]) for name in own}
        #: The time asked for, less the time simulated, in steps.
        self.remainder = 0.0
        #: The changes that were asked for and that no step has seen yet, or only the last.
        self.unseen: dict[str, _Edges] = {}

    def plan(
        self, step: int, span: Any, inputs: Mapping[str, Any], at: Any, until_response: bool
    ) -> Plan:
        """Plan a run from `step`, and count it as done."""
        if not isinstance(inputs, Mapping):
            raise ParameterError("inputs should map each input's name to its Steps or pulses")
        end = round(self.remainder + duration(span, "duration") / self._network.dt, _DECIMALS + 3)
        stop = int(end + 0.5 + 1e-9)
        reads = np.empty(0, np.int64)
        if type(at) is not tuple or at:
            reads = nearest_step(self._in_steps(at, "the times in `at`"))
        if reads.size and (reads[-1] > stop or (reads[1:] < reads[:-1]).any()):
            raise ParameterError("the times in `at` should rise, and lie within the run")

        variables: list[str] = []
        events = None if self.unseen else self._ordinary(inputs, end, stop)
        steps, places, values = events or self._any(inputs, end, stop, variables)
        order = steps.argsort(kind="stable")
        self.remainder = end - stop
        in_order = steps[order] + step, places[order], values[order]
        return Plan(step + stop, *in_order, reads + step, until_response, tuple(variables))

    def cut_short(self) -> None:
        """Forget the rest of a run that ended early."""
        self.remainder, self.unseen = 0.0, {}

    def _ordinary(self, inputs: Mapping[str, Any], end: float, stop: int) -> Events | None:
        """Return the events quickly, if they only need rounding."""
        known, filled = self._network.inputs, 0
        for name, given in inputs.items():
            if name not in known or type(given) is not Steps or not all(map(_is_plain, given)):
                return None
        sizes = [len(given.times) for given in inputs.values()]
        table = np.empty((3, sum(sizes)))
        times, places, values = table
        for size, (name, given) in zip(sizes, inputs.items(), strict=True):
            if len(given.values) != size:
                return None
            part, filled = slice(filled, filled + size), filled + size
            times[part], values[part] = given
            places[part] = known.index(name)
        if not np.isfinite(table).all() or times.min(initial=0) < 0:
            return None
        times = times / self._network.dt + self.remainder
        brief = (times[1:] - times[:-1] < 1 - 10**-_DECIMALS) & (places[1:] == places[:-1])
        steps = nearest_step(times.round(_DECIMALS))
        at_the_end = (times > end - 1 + 10**-_DECIMALS) & (steps <= stop)
        return None if brief.any() or at_the_end.any() else (steps, places.astype(np.int64), values)

    def _any(
        self, inputs: Mapping[str, Any], end: float, stop: int, variables: list[str]
    ) -> Events:
        """Return the events, and add the groups' `variables` that they change."""
        known = self._network.inputs
        unseen: dict[str, _Edges] = {}
        found: list[Events] = [(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))]
        for name, given in {**dict.fromkeys(self.unseen, Steps((), ())), **inputs}.items():
            if isinstance(given, SpikeTimes):
                name, events = f"{name}.given", self._spikes(name, given)
            else:
                events, left = self._changes(name, given, end, stop)
                unseen |= {name: left} if left else {}
            if name in known:
                first = known.index(name)
            else:
                first = len(known) + sum(map(self._sizes.__getitem__, variables))
                variables.append(name)
            found.append((events[0], events[1] + first, events[2]))
        self.unseen = unseen
        steps, places, values = map(np.concatenate, zip(*found, strict=True))
        return steps, places, values

    def _in_steps(self, times: Any, what: str) -> np.ndarray:
        return milliseconds(times, what).ravel() / self._network.dt + self.remainder

    def _spikes(self, name: str, given: SpikeTimes) -> Events:
        owner = f"input {name!r}"
        if f"{name}.given" not in self._sizes:
            raise ParameterError(f"{owner}: SpikeTimes need a spike_source of that name")
        cells, times = given.checked(owner, self._sizes[f"{name}.given"])
        steps = nearest_step(self._in_steps(times, owner))
        if (twice := (np.diff(cells) == 0) & (np.diff(steps) == 0)).any():
            place = twice.argmax()
            raise ParameterError(
                f"{owner}: cell {cells[place]} fires twice in the step at {times[place]:g} ms"
            )
        return steps, cells, np.ones(cells.size)

    def _changes(
        self, name: str, given: Any, end: float, stop: int
    ) -> tuple[Events, _Edges | None]:
        """Return an input's events, and those of its changes that come after the last step."""
        times, values = self._checked(name, given)
        earlier = self.unseen.get(name)
        brief = np.zeros(times.size, bool)
        if earlier:
            times, values, brief = map(
                np.concatenate, zip(earlier[:3], (times, values, brief), strict=True)
            )
        times = times.round(_DECIMALS)
        gaps = times[1:] - times[:-1]
        if times.size and (times[-1] > end or (gaps < 1 - 10**-_DECIMALS).any()):
            order = times.argsort(kind="stable")
            order = order[(times[order] <= end + 10**-_DECIMALS) | (times[order] < stop + 0.5)]
            times = np.minimum(times[order], end)
            last = np.diff(times, append=np.inf) > 10**-_DECIMALS
            times, values, brief = times[last], values[order[last]], brief[order[last]]
            short = np.diff(times) < 1 - 2 * 10**-_DECIMALS
            brief[:-1] |= short
            brief[1:] |= short

        def value_before(edge: int) -> np.ndarray:
            return values[edge - 1] if edge else earlier.before if earlier else self._value_of(name)

        steps, levels, left = np.maximum(nearest_step(times), 0), values, None
        if averaged := brief.any():
            steps[brief] = np.maximum(times[brief], 0)
        if steps.size and steps[-1] >= stop:
            edge = int(np.searchsorted(steps, stop))
            left = _Edges(times[edge:] - stop, values[edge:], brief[edge:], value_before(edge))
        elif steps.size and times[-1] > end - 1 + 10**-_DECIMALS:
            # The next run may cut this value short.
            left = _Edges(times[-1:] - stop, values[-1:], brief[-1:], values[-1])
        if averaged:
            steps, levels = _means(steps, (times - steps) * brief, values, value_before(0))
        elif earlier:
            steps, levels = steps[times >= -0.5], values[times >= -0.5]
        size = self._sizes[name]
        return (steps.repeat(size), np.arange(levels.size) % size, levels.ravel()), left

    def _checked(self, name: str, given: Any) -> tuple[np.ndarray, np.ndarray]:
        owner = f"input {name!r}"
        if name not in self._sizes:
            raise ParameterError(unknown_name("input", name, self._sizes))
        if not isinstance(given, Steps):
            raise ParameterError(
                f"{owner} should be Steps(times, values) or pulses(...), not {type(given).__name__}"
            )
        times, values = self._in_steps(given.times, f"{owner}: times"), np.asarray(given.values)
        shape = (times.size, self._sizes[name])
        if shape[0] * shape[1] > MAX_EVENTS:
            raise ParameterError(f"{owner}: at most {MAX_EVENTS:,} values are allowed in a run")
        if values.shape not in ((), (1,), shape[:1], shape) or values.dtype.kind not in "biuf":
            raise ParameterError(
                f"{owner}: values should be numbers of shape {shape[:1]} or {shape} "
                f"(got {values.shape})"
            )
        rows = np.empty(shape)
        rows[:] = values if values.ndim == 2 else values.reshape(-1, 1)
        if np.isnan(rows).any():
            raise ParameterError(f"{owner}: values hold NaN")
        return times, rows


def _is_plain(numbers: Any) -> bool:
    if type(numbers) is np.ndarray:
        return numbers.ndim == 1 and numbers.dtype.kind in "iuf"
    return type(numbers) in (list, tuple) and {*map(type, numbers)} <= {int, float, np.float64}


def _means(
    steps: np.ndarray, late: np.ndarray, values: np.ndarray, before: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Give each step with changes its mean, where a change comes `late` by a share of the step."""
    jumps = values - np.vstack([before, values[:-1]])
    changed, first = np.unique(steps, return_index=True)
    after = values[np.append(first[1:], steps.size) - 1]
    means = after - np.add.reduceat(jumps * late[:, None], first)
    return np.add.outer(changed, [0, 1]).ravel(), np.hstack([means, after])
