"""A running network: what the two engines have in common."""

import abc
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from leakybayes.circuits.engines.recording import Recording
from leakybayes.circuits.inputs import Steps
from leakybayes.circuits.network import Network
from leakybayes.errors import ParameterError
from leakybayes.parameters import unknown_name


class Plan(NamedTuple):
    """One run, in whole steps from time 0. At any step, reading comes before the inputs change."""

    stop: int
    event_steps: np.ndarray
    #: Positions in `Network.inputs`.
    event_inputs: np.ndarray
    event_values: np.ndarray
    read_steps: np.ndarray
    until_response: bool


class Simulator(abc.ABC):
    """A network and its state.

    Variables are named ``"held"`` (a signal or input), ``"memory.v"`` (of a group) or
    ``"drive.w"`` (of a projection). ``"memory.spike_count"`` counts a group's spikes since the
    last restart. Values are plain numbers, in SI units where they have any.
    """

    def __init__(
        self, network: Network, shapes: Mapping[str, tuple[int, ...]], record: Sequence[str]
    ) -> None:
        self.network = network
        self.shapes = shapes
        self.step = 0
        self.recording = Recording(network, shapes, record)
        #: Whether any variable has become infinite or NaN, in any run so far.
        self.diverged = False

    @property
    def time(self) -> float:
        """The time simulated so far, in ms. A restart does not set it back."""
        return self.step * self.network.dt

    def run(
        self,
        duration: float,
        inputs: Mapping[str, Steps] | None = None,
        *,
        read: Sequence[str] = (),
        at: ArrayLike = (),
        until_response: bool = False,
        on_reads: Callable[[int], None] | None = None,
    ) -> dict[str, np.ndarray]:
        """Advance by `duration` ms, and return each variable in `read` at the times `at`.

        Times count from the start of this run, and are rounded to whole steps. With
        `until_response` the run ends after the first step in which the network's response signal
        is above 0; later inputs are then dropped and later readings are NaN. `on_reads` is told,
        now and then, how many more readings have been taken.
        """
        if not 0 <= duration < np.inf:
            raise ParameterError(f"duration should be 0 ms or more (got {duration!r})")
        if until_response and self.network.response is None:
            raise ParameterError("until_response needs a network with a response signal")
        stop = self.step + round(duration / self.network.dt)
        read_steps = self._steps(at)
        if read_steps.size and (read_steps[-1] > stop or (read_steps[1:] < read_steps[:-1]).any()):
            raise ParameterError("the times in `at` should rise, and lie within the run")
        self.recording.check_room(stop)
        plan = Plan(stop, *self._events(inputs or {}), read_steps, until_response)
        columns = self.recording.columns(read)
        readings = np.full((read_steps.size, columns.width), np.nan)
        self._run(plan, columns.names, readings, on_reads or (lambda count: None))
        return columns.split(readings)

    def restart(self, keep: Sequence[str] = ()) -> None:
        """Put every variable but those in `keep` back to its initial value. The noise goes on."""
        kept = {name: self[name] for name in keep}
        self._restore()
        for name, values in kept.items():
            self[name] = values

    @abc.abstractmethod
    def reseed(self, stream: int) -> None:
        """Draw noise from here on from this numbered stream of the run's seed.

        With one stream for each trial, a trial's noise does not depend on the trials before it.
        """

    def __getitem__(self, name: str) -> np.ndarray:
        self.recording.columns([name])
        return self._get(name).reshape(self.shapes[name])

    def __setitem__(self, name: str, values: ArrayLike) -> None:
        self.recording.columns([name])
        self._set(name, np.full(self.shapes[name], values, dtype=float).ravel())

    @abc.abstractmethod
    def _run(
        self,
        plan: Plan,
        read: tuple[str, ...],
        readings: np.ndarray,
        on_reads: Callable[[int], None],
    ) -> None:
        """Follow the plan: move `step`, fill `readings`, feed `recording` and set `diverged`."""

    @abc.abstractmethod
    def _get(self, name: str) -> np.ndarray:
        """Return a flat copy of a variable."""

    @abc.abstractmethod
    def _set(self, name: str, values: np.ndarray) -> None:
        """Set a variable from flat values."""

    @abc.abstractmethod
    def _restore(self) -> None:
        """Put every variable back to its initial value."""

    def _steps(self, times: ArrayLike) -> np.ndarray:
        steps = np.rint(np.asarray(times, dtype=float).ravel() / self.network.dt)
        if not (steps >= 0).all():
            raise ParameterError("times should be 0 ms or more from the start of the run")
        return steps.astype(np.int64) + self.step

    def _events(self, inputs: Mapping[str, Steps]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        sizes = [np.size(course.times) for course in inputs.values()]
        times, positions, values = np.empty((3, sum(sizes)))
        end = 0
        for size, (name, course) in zip(sizes, inputs.items(), strict=True):
            if name not in self.network.inputs:
                raise ParameterError(unknown_name("input", name, self.network.inputs))
            part, end = slice(end, end + size), end + size
            times[part], values[part] = course
            positions[part] = self.network.inputs.index(name)
        steps = self._steps(times)
        order = steps.argsort(kind="stable")
        return steps[order], positions[order].astype(np.int64), values[order]
