"""What every model is: parameters, and a way to turn trials into a person's columns."""

import abc
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Literal, Self

import numpy as np

from leakybayes.claims import Claim
from leakybayes.errors import ParameterError
from leakybayes.parameters import Parameters
from leakybayes.progress import Advance, ignore_progress
from leakybayes.search import Free, accepted_by, choose, declared_searches
from leakybayes.trials import Trials

Engine = Literal["fast", "brian2"]


@dataclass(frozen=True)
class RunOptions:
    """How to run a model. Only `seed`, `engine` and `noise` may affect its answers."""

    seed: int
    engine: Engine = "fast"
    record: tuple[str, ...] = ()
    #: Called with the number of trials finished since the last call.
    advance: Advance = ignore_progress
    #: False runs a circuit's network with each random draw replaced by its mean.
    noise: bool = True


@dataclass
class Output:
    """What a model produced, as plain arrays: sweeps and fits read these without a Dataset."""

    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    dims: dict[str, tuple[str, ...]] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    attrs: dict[str, str | int | float] = field(default_factory=dict)
    #: Why the numbers cannot be trusted, one sentence each. Empty for a sound run.
    faults: list[str] = field(default_factory=list)
    #: From a stack of models, the further faults of each. Arrays then have one more axis, first.
    stacked_faults: dict[int, list[str]] = field(default_factory=dict)

    def add(
        self, name: str, values: np.ndarray, dims: Sequence[str] = ("trial",), unit: str = ""
    ) -> "Output":
        """Add one array and return this output, so that calls chain."""
        self.arrays[name], self.dims[name], self.units[name] = values, tuple(dims), unit
        return self

    def add_events(self, **times: np.ndarray) -> "Output":
        """Name the events of each trial, in order: ms on the clock of the spikes, NaN if absent.

        They become ``event_time(trial, event)``, which analyses align to and exports carry.
        """
        self.add("event", np.array(list(times), dtype=object), ("event",))
        table = np.column_stack(list(times.values())).astype(float)
        return self.add("event_time", table, ("trial", "event"), "ms")

    def __getitem__(self, name: str) -> np.ndarray:
        return self.arrays[name]

    def unstacked(self, index: int) -> "Output":
        """Return what one model of a stack produced."""
        arrays = {
            name: values[index] if values.ndim > len(self.dims[name]) else values
            for name, values in self.arrays.items()
        }
        faults = self.faults + self.stacked_faults.get(index, [])
        return Output(arrays, dict(self.dims), dict(self.units), dict(self.attrs), faults)


class Model(Parameters):
    """Anything that does a task: an observer, a learning rule, an agent or a circuit.

    Only `run` is needed. The other methods declare what the model is; `sweep`, `fit`, `plot` and
    `validate` ask them, and never go by the name of a class or of a parameter.
    """

    #: Whether one of its usual free parameters shifts every response, so that a fit adds no offset.
    shifts_responses: ClassVar[bool] = False

    @abc.abstractmethod
    def run(self, trials: Trials, options: RunOptions) -> Output:
        """Do the trials. Users call `leakybayes.simulate`, which adds labels and provenance."""

    @classmethod
    def run_many(
        cls, models: Sequence[Self], trials: Trials, options: RunOptions
    ) -> Iterator[Output | Exception]:
        """Yield exactly what `run` returns, or raises, for each of several models of this class."""
        for model in models:
            try:
                yield model.run(trials, options)
            except Exception as error:
                yield error

    def runs_at_once(self, options: RunOptions) -> int:
        """Return how many models like this one `run_many` should get, to be at its fastest."""
        return 1

    def stackable(self) -> Collection[str]:
        """Name the floats that `run`, `formula` and `exact` also take as arrays, in `as_stack`."""
        return ()

    def as_stack(self, columns: Mapping[str, np.ndarray]) -> Self:
        """Return many models as one, whose `stackable` parameters are arrays of one length.

        Only the least and the greatest values are checked, so all between them must be valid too.
        """
        for end in (np.min, np.max):
            checked = self.replace(**{name: float(end(v)) for name, v in columns.items()})
        return checked.model_copy(update=columns)

    @property
    def is_stack(self) -> bool:
        """Whether this stands for many models."""
        return any(isinstance(getattr(self, name), np.ndarray) for name in self.stackable())

    def check_record(self, names: tuple[str, ...]) -> None:
        """Raise a `ParameterError` unless the model can record all of `names`."""
        if names:
            raise ParameterError(f"record: {type(self).__name__} has no spikes or traces")

    def formula(self) -> "Model | None":
        """Return the noise-free model that this one implements, if there is one."""
        return None

    def exact(self, task: Parameters | None = None) -> "Model | None":
        """Return the ideal observer that it is judged against, in a task if one is known."""
        return None

    def optimum(self, truth: "Model", swept: Collection[str]) -> dict[str, float]:
        """Return the `swept` values that bring it closest to `truth`, if theory has them."""
        return {}

    def without_effect(self) -> dict[str, str]:
        """Return the parameters that change nothing at these settings, each with the reason."""
        return {}

    def searches(self, trials: Trials) -> list[Free]:
        """Return all that can be fitted to these trials."""
        return [free for free, _ in declared_searches(type(self))]

    def usual_free(self, trials: Trials) -> tuple[str, ...]:
        """Name what is fitted unasked: what says `by_default`, or else what declares no search."""
        found = list(declared_searches(type(self)))
        usual = [free.name for free, search in found if search and search.by_default]
        return tuple(usual or [free.name for free, search in found if search is None])

    def free_parameters(
        self, trials: Trials, names: Sequence[str] | None, others: Sequence[Free] = ()
    ) -> tuple[Free, ...]:
        """Return these parameters (None: the usual ones), of its own and a likelihood's."""
        names = self.usual_free(trials) if names is None else names
        chosen = choose([*others, *self.searches(trials)], names, type(self).__name__)
        return tuple(accepted_by(self, free) for free in chosen)

    def with_values(self, values: Mapping[str, float]) -> Self:
        """Return this model at fitted values, named as in `searches`."""
        return self.replace(**values)

    def claims(self) -> set[Claim]:
        """Return what `validate` should expect of this model, beyond following its formula."""
        return set()

    def usual_task(self) -> Parameters | None:
        """Return the task that this model assumes, for `validate` to draw trials from."""
        return None

    def stimulus_range(self) -> tuple[float, float]:
        """Return the least and the greatest `stimulus` that this model takes."""
        return -math.inf, math.inf

    def with_prior(self, prior: Parameters | None) -> Self:
        """Return this model starting from a prior over stimuli, or from none, if it can."""
        return self

    def carrying_over(self, carry: bool = True) -> Self:
        """Return this model keeping what it learns from one session to the next, if it can."""
        return self
