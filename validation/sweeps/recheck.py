"""Does the user's code still give the numbers in a store? Only running it can tell."""

import dataclasses
import itertools
import math
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from pathlib import Path

import numpy as np

from leakybayes.errors import FileFormatError
from leakybayes.parallel import run_jobs
from leakybayes.validation.sweeps.curves import Curves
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
        cell, said = job.cells[0], batch.status[0]
        old = _numbers(runner, cell, results.values[cell], results.curves.parts)
        new = _numbers(runner, cell, batch.values[0], batch.curves)
        changed = [
            f"{name} of {old.get(name, np.nan):.10g} is now {new.get(name, np.nan):.10g}"
            for name in old | new
            if not math.isclose(old.get(name, np.nan), new.get(name, np.nan), rel_tol=TOLERANCE)
        ]
        if said.startswith(FAILED) or changed:
            found = f"cell has now {said}" if said.startswith(FAILED) else changed[0]
            raise FileFormatError(
                f"the store {store} holds a different sweep (a stored {found}). Your code or what "
                "it reads has changed, or it draws random numbers without run.seed. Name another "
                "folder; open_sweep still reads this one"
            )


def _numbers(
    runner: Runner, cell: int, values: np.ndarray, curves: Sequence[Curves]
) -> dict[str, float]:
    """Name each of a cell's numbers that is not NaN."""
    found = dict(zip(runner.metrics, values.tolist(), strict=True))
    for part in (part for part in curves if cell in part.cells):
        places = itertools.product(*(labels.tolist() for labels in part.labels.values()))
        numbers = part.values[part.cells == cell].ravel().tolist()
        found |= {f"{part.metric}{list(at)}": v for at, v in zip(places, numbers, strict=True)}
    return {name: value for name, value in found.items() if not math.isnan(value)}


def _sample(done: np.ndarray) -> Iterator[Job]:
    """Yield the last and first cells, which hold the extreme values, then others at random."""
    drawn = np.random.default_rng(0).choice(done, min(MOST, done.size), replace=False)
    needed, started = max(SHARE * done.size, FEWEST), time.monotonic()
    for count, cell in enumerate(dict.fromkeys([done[-1], done[0], *drawn])):
        if count >= needed and time.monotonic() - started > QUICK_SECONDS:
            return
        yield Job(range(cell, cell + 1), np.inf)
