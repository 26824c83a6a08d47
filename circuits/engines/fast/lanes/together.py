"""Several circuits' own `run` methods, with the simulations that they ask for joined.

Each runs as a coroutine, and waits in ``simulator.run`` until the others have come as far. Those
with the same structure, timing and noise then advance together, and the rest one by one.
"""

import collections
import contextlib
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

import greenlet
import numpy as np

from leakybayes.circuits.engines.fast import cache
from leakybayes.circuits.engines.fast.lanes.running import Lockstep
from leakybayes.circuits.engines.simulator import Plan

#: Fewer copies are faster one by one, and shorter runs than moving their state is.
FEWEST_COPIES, FEWEST_STEPS = 4, 300

Result = TypeVar("Result")


class _Job(greenlet.greenlet):
    """One circuit's run."""


class _Request(NamedTuple):
    copy: "Copy"
    plan: Plan
    read: tuple[str, ...]
    readings: np.ndarray

    def kind(self) -> Hashable:
        """Return all that copies must share to advance together."""
        copy, plan, network = self.copy, self.plan, self.copy.network
        shape = (cache.structure(network), network.dt, *(group.size for group in network.groups))
        arrays = (plan.event_steps, plan.event_inputs, plan.read_steps, copy._generator)
        return (*shape, copy.step, plan.stop, self.read, *(array.tobytes() for array in arrays))


def run_together(jobs: Iterable[Callable[[], Result]]) -> list[Result | Exception]:
    """Return what each job returns or raises. Each `Copy` they start advances with its like."""
    started = [_Job(job) for job in jobs]
    results: dict[_Job, Result | Exception] = {}
    waiting: dict[Hashable, dict[_Job, _Request]] = collections.defaultdict(dict)

    def resume(job: _Job, *advanced: bool) -> None:
        try:
            reply = job.switch(*advanced)
        except Exception as error:
            reply = error
        if job.dead:
            results[job] = reply
        else:
            waiting[reply.kind()][job] = reply

    try:
        for job in started:
            resume(job)
        while waiting:
            alike = waiting.pop(next(iter(waiting)))
            advanced = _advance(list(alike.values()))
            for job in alike:
                resume(job, advanced)
    finally:
        for job in filter(None, started):  # Those that a Ctrl-C left waiting.
            job.throw()
    return [results[job] for job in started]


def among_others() -> bool:
    """Say whether this is one of the jobs of `run_together`."""
    return isinstance(greenlet.getcurrent(), _Job)


class Copy(Lockstep):
    """A simulator that offers each long run to `run_together`."""

    def _between_steps(self) -> Any:
        """Hold no Ctrl-C while waiting: the copies would not let go of it in order."""
        return contextlib.nullcontext()

    def _run(
        self,
        plan: Plan,
        read: tuple[str, ...],
        readings: np.ndarray,
        on_reads: Callable[[int], None],
    ) -> None:
        scheduler: Any = greenlet.getcurrent().parent
        if (
            among_others()
            and plan.stop - self.step >= FEWEST_STEPS
            and not plan.event_variables
            and all(self.shapes.get(name) in ((), (1,)) for name in read)
            and scheduler.switch(_Request(self, plan, read, readings))
        ):
            on_reads(len(readings))
            self._check_state()
        else:
            super()._run(plan, read, readings, on_reads)


def _advance(requests: Sequence[_Request]) -> bool:
    """Do what the copies ask, unless it is faster to leave that to them."""
    first, plan, read, _ = requests[0]
    if len(requests) < FEWEST_COPIES:
        return False
    states = np.column_stack([request.copy._memory.values for request in requests])
    events = np.column_stack([request.plan.event_values for request in requests])
    readings = first.advance_copies(states, plan._replace(event_values=events), read)
    if readings is None:
        return False
    for index, (copy, _, _, own) in enumerate(requests):
        copy._memory.values[:], copy._generator[:] = states[:, index], first._generator
        copy.step, own[:] = plan.stop, readings[:, index].T
    return True
