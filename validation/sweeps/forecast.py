"""What a sweep will take, from short runs of a few of its cells."""

import dataclasses
import time
import tracemalloc
from dataclasses import dataclass

import numpy as np

from leakybayes.errors import ParameterError
from leakybayes.trials import Trials
from leakybayes.validation.sweeps.results import Results
from leakybayes.validation.sweeps.runner import FAILED, Job, Runner

PROBED_CELLS = 12
PROBE_FOR_SECONDS = 4.0
#: A probe's trials grow from the first count, by this factor, until they take long enough to time.
FIRST_TRIALS, GROWTH, LONG_ENOUGH_SECONDS = 50, 8, 0.05
#: A batch is probed on as many trials as take this long one by one, but no fewer than these.
BATCH_PROBE_SECONDS, FEWEST_TRIALS = 10.0, 5
#: Python with NumPy, SciPy, pandas, xarray and Numba loaded.
PROCESS_BYTES = 300e6
WORKER_START_SECONDS = 1.5


@dataclass(frozen=True)
class Forecast:
    """The size of a sweep, and roughly what its remaining cells need."""

    sizes: dict[str, int]
    cells: int
    #: How many of them the store holds already.
    stored: int
    seconds: float
    bytes: float
    workers: int
    #: Why some of the probed cells failed, if any did.
    failure: str = ""

    def __str__(self) -> str:
        shape = " × ".join(f"{size:,} {dim}" for dim, size in self.sizes.items())
        unit, length = next(
            (unit, length)
            for unit, length in (("h", 3600), ("min", 60), ("s", 1))
            if self.seconds >= 2 * length or unit == "s"
        )
        amount = max(self.seconds / length, 0.1)
        lines = [
            f"Cells:  {self.cells:,} ({shape})" + f", {self.stored:,} stored" * bool(self.stored),
            f"Time:   about {amount:,.{int(amount < 10)}f} {unit} on {self.workers} worker"
            + "s" * (self.workers > 1),
            f"Memory: about {self.bytes / 1e9:,.1f} GB",
        ]
        return "\n".join([*lines, *([f"A cell {self.failure}"] if self.failure else [])])


def estimate(runner: Runner, results: Results, workers: int) -> Forecast:
    """Probe the first and last cells left, which hold the extreme values, and some at random."""
    left = np.flatnonzero(~results.done)
    drawn = np.random.default_rng(0).choice(left, min(PROBED_CELLS, left.size), replace=False)
    costs, failure, started = [], "", None
    for cell in dict.fromkeys([*left[:1], *left[-1:], *drawn]):
        try:
            costs.append(_probe(runner, int(cell)))
        except ParameterError as error:
            failure = str(error)
        started = started or time.monotonic()  # The first may have compiled.
        if len(costs) >= 3 and time.monotonic() - started > PROBE_FOR_SECONDS:
            break
    if failure and not costs:
        raise ParameterError(f"every cell that was tried {failure}")
    each, peaks = np.array(costs or [(0.0, 0.0)]).T
    each *= _share_in_batches(runner, each.mean(), left.size)
    busy = max(min(workers, left.size), 1)
    return Forecast(
        sizes=runner.space.sizes,
        cells=results.done.size,
        stored=results.done.size - left.size,
        seconds=each.mean() * left.size / busy + WORKER_START_SECONDS * (busy > 1),
        bytes=busy * (PROCESS_BYTES + peaks.max())
        + PROCESS_BYTES * (busy > 1)
        + 2 * (results.values.nbytes + results.status.nbytes),
        workers=workers,
        failure=failure,
    )


def _share_in_batches(runner: Runner, seconds: float, left: int) -> float:
    """Return a cell's time in a batch over its time alone, which is about `seconds`."""
    size = min(runner.batch_size(0), left)
    if size == 1 or not seconds:
        return 1.0
    count = int(runner.n_trials * min(BATCH_PROBE_SECONDS / (size * seconds), 1))
    short = _shortened(runner, max(count, min(FEWEST_TRIALS, runner.n_trials)))
    try:
        return min(_time(short, 0, size) / _time(short, 0), 1.0)
    except ParameterError:
        return 1.0


def _probe(runner: Runner, cell: int) -> tuple[float, float]:
    """Return a cell's seconds and peak bytes, each on a line through its two longest runs."""
    counts: list[int] = []
    seconds: list[float] = []
    count = FIRST_TRIALS
    while runner.n_trials not in counts and (len(counts) < 2 or seconds[-1] < LONG_ENOUGH_SECONDS):
        count = min(count, runner.n_trials)
        try:
            seconds.append(_time(_shortened(runner, count), cell))
            counts.append(count)
        except ParameterError:
            if count == runner.n_trials:  # Fewer may fail only because a task needs more.
                raise
        count *= GROWTH
    peaks = [_peak(_shortened(runner, count), cell) for count in counts[-2:]]
    if counts[-1] == runner.n_trials:
        return seconds[-1], peaks[-1]
    beyond = (runner.n_trials - counts[-1]) / (counts[-1] - counts[-2])
    time_step, peak_step = max(seconds[-1] - seconds[-2], 0), max(peaks[1] - peaks[0], 0)
    return seconds[-1] + beyond * time_step, peaks[1] + beyond * peak_step


def _shortened(runner: Runner, n_trials: int) -> Runner:
    source = runner.source
    if isinstance(source, Trials):
        source = Trials(source.table.iloc[:n_trials])
    return dataclasses.replace(runner, source=source, n_trials=n_trials)


def _time(runner: Runner, cell: int, count: int = 1) -> float:
    """Time a cell's second run: like most cells of a sweep, it finds the caches filled."""
    job = Job(range(cell, cell + count), np.inf)
    if (status := runner(job)[1].status[0]).startswith(FAILED):
        raise ParameterError(status)
    return runner(job)[1].seconds / count


def _peak(runner: Runner, cell: int) -> float:
    tracemalloc.start()
    try:
        runner(Job(range(cell, cell + 1), np.inf))
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
