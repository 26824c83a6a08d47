"""One run of a model, as every measure sees it."""

import functools
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import xarray as xr

from leakybayes.catalog import from_plain
from leakybayes.errors import ParameterError
from leakybayes.model import Model, Output, RunOptions
from leakybayes.parameters import unknown_name
from leakybayes.simulation import as_result
from leakybayes.tasks.task import Task
from leakybayes.trials import Trials, TrialsLike

SHARED_RESULTS = 8


class UnknownModel(Model):
    """Stands for a stored model whose class is not defined here, or has changed."""

    judged_against: Model | None = None

    def run(self, trials: Trials, options: RunOptions) -> Output:
        raise ParameterError("the model of this result is not defined here")

    def exact(self, task: object = None) -> Model | None:
        return self.judged_against


@dataclass
class Run:
    """A model, its trials and what it did. ``run[name]`` is an output or a column, as an array.

    Rows are in the order of `trials`, which keeps each subject's together.

    >>> import leakybayes as lb
    >>> run = Run.of(lb.simulate(lb.observers.EXP(), lb.tasks.ChangePoint().sample(9, seed=1)))
    >>> run["prediction"].shape, run.ideal
    ((9, 2), DBM(prior=(1.0, 1.0), alpha=0.7))
    """

    model: Model
    trials: Trials
    output: Output
    options: RunOptions
    #: What drew the trials, if a task did.
    task: Task | None = None
    #: What to compare with, if not the ideal observer that the model declares.
    exact: Model | None = None
    #: Results that other runs on the same trials can use too.
    shared: dict[Any, Any] = field(default_factory=dict)

    @classmethod
    def simulate(cls, model: Model, trials: TrialsLike, options: RunOptions, **rest: Any) -> Self:
        """Run a model. Its faults are left in `output`, with no warning."""
        trials = Trials.of(trials)
        return cls(model, trials, model.run(trials, options), options, **rest)

    @classmethod
    def of(cls, result: xr.Dataset) -> Self:
        """Wrap a result of `simulate`."""
        columns = dict(json.loads(result.attrs["settings"])["columns"])
        given = [name for name in columns.values() if name in result.variables]
        trials = Trials(result[given].rename({v: k for k, v in columns.items() if v in given}))
        if trials.given_positions is not None:
            result = result.isel(trial=trials.given_positions)
        output = Output(attrs=dict(result.attrs))
        for name in (name for name in result.data_vars if name not in given):
            values = result[name]
            dims: Sequence[Any] = values.dims
            output.add(str(name), values.values, dims, values.attrs.get("units", ""))
        model = _rebuilt(result, "model") or UnknownModel(judged_against=_rebuilt(result, "exact"))
        return cls(model, trials, output, RunOptions(result.attrs["seed"], result.attrs["engine"]))

    @property
    def seed(self) -> int:
        return self.options.seed

    @property
    def name(self) -> str:
        """The name of the model's class, for labels."""
        stored = self.output.attrs.get("model")
        return json.loads(str(stored))["type"] if stored else type(self.model).__name__

    @functools.cached_property
    def ideal(self) -> Model | None:
        """The observer that this run is judged against."""
        return self.exact or self.model.exact(self.task)

    @functools.cached_property
    def dataset(self) -> xr.Dataset:
        """The run as `simulate` returns it."""
        return as_result(self.model, self.trials, self.options, self.output)

    def __contains__(self, name: str) -> bool:
        return name in self.output.arrays or name in self.trials

    def __getitem__(self, name: str) -> np.ndarray:
        if name in self.output.arrays:
            return self.output[name]
        if name in self.trials:
            return self.trials.table[name].to_numpy()
        known = [*self.output.arrays, *map(str, self.trials.table.columns)]
        raise ParameterError(unknown_name("output or column", name, known))

    def beside(self, other: Model) -> Output:
        """Return what another model does on these trials, with this seed."""
        options = RunOptions(self.seed)
        if other.is_stack:
            return other.run(self.trials, options)
        return self.share((other, self.seed), lambda: other.run(self.trials, options))

    def share(self, key: Any, compute: Callable[[], Any]) -> Any:
        """Return ``compute()``, or what it gave a recent run with this `key` and these trials."""
        found = self.shared.pop(key, None)
        if found is None:
            found = compute()
            for oldest in list(self.shared)[:-SHARED_RESULTS]:
                self.shared.pop(oldest, None)
        self.shared[key] = found
        return found


def _rebuilt(result: xr.Dataset, name: str) -> Model | None:
    try:
        return from_plain(json.loads(result.attrs.get(name, "null")))
    except ParameterError:
        return None
