"""Independent jobs in this process, on local workers or on the user's executor."""

import collections
import concurrent.futures
import contextlib
import functools
import itertools
import os
import signal
import threading
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future
from typing import Any, TypeVar

from leakybayes.errors import LeakyBayesError, MissingExtraError, ParameterError

Job = TypeVar("Job")
Result = TypeVar("Result")

MAX_LOCAL_WORKERS = 1024
#: How many jobs an executor is taken to run at once, if it does not say.
ASSUMED_WIDTH = 64
SCHEDULER_TIMEOUT_SECONDS = 15


class WorkerDiedError(LeakyBayesError, RuntimeError):
    """A job that ends whichever process runs it, or an executor with no workers left."""


def run_jobs(
    work: Callable[[Job], Result],
    jobs: Iterable[Job],
    *,
    workers: int = 1,
    executor: Executor | None = None,
    on_crash: Callable[[Job], Result] | None = None,
) -> Iterator[tuple[int, Result]]:
    """Yield ``(position, work(job))`` for each job as it finishes.

    Jobs run with one BLAS thread, so their numbers do not depend on where they ran. `work` is
    pickled once and kept by each worker: put shared data there. `jobs` is read as room comes
    free, two for each worker, and asked again after each result. `executor` may be a Dask client.

    A job whose worker dies runs again. If it keeps killing workers, ``on_crash(job)`` stands
    for its result or, without that, `WorkerDiedError` is raised.
    """
    check_workers(workers, executor)
    with _limit_blas():
        if executor is None and workers == 1:
            yield from enumerate(map(work, jobs))
            return
        pool = _LocalPool(work, workers) if executor is None else _borrow(work, executor)
        with contextlib.closing(pool):
            yield from _dispatch(pool, iter(jobs), on_crash)


def check_workers(workers: int, executor: Executor | None) -> None:
    """Refuse what `run_jobs` would, before any other work is done."""
    if not isinstance(workers, int) or not 1 <= workers <= MAX_LOCAL_WORKERS:
        raise ParameterError(
            f"workers should be a whole number from 1 to {MAX_LOCAL_WORKERS:,} (got {workers!r})"
        )
    if executor is not None and not hasattr(executor, "submit"):
        raise ParameterError(
            f"executor should be a concurrent.futures.Executor or a Dask Client (got {executor!r})"
        )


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


class _Pool:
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
            return self.executor.submit(_run_job, self.token, self.pickled, job)
        except concurrent.futures.BrokenExecutor as error:
            broken: Future = Future()
            broken.set_exception(error)
            return broken

    def capacity(self) -> int:
        return 2 * width(1, self.executor)

    def revive(self) -> None:
        raise WorkerDiedError("a worker died, and the executor cannot run any more jobs")

    def close(self) -> None:
        """Leave a user's executor running."""


class _DaskPool(_Pool):
    """Dask itself moves a dead worker's jobs, and gives up on one that kills several."""

    def __init__(self, work: Callable[..., Any], executor: Executor) -> None:
        from distributed import KilledWorker

        client = _dask_client(executor)
        super().__init__(work, client.get_executor(pure=False) if executor is client else executor)
        self.crashes = (KilledWorker,)
        # As a task, unlike scattered data, it outlives the worker that holds it.
        self.pickled = client.submit(bytes, self.pickled, key=f"work-{self.token}")


class _LocalPool(_Pool):
    """New interpreters, never forks: they need no ``__main__`` guard and are safe after Numba."""

    def __init__(self, work: Callable[..., Any], workers: int) -> None:
        from joblib.externals.loky import ProcessPoolExecutor

        self._start = functools.partial(
            ProcessPoolExecutor,
            workers,
            initializer=_follow_parent,
            initargs=(os.getpid(),),
            env={f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")},
        )
        super().__init__(work, self._start())

    def revive(self) -> None:
        self.close()
        self.executor = self._start()

    def close(self) -> None:
        self.executor.shutdown(kill_workers=True)  # type: ignore[call-arg]


def _borrow(work: Callable[..., Any], executor: Executor) -> _Pool:
    return (_DaskPool if _dask_client(executor) else _Pool)(work, executor)


def _dask_client(executor: Executor) -> Any:
    client = getattr(executor, "_client", executor)
    return client if hasattr(client, "get_executor") else None


def _dispatch(
    pool: _Pool, jobs: Iterator[Job], on_crash: Callable[[Job], Result] | None
) -> Iterator[tuple[int, Result]]:
    """Keep the pool fed. The jobs that a broken pool took down run alone, to find the cause."""
    positions = itertools.count()
    running: dict[Future, tuple[int, Job]] = {}
    suspects: collections.deque[tuple[int, Job]] = collections.deque()
    try:
        while True:
            alone = bool(suspects)
            if alone:
                position, job = suspects.popleft()
                running[pool.submit(job)] = position, job
            else:
                for job in itertools.islice(jobs, max(pool.capacity() - len(running), 0)):
                    running[pool.submit(job)] = next(positions), job
            if not running:
                return
            finished = concurrent.futures.wait(running, return_when=FIRST_COMPLETED).done
            if broken := any(map(_broke, finished)):
                finished = concurrent.futures.wait(running).done
            # Results come before errors, so that none is lost to another job's failure.
            for future in sorted(finished, key=lambda future: future.exception() is not None):
                position, job = running.pop(future)
                if _broke(future) and not alone:
                    suspects.append((position, job))
                elif not (_broke(future) or isinstance(future.exception(), pool.crashes)):
                    yield position, future.result()
                elif on_crash is not None:
                    yield position, on_crash(job)
                else:
                    raise WorkerDiedError(
                        f"job {position} killed each worker that ran it: was it out of memory?"
                    ) from future.exception()
            if broken:
                pool.revive()
    finally:
        if not isinstance(pool, _LocalPool):
            for future in running:
                future.cancel()


def _broke(future: Future) -> bool:
    return isinstance(future.exception(), concurrent.futures.BrokenExecutor)


_unpickled: dict[str, Callable[..., Any]] = {}


def _run_job(token: str, pickled: bytes, job: Any) -> Any:
    """Run one job in a worker, which keeps the latest work with whatever that has cached."""
    work = _unpickled.get(token)
    if work is None:
        import cloudpickle

        work = cloudpickle.loads(pickled)
        _limit_blas()
        _unpickled.clear()
        _unpickled[token] = work
    return work(job)


def _limit_blas() -> contextlib.AbstractContextManager[Any]:
    """Allow one thread from now on or, in a ``with`` statement, until its end."""
    return _thread_pools().limit(limits=1)


@functools.cache
def _thread_pools() -> Any:
    import scipy.linalg  # noqa: F401 - SciPy has its own BLAS, and only a loaded one is found.
    import threadpoolctl

    return threadpoolctl.ThreadpoolController()


def _follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent process, and end when it does, even by ``kill -9``."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
