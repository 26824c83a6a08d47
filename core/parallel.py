"""Independent jobs in this process, on local workers or on the user's executor."""

import concurrent.futures
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from leakybayes.errors import ParameterError

Job = TypeVar("Job")
Result = TypeVar("Result")


def run_jobs(
    work: Callable[[Job], Result],
    jobs: Iterable[Job],
    *,
    workers: int = 1,
    executor: concurrent.futures.Executor | None = None,
) -> Iterator[tuple[int, Result]]:
    """Yield ``(position, work(job))`` for each job as it finishes."""
    if not isinstance(workers, int) or workers < 1:
        raise ParameterError(f"workers should be a whole number, 1 or more (got {workers!r})")
    if executor is None and workers == 1:
        yield from enumerate(map(work, jobs))
        return
    if executor is None:
        from joblib.externals.loky import get_reusable_executor

        executor = get_reusable_executor(max_workers=workers)
    positions = {executor.submit(work, job): position for position, job in enumerate(jobs)}
    for future in concurrent.futures.as_completed(positions):
        yield positions.pop(future), future.result()
