"""Cutting a sweep into batches that take about a second, however long its cells take."""

import collections
import time
from typing import Self

import numpy as np

from leakybayes.validation.sweeps.runner import FAILED, Batch, Job

BATCH_SECONDS = 1.0
#: Batches lengthen on long sweeps, so that a store's files stay few.
LONGEST_BATCH_SECONDS = 60.0
SHARE_OF_ELAPSED = 0.01
GROWTH = 8
#: Cells that come back undone go out in this many jobs, which soon singles out a fatal one.
PIECES = 32
KILLED = f"{FAILED}it killed each worker that ran it; was it out of memory?"


class Batcher:
    """An iterator of jobs for the cells not `done`. `report` may give it more after it ends.

    Jobs come in multiples of the cells that run `together`, unless that would leave workers idle.
    """

    def __init__(self, done: np.ndarray, n_metrics: int, width: int, together: int = 1) -> None:
        edges = np.flatnonzero(np.diff(np.r_[True, done, True])).tolist()
        self._waiting = collections.deque(map(range, edges[::2], edges[1::2]))
        self._left = int((~done).sum())
        self._n_metrics, self._width = n_metrics, width
        self._size = self._unit = max(min(together, -(-self._left // width)), 1)
        self._started = time.monotonic()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Job:
        if not self._waiting:
            raise StopIteration
        # Batches shrink near the end, so that the workers finish together.
        size = max(min(self._size, self._left // (2 * self._width)) // self._unit, 1) * self._unit
        span = self._waiting.popleft()
        cells, rest = span[:size], span[size:]
        if rest:
            self._waiting.appendleft(rest)
        self._left -= len(cells)
        return Job(cells, 2 * self._seconds())

    def report(self, job: Job, batch: Batch) -> None:
        """Size later jobs by this one's speed, and take back any cells that it left."""
        if batch.seconds > 0:
            fitting = int(len(batch.cells) * self._seconds() / batch.seconds)
            self._size = max(min(fitting, GROWTH * self._size), 1)
        if rest := job.cells[len(batch.cells) :]:
            unit = self._unit if batch.cells else 1
            step = -(-len(rest) // (PIECES * unit)) * unit
            self._waiting.extendleft(rest[k : k + step] for k in range(0, len(rest), step)[::-1])
            self._left += len(rest)

    def crashed(self, job: Job) -> tuple[Job, Batch]:
        """Fail a lone cell that kills workers. Several come back undone, to be tried in pieces."""
        cells = job.cells if len(job.cells) == 1 else job.cells[:0]
        values = np.full((len(cells), self._n_metrics), np.nan)
        return job, Batch(cells, values, [KILLED] * len(cells))

    def _seconds(self) -> float:
        elapsed = time.monotonic() - self._started
        return min(max(BATCH_SECONDS, SHARE_OF_ELAPSED * elapsed), LONGEST_BATCH_SECONDS)
