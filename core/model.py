"""What every model is: parameters, and a way to turn trials into a person's columns."""

import abc
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from leakybayes.errors import ParameterError
from leakybayes.parameters import Parameters
from leakybayes.progress import Advance, ignore_progress
from leakybayes.trials import Trials

Engine = Literal["fast", "brian2"]


@dataclass(frozen=True)
class RunOptions:
    """How to run a model. Only `seed` and `engine` may affect its answers."""

    seed: int
    engine: Engine = "fast"
    record: tuple[str, ...] = ()
    #: Called with the number of trials finished since the last call.
    advance: Advance = ignore_progress


@dataclass
class Output:
    """What a model produced, as plain arrays: sweeps and fits read these without a Dataset."""

    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    dims: dict[str, tuple[str, ...]] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    attrs: dict[str, str | int | float] = field(default_factory=dict)
    #: Why the numbers cannot be trusted, one sentence each. Empty for a sound run.
    faults: list[str] = field(default_factory=list)

    def add(
        self, name: str, values: np.ndarray, dims: Sequence[str] = ("trial",), unit: str = ""
    ) -> "Output":
        """Add one array and return this output, so that calls chain."""
        self.arrays[name], self.dims[name], self.units[name] = values, tuple(dims), unit
        return self

    def __getitem__(self, name: str) -> np.ndarray:
        return self.arrays[name]


class Model(Parameters):
    """Anything that does a task: an observer, a learning rule, an agent or a circuit."""

    @abc.abstractmethod
    def run(self, trials: Trials, options: RunOptions) -> Output:
        """Do the trials. Users call `leakybayes.simulate`, which adds labels and provenance."""

    def check_record(self, names: tuple[str, ...]) -> None:
        """Raise a `ParameterError` unless the model can record all of `names`."""
        if names:
            raise ParameterError(f"record: {type(self).__name__} has no spikes or traces")
