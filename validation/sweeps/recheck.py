"""Does the user's code still give the numbers in a store? Only running it can tell."""

import dataclasses
import time
from collections.abc import Iterator
from concurrent.futures import Executor
from pathlib import Path

import numpy as np

from leakybayes.errors import FileFormatError
from leakybayes.parallel import run_jobs
from leakybayes.validation.sweeps.results import Results
from leakybayes.validation.sweeps.runner import FAILED, Job, Runner

#: This share of the stored cells runs again, within these counts; more do, if they are quick.
SHARE, FEWEST, MOST = 0.02, 3, 64
QUICK_SECONDS = 0.25
#: Room for another processor's rounding.
TOLERANCE = 1e-9


def recheck(
    runner: Runner, results: Results, store: Path, workers: int, executor: Executor | None
) -> None:
    """Run a few stored cells again, and refuse the store if one of them differs."""
    if not results.done.any():
        return
    cells = _sample(np.flatnonzero(results.done))
    finished = run_jobs(dataclasses.replace(runner), cells, workers=workers, executor=executor)
    for _, (job, batch) in finished:
        old, new = results.values[job.cells[0]], batch.values[0]
        same = np.isclose(new, old, rtol=TOLERANCE, atol=0, equal_nan=True)
        if batch.status[0].startswith(FAILED):
            found = f"a stored cell has now {batch.status[0]}"
        elif not same.all():
            k = int(same.argmin())
            found = f"a stored {list(runner.metrics)[k]} of {old[k]:.10g} is now {new[k]:.10g}"
        else:
            continue
        raise FileFormatError(
            f"the store {store} holds a different sweep ({found}). Your code or what it reads has "
            "changed, or it draws random numbers without run.seed. Name another folder; "
            "open_sweep still reads this one"
        )


def _sample(done: np.ndarray) -> Iterator[Job]:
    """Yield the last and first cells, which hold the extreme values, then others at random."""
    drawn = np.random.default_rng(0).choice(done, min(MOST, done.size), replace=False)
    needed, started = max(SHARE * done.size, FEWEST), time.monotonic()
    for count, cell in enumerate(dict.fromkeys([done[-1], done[0], *drawn])):
        if count >= needed and time.monotonic() - started > QUICK_SECONDS:
            return
        yield Job(range(cell, cell + 1), np.inf)
