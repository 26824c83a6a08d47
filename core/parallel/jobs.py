"""Handing out jobs, and running again those whose worker died."""

import collections
import concurrent.futures
import itertools
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future
from typing import TypeVar

from leakybayes.errors import ParameterError
from leakybayes.parallel.pools import LocalPool, Pool, WorkerDiedError, borrow
from leakybayes.parallel.worker import limit_blas
from leakybayes.parameters import is_whole

Job = TypeVar("Job")
Result = TypeVar("Result")

MAX_LOCAL_WORKERS = 1024


def run_jobs(
    work: Callable[[Job], Result],
    jobs: Iterable[Job],
    *,
    workers: int = 1,
    executor: Executor | None = None,
    on_crash: Callable[[Job], Result] | None = None,
) -> Generator[tuple[int, Result], None, None]:
    """Yield ``(position, work(job))`` for each job as it finishes.

    Jobs run with one BLAS thread, so their numbers do not depend on where they ran. `work` is
    pickled once and kept by each worker: put shared data there. `jobs` is read as room comes
    free, two for each worker, and asked again after each result. `executor` may be a Dask client.

    A job whose worker dies runs again. If it keeps killing workers, ``on_crash(job)`` stands
    for its result or, without that, `WorkerDiedError` is raised.
    """
    check_workers(workers, executor)
    with limit_blas():
        if executor is None and workers == 1:
            yield from enumerate(map(work, jobs))
            return
        pool = LocalPool(work, workers) if executor is None else borrow(work, executor)
        yield from _dispatch(pool, iter(jobs), on_crash)


def check_workers(workers: int, executor: Executor | None) -> None:
    """Refuse what `run_jobs` would, before any other work is done."""
    if not is_whole(workers) or not 1 <= workers <= MAX_LOCAL_WORKERS:
        raise ParameterError(
            f"workers should be a whole number from 1 to {MAX_LOCAL_WORKERS:,} (got {workers!r})"
        )
    if executor is not None and not hasattr(executor, "submit"):
        raise ParameterError(
            f"executor should be a concurrent.futures.Executor or a Dask Client (got {executor!r})"
        )


def _dispatch(
    pool: Pool, jobs: Iterator[Job], on_crash: Callable[[Job], Result] | None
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
                    yield position, pool.result(future)
                elif on_crash is not None:
                    yield position, on_crash(job)
                else:
                    raise WorkerDiedError(
                        f"job {position} killed each worker that ran it: was it out of memory?"
                    ) from future.exception()
            if broken:
                pool.revive()
    finally:
        pool.release(running)


def _broke(future: Future) -> bool:
    return isinstance(future.exception(), concurrent.futures.BrokenExecutor)
