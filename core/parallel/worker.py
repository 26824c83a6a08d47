"""What runs inside a worker."""

import contextlib
import functools
import os
import signal
import threading
import time
from collections.abc import Callable
from typing import Any

_unpickled: dict[str, Callable[..., Any]] = {}


def run_job(token: str, pickled: bytes, job: Any) -> Any:
    """Run one job in a worker, which keeps the latest work with whatever that has cached."""
    work = _unpickled.get(token)
    if work is None:
        import cloudpickle

        work = cloudpickle.loads(pickled)
        limit_blas()
        _unpickled.clear()
        _unpickled[token] = work
    return work(job)


def limit_blas() -> contextlib.AbstractContextManager[Any]:
    """Allow one thread from now on or, in a ``with`` statement, until its end."""
    return _thread_pools().limit(limits=1)


@functools.cache
def _thread_pools() -> Any:
    import scipy.linalg  # noqa: F401 - SciPy has its own BLAS, and only a loaded one is found.
    import threadpoolctl

    return threadpoolctl.ThreadpoolController()


def follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent process, and end when it does, even by ``kill -9``."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
