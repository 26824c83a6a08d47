"""Brian2, imported without its hold on the exception and Ctrl-C handlers."""

import contextlib
import sys
import warnings
from collections.abc import Iterator
from unittest import mock

from leakybayes.errors import LeakyBayesError, ParameterError

__all__ = ["brian2", "explained"]

# Setting a signal handler would also fail outside the main thread, where Dask runs its jobs.
with (
    mock.patch("signal.signal"),
    mock.patch.object(sys, "excepthook", sys.excepthook),
    warnings.catch_warnings(action="ignore", category=DeprecationWarning),
):
    import brian2


@contextlib.contextmanager
def explained(owner: str) -> Iterator[None]:
    """Turn Brian2's complaint about a description into a `ParameterError` that names its part."""
    try:
        # Brian2 calls functions that pyparsing has deprecated.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            yield
    except (LeakyBayesError, MemoryError, OSError):
        raise
    except Exception as error:
        cause = error.__cause__ or error
        raise ParameterError(f"{owner}: {cause.args[0] if cause.args else repr(cause)}") from error
