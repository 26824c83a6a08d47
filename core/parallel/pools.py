"""The three places where jobs run: any executor, Dask, and local processes."""

import concurrent.futures
import contextlib
import functools
import multiprocessing.util
import os
import sys
import uuid
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import Executor, Future
from pathlib import Path
from typing import Any

from leakybayes.errors import LeakyBayesError, MissingExtraError, ParameterError
from leakybayes.parallel.worker import follow_parent, originals, run_job

#: How many jobs an executor is taken to run at once, if it does not say.
ASSUMED_WIDTH = 64
SCHEDULER_TIMEOUT_SECONDS = 15
#: Local workers wait this long for another call before they end.
IDLE_SECONDS = 120


class WorkerDiedError(LeakyBayesError, RuntimeError):
    """A job that ends whichever process runs it, or an executor with no workers left."""


def width(workers: int, executor: Executor | None) -> int:
    """Return how many jobs can run at once, now: a Dask cluster may grow."""
    if executor is None:
        return workers
    if client := _dask_client(executor):
        return max(sum(client.nthreads().values()), 1)
    return getattr(executor, "_max_workers", max(workers, ASSUMED_WIDTH))


@contextlib.contextmanager
def connect(address: str | None) -> Iterator[Executor | None]:
    """Yield an executor on the Dask scheduler at `address`, or None if there is no address."""
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise MissingExtraError("A Dask scheduler", "cluster") from None
    try:
        client = Client(address, timeout=SCHEDULER_TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ParameterError(f"cannot reach a Dask scheduler at {address}: {error}") from error
    with client:
        yield client.get_executor()


class Pool:
    """An executor, with the pickled work that its jobs need."""

    #: What a future raises when its job has killed its worker.
    crashes: tuple[type[Exception], ...] = ()

    def __init__(self, work: Callable[..., Any], executor: Executor) -> None:
        from leakybayes.parallel.packing import pack

        self.executor, self.token = executor, uuid.uuid4().hex
        threads = isinstance(executor, concurrent.futures.ThreadPoolExecutor)
        self.pickled, self._classes = (b"", []) if threads else pack(work)
        originals[self.token] = work

    def submit(self, job: Any) -> Future:
        try:
            return self.executor.submit(run_job, self.token, self.pickled, job)
        except concurrent.futures.BrokenExecutor as error:
            broken: Future = Future()
            broken.set_exception(error)
            return broken

    def result(self, future: Future) -> Any:
        from leakybayes.parallel.packing import unpack_result

        result, packed = future.result()
        return unpack_result(result, self._classes) if packed else result

    def capacity(self) -> int:
        return 2 * width(1, self.executor)

    def revive(self) -> None:
        raise WorkerDiedError("a worker died, and the executor cannot run any more jobs")

    def release(self, unfinished: Collection[Future]) -> None:
        """Drop the jobs left over, and leave the user's executor running."""
        for future in unfinished:
            future.cancel()
        del originals[self.token]


class _DaskPool(Pool):
    """Dask itself moves a dead worker's jobs, and gives up on one that kills several."""

    def __init__(self, work: Callable[..., Any], executor: Executor) -> None:
        from distributed import KilledWorker

        client = _dask_client(executor)
        bare_client = not isinstance(executor, Executor)
        super().__init__(work, client.get_executor(pure=False) if bare_client else executor)
        self.crashes = (KilledWorker,)
        # As a task, unlike scattered data, it outlives the worker that holds it.
        self.pickled = client.submit(bytes, self.pickled, key=f"work-{self.token}")


class LocalPool(Pool):
    """New interpreters, never forks: they need no ``__main__`` guard and are safe after Numba.

    They take a second or two to start, so loky keeps them for a call with the same surroundings.
    """

    def __init__(self, work: Callable[..., Any], count: int) -> None:
        self._count = count
        self.revive()
        super().__init__(work, self.executor)

    def revive(self) -> None:
        import loky  # Not joblib's copy, whose one executor is the user's.

        self.executor = loky.get_reusable_executor(
            self._count,
            timeout=IDLE_SECONDS,
            initializer=follow_parent,
            initargs=(os.getpid(), Path.cwd(), list(sys.path), dict(os.environ)),
            env={f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")},
        )
        # Unlike `atexit`, this also runs in a child process, which would else wait for its workers.
        _end_with_this_process(self.executor)

    def release(self, unfinished: Collection[Future]) -> None:
        super().release(())
        if unfinished:
            _end(self.executor)


@functools.lru_cache(1)
def _end_with_this_process(executor: Executor) -> None:
    multiprocessing.util.Finalize(None, _end, [executor], exitpriority=100)


def _end(executor: Any) -> None:
    executor.shutdown(kill_workers=True)


def borrow(work: Callable[..., Any], executor: Executor) -> Pool:
    """Return the pool for a user's executor or Dask client."""
    return (_DaskPool if _dask_client(executor) else Pool)(work, executor)


def _dask_client(executor: Executor) -> Any:
    client = getattr(executor, "_client", executor)
    return client if hasattr(client, "get_executor") else None
