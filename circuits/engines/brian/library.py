"""Brian2, imported without its hold on warnings, exceptions and Ctrl-C."""

import contextlib
import sys
from collections.abc import Iterator
from typing import Any
from unittest import mock

from leakybayes.errors import LeakyBayesError, ParameterError

__all__ = ["InTurn", "NeuronGroup", "Operation", "Synapses", "brian2", "explained"]

# Setting a signal handler would also fail outside the main thread, where Dask runs its jobs.
with (
    mock.patch("signal.signal"),
    mock.patch("logging.captureWarnings"),
    mock.patch.object(sys, "excepthook", sys.excepthook),
):
    import brian2


class _SelfContained:
    """Makes a Brian2 object see no outside names, and stay out of a user's bare ``run()``."""

    add_to_magic_network = False

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **{"namespace": {}} | options)

    def __del__(self) -> None:
        """Do not warn that the object never ran: the fast engine only reads its equations."""


class NeuronGroup(_SelfContained, brian2.NeuronGroup):
    pass


class Synapses(_SelfContained, brian2.Synapses):
    def connect(self, *arguments: Any, **options: Any) -> None:
        """Connect in NumPy where that is possible, since Cython would compile for each call."""
        own = self.codeobj_class
        if isinstance(brian2.get_device(), brian2.devices.RuntimeDevice):
            self.codeobj_class: Any = brian2.NumpyCodeObject
        super().connect(*arguments, **options, namespace={})
        self.codeobj_class = own


class Operation(brian2.NetworkOperation):
    add_to_magic_network = False
    __del__ = _SelfContained.__del__


class _InTurnGenerator(brian2.NumpyCodeObject.generator_class):
    _use_ufunc_at_vectorisation = False


class InTurn(brian2.NumpyCodeObject):
    """NumPy code in which each synapse sees what those before it did, as in compiled code."""

    generator_class = _InTurnGenerator


@contextlib.contextmanager
def explained(owner: str) -> Iterator[None]:
    """Turn Brian2's complaint about a description into a `ParameterError` that names its part."""
    try:
        yield
    except (LeakyBayesError, MemoryError, OSError):
        raise
    except Exception as error:
        cause = error.__cause__ or error
        raise ParameterError(f"{owner}: {cause.args[0] if cause.args else repr(cause)}") from error
