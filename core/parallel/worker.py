"""What runs inside a worker."""

import contextlib
import functools
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

#: The work that this process has handed out, which its own threads use as it is.
originals: dict[str, Callable[..., Any]] = {}
_unpacked: dict[str, tuple[Callable[..., Any], list[type]]] = {}
_hired = threading.Event()


def run_job(token: str, packed: bytes, job: Any) -> tuple[Any, bool]:
    """Run one job in a worker, which keeps the latest work with whatever that has cached.

    Return the result, and whether it is packed.
    """
    from leakybayes.parallel import packing

    if original := originals.get(token):
        return original(job), False
    found = _unpacked.get(token)
    if found is None:
        for name in packing.own_modules() if _hired.is_set() else ():
            del sys.modules[name]  # The last work's, which may have been edited since.
        found = packing.unpack(packed)
        limit_blas()
        _unpacked.clear()
        _unpacked[token] = found
    work, classes = found
    return packing.pack_result(work(job), classes), True


def limit_blas() -> contextlib.AbstractContextManager[Any]:
    """Allow one thread from now on or, in a ``with`` statement, until its end."""
    return _thread_pools().limit(limits=1)


@functools.cache
def _thread_pools() -> Any:
    import scipy.linalg  # noqa: F401 - SciPy has its own BLAS, and only a loaded one is found.
    import threadpoolctl

    return threadpoolctl.ThreadpoolController()


def follow_parent(parent: int, *surroundings: object) -> None:
    """Leave Ctrl-C to the parent process, and end when it does, even by ``kill -9``.

    The `surroundings` that a worker inherits are given only so that loky sees when they change.
    """

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    _hired.set()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
