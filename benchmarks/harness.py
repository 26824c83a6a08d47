"""Timers and the row of a table: all that a feature's module needs."""

import os
import subprocess
import sysconfig
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

#: Set to "cpu" by ``--cpu``; read here and by the peers' processes.
CLOCK_VARIABLE = "LEAKYBAYES_BENCHMARK_CLOCK"
#: Set for the rows that are timed as on a processor without AVX-512.
NO_AVX512 = "LEAKYBAYES_BENCHMARK_NO_AVX512"
REPEAT_FOR_SECONDS = 1.0


@dataclass(frozen=True)
class Timing:
    seconds: float
    #: What the timed call returned or the command printed, for checks of accuracy.
    result: Any = None
    route: str = "Python"


@dataclass(frozen=True)
class Row:
    """One case at one size. Each peer did the same job in the same run."""

    case: str
    size: str
    ours: Timing
    peers: Mapping[str, Timing] = field(default_factory=dict)
    note: str = ""


def clock() -> float:
    """Seconds of wall time or, with ``--cpu``, CPU time with that of finished subprocesses."""
    if os.environ.get(CLOCK_VARIABLE) != "cpu":
        return time.perf_counter()
    spent = os.times()
    return time.process_time() + spent.children_user + spent.children_system


def time_call(call: Callable[[], Any], *, runs: int = 5, warm: bool = True) -> Timing:
    """Return the best of up to `runs` calls, stopping once they have taken a second.

    With `warm`, one untimed call comes first, to load or compile what is needed.
    """
    if warm:
        call()
    seconds: list[float] = []
    while len(seconds) < runs and sum(seconds) < REPEAT_FOR_SECONDS:
        started = clock()
        result = call()
        seconds.append(clock() - started)
    return Timing(min(seconds), result)


def time_command(*arguments: object, runs: int = 3, warm: bool = True) -> Timing:
    """Time ``leakybayes ARGUMENTS`` as `time_call` does, with Python's start-up included."""
    command = [Path(sysconfig.get_path("scripts")) / "leakybayes", *map(str, arguments)]
    timing = time_call(
        lambda: subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout,
        runs=runs,
        warm=warm,
    )
    return Timing(timing.seconds, timing.result, "command line")
