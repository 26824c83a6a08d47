"""The three places where jobs run: any executor, Dask, and local processes."""

import concurrent.futures
import contextlib
import functools
import multiprocessing.util
import os
import sys
import time
import uuid
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import Executor, Future
from pathlib import Path
from typing import Any, NamedTuple

from leakybayes.errors import LeakyBayesError, MissingExtraError, ParameterError
from leakybayes.parallel.worker import follow_parent, run_job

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
        import cloudpickle

        self.executor, self.token, self.pickled = (
            executor,
            uuid.uuid4().hex,
            cloudpickle.dumps(work),
        )

    def submit(self, job: Any) -> Future:
        try:
            return self.executor.submit(run_job, self.token, self.pickled, job)
        except concurrent.futures.BrokenExecutor as error:
            broken: Future = Future()
            broken.set_exception(error)
            return broken

    def capacity(self) -> int:
        return 2 * width(1, self.executor)

    def revive(self) -> None:
        raise WorkerDiedError("a worker died, and the executor cannot run any more jobs")

    def release(self, unfinished: Collection[Future]) -> None:
        """Drop the jobs left over, and leave the user's executor running."""
        for future in unfinished:
            future.cancel()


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


class _Workers(NamedTuple):
    executor: Any
    started: float
    #: Their number, and what they inherited: the folder, import path and environment.
    made_with: tuple[Any, ...]


@functools.cache
def _idle_workers(process: int) -> list[_Workers]:
    """Return the workers that wait for this process's next call. A fork starts with none."""
    idle: list[_Workers] = []

    def dismiss() -> None:
        while idle:
            idle.pop().executor.shutdown(kill_workers=True)

    # Unlike `atexit`, this also runs in a child process, which would else wait for its workers.
    multiprocessing.util.Finalize(None, dismiss, exitpriority=100)
    return idle


class LocalPool(Pool):
    """New interpreters, never forks: they need no ``__main__`` guard and are safe after Numba.

    They take a second or two to start, so those of the last call serve again if nothing changed.
    """

    def __init__(self, work: Callable[..., Any], count: int) -> None:
        super().__init__(work, Executor())
        self._count, self._idle = count, _idle_workers(os.getpid())
        self._hire(self._idle.pop() if self._idle else None)

    def revive(self) -> None:
        self._workers.executor.shutdown(kill_workers=True)
        self._hire(None)

    def release(self, unfinished: Collection[Future]) -> None:
        if unfinished or self._idle:
            self._workers.executor.shutdown(kill_workers=True)
        else:
            self._idle.append(self._workers)

    def _hire(self, old: _Workers | None) -> None:
        from joblib.externals.loky import ProcessPoolExecutor

        made_with = (self._count, Path.cwd(), list(sys.path), dict(os.environ))
        if old and (old.made_with != made_with or _code_edited_since(old.started)):
            old.executor.shutdown(kill_workers=True)
            old = None
        self._workers = old or _Workers(
            ProcessPoolExecutor(
                self._count,
                timeout=IDLE_SECONDS,
                initializer=follow_parent,
                initargs=(os.getpid(),),
                env={f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")},
            ),
            time.time(),
            made_with,
        )
        self.executor = self._workers.executor


def _code_edited_since(moment: float) -> bool:
    """Whether a worker may hold an old version of a module that the user works on."""
    for module in list(sys.modules.values()):
        file = getattr(module, "__dict__", {}).get("__file__")
        if isinstance(file, str) and not file.startswith((sys.prefix, sys.base_prefix)):
            with contextlib.suppress(OSError):
                if Path(file).stat().st_mtime >= moment:
                    return True
    return False


def borrow(work: Callable[..., Any], executor: Executor) -> Pool:
    """Return the pool for a user's executor or Dask client."""
    return (_DaskPool if _dask_client(executor) else Pool)(work, executor)


def _dask_client(executor: Executor) -> Any:
    client = getattr(executor, "_client", executor)
    return client if hasattr(client, "get_executor") else None
