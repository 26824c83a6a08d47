"""A running network: what the two engines have in common."""

import abc
import contextlib
import signal
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from leakybayes.circuits.engines.recording import Recording, Shapes
from leakybayes.circuits.engines.timeline import Plan, Timeline
from leakybayes.circuits.inputs import SpikeTimes, Steps
from leakybayes.circuits.network import Network
from leakybayes.errors import ParameterError
from leakybayes.parameters import unknown_name

__all__ = ["Plan", "Simulator"]


class Simulator(abc.ABC):
    """A network and its state.

    Variables are named ``"held"`` (a signal or input), ``"memory1.v"`` (of a group) or
    ``"drive.w"`` (of a projection). ``"memory1.spike_count"`` counts a group's spikes since the
    last restart. Values are plain numbers, in SI units where they have any.
    """

    def __init__(
        self, network: Network, shapes: Shapes, units: Mapping[str, str], record: Sequence[str]
    ) -> None:
        self.network = network
        self.shapes = shapes
        self.step = self._first_step = int(network.steps(network.start))
        self.recording = Recording(network, shapes, units, record)
        self._timeline = Timeline(network, shapes, self._get)
        #: Holds a Ctrl-C until the engine has stopped between two steps.
        self._interrupts: list[Any] = []
        #: Whether any variable has become infinite or NaN, in any run so far.
        self.diverged = False

    @property
    def time(self) -> float:
        """The time simulated so far, in ms. A restart does not set it back."""
        return self.step * self.network.dt

    def run(
        self,
        duration: float,
        inputs: Mapping[str, Steps | SpikeTimes] | None = None,
        *,
        read: Sequence[str] = (),
        at: ArrayLike = (),
        until_response: bool = False,
        on_reads: Callable[[int], None] | None = None,
    ) -> dict[str, np.ndarray]:
        """Advance by `duration` ms, and return each variable in `read` at the times `at`.

        `inputs` names inputs, variables of groups (``"cells.drive"``) or spike sources. Times count
        from the start of this run and go to the nearest step. The rounding does not add up over
        runs, and a value that lasts less than a step enters that step's mean.

        With `until_response` the run ends after the first step in which the network's response
        signal is above 0; later inputs are then dropped and later readings are NaN. `on_reads` is
        told, now and then, how many more readings have been taken.
        """
        if until_response and self.network.response is None:
            raise ParameterError("until_response needs a network with a response signal")
        columns = self.recording.columns(read)
        inputs = {} if inputs is None else inputs
        plan = self._timeline.plan(self.step, duration, inputs, at, until_response)
        try:
            self.recording.check_room(plan.stop - self._first_step)
            readings = np.full((plan.read_steps.size, columns.width), np.nan)
            with self._between_steps():
                self._run(plan, columns.names, readings, on_reads or (lambda count: None))
        finally:
            if self.step != plan.stop:
                self._timeline.cut_short()
        return columns.split(readings)

    def restart(self, keep: Sequence[str] = ()) -> None:
        """Put every variable but those in `keep` back to its initial value. The noise goes on."""
        kept = {name: self[name] for name in keep}
        self._restore()
        self._timeline.unseen.clear()
        for name, values in kept.items():
            self[name] = values

    @abc.abstractmethod
    def reseed(self, stream: int) -> None:
        """Draw noise from here on from this numbered stream of the run's seed.

        With one stream for each trial, a trial's noise does not depend on the trials before it.
        """

    def __getitem__(self, name: str) -> np.ndarray:
        shape = self._shape(name)
        return self._get(name).reshape(shape)

    def __setitem__(self, name: str, values: ArrayLike) -> None:
        shape = self._shape(name)
        try:
            flat = np.full(shape, np.asarray(values), dtype=float).ravel()
        except ValueError:
            raise ParameterError(f"{name} takes a number, or numbers of shape {shape}") from None
        self._set(name, flat)
        self._timeline.unseen.pop(name, None)

    def _shape(self, name: str) -> tuple[int, ...]:
        if name not in self.shapes:
            raise ParameterError(unknown_name("variable", name, self.shapes))
        return self.shapes[name]

    @contextlib.contextmanager
    def _between_steps(self) -> Iterator[None]:
        """Put off Ctrl-C until time, state and recordings agree."""
        handler = signal.getsignal(signal.SIGINT)
        if not callable(handler) or threading.current_thread() is not threading.main_thread():
            yield
            return
        signal.signal(signal.SIGINT, lambda *caught: self._interrupts.append(caught))
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, handler)
            if self._interrupts:
                caught, self._interrupts = self._interrupts[0], []
                handler(*caught)

    @abc.abstractmethod
    def _run(
        self,
        plan: Plan,
        read: tuple[str, ...],
        readings: np.ndarray,
        on_reads: Callable[[int], None],
    ) -> None:
        """Follow the plan: move `step`, fill `readings`, feed `recording` and set `diverged`.

        Return early, between two steps, once there are `_interrupts`.
        """

    @abc.abstractmethod
    def _get(self, name: str) -> np.ndarray:
        """Return a flat copy of a variable."""

    @abc.abstractmethod
    def _set(self, name: str, values: np.ndarray) -> None:
        """Set a variable from flat values."""

    @abc.abstractmethod
    def _restore(self) -> None:
        """Put every variable back to its initial value."""
