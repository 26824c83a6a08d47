"""The cells of a sweep: a grid, Sobol samples, or a grid of them, times the repeats."""

import functools
import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
import pydantic
import xarray as xr

from leakybayes.errors import ParameterError
from leakybayes.parameters import Declared, Parameters, is_whole, parameter
from leakybayes.quantities import in_unit
from leakybayes.seeds import derive_seed, random_stream

MAX_CELLS = 10_000_000
LONGEST_LABEL = 60
LANDMARKS = 5
TASK = "task."

#: A name such as ``"prior.mean"`` or ``"task.alpha"``, or several that take the same values.
Key: TypeAlias = str | tuple[str, ...]


class Range(Parameters):
    """An interval that a sweep covers with Sobol samples, in place of a list of values.

    >>> Range(50, 3200, log=True, integer=True).at(np.array([0.0, 0.5]))
    [50, 400]
    """

    positional: ClassVar[tuple[str, ...]] = ("low", "high")

    low: float = parameter(doc="Least value")
    high: float = parameter(doc="Greatest value")
    log: bool = parameter(False, "Spread the samples evenly in the logarithm")
    integer: bool = parameter(False, "Round the samples to whole numbers")

    @pydantic.model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.low >= self.high:
            raise ValueError("low should be below high")
        if self.log and self.low <= 0:
            raise ValueError("low should be above 0 with log=True")
        return self

    def at(self, fractions: np.ndarray) -> list[float]:
        """Return the values that lie these fractions of the way from `low` to `high`."""
        if self.log:
            values = self.low * (self.high / self.low) ** fractions
        else:
            values = self.low + (self.high - self.low) * fractions
        return (np.rint(values).astype(int) if self.integer else values).tolist()


@dataclass(frozen=True)
class Axis:
    """The values of one swept parameter, which is labelled by the first of its `names`."""

    names: tuple[str, ...]
    dim: str
    values: list[Any]

    @functools.cached_property
    def numbers(self) -> np.ndarray:
        """The values as floats, with NaN for any that is not a number."""
        return np.array([v if type(v) in (int, float) else np.nan for v in self.values], float)

    @property
    def of_task(self) -> bool:
        return any(name.startswith(TASK) for name in self.names)


class Space:
    """Cells numbered in the order they run: by repeat, then task, then model, with weights last.

    Neighbours so share their trials, their exact observer and a circuit's tuned populations.
    """

    def __init__(
        self,
        parameters: Mapping[Key, Any],
        samples: int | None,
        repeats: int,
        seed: int,
        declared: Callable[[str], Declared],
    ) -> None:
        if not isinstance(parameters, Mapping):
            raise TypeError(
                "parameters should map names to values, as in {'alpha': [0.5, 0.7]}, "
                f"not {parameters!r:.80}"
            )
        ranges = {key: span for key, span in parameters.items() if isinstance(span, Range)}
        if bool(ranges) != (samples is not None):
            raise ParameterError(
                "Sobol sampling needs both samples and a Range(low, high) for some parameter"
            )
        self.parameters = {
            key: values if key in ranges else _listed(key, values, declared(names_of(key)[0]).unit)
            for key, values in parameters.items()
        }
        self.sizes: dict[str, int] = {}
        for key, values in self.parameters.items():
            size = _count("samples", samples) if key in ranges else len(values)
            self.sizes[_dim(key, values)] = size
        self.sizes["repeat"] = _count("repeats", repeats)
        self.n_cells = math.prod(self.sizes.values())
        if self.n_cells > MAX_CELLS:
            raise ParameterError(
                f"the sweep has {self.n_cells:,} cells, and {MAX_CELLS:,} are allowed; "
                "Sobol samples cover many parameters with fewer"
            )
        sampled = _sobol(ranges, self.sizes["sample"], seed) if ranges else {}
        self.axes = [
            Axis(names_of(key), _dim(key, values), sampled.get(key, values))
            for key, values in self.parameters.items()
        ]
        self.names = [name for axis in self.axes for name in axis.names]
        if repeated := {name for name in self.names if self.names.count(name) > 1}:
            raise ParameterError(f"{min(repeated)!r} is swept twice")
        #: The names that a result has already, whatever its metrics.
        self.reserved = {*self.names, *self.sizes, "seed", "status"}
        self.seeds = [seed, *(derive_seed(seed, "repeat", k) for k in range(1, repeats))]

        def cheapness(axis: Axis) -> int:
            return 0 if axis.of_task else 1 + all(declared(n).synaptic for n in axis.names)

        self.order = ["repeat", *dict.fromkeys(a.dim for a in sorted(self.axes, key=cheapness))]
        #: The dimensions along which a task's trials differ.
        self.trial_dims = ["repeat", *(a.dim for a in self.axes if a.of_task)]
        shape = [self.sizes[dim] for dim in self.order]
        self._strides = {dim: math.prod(shape[k + 1 :]) for k, dim in enumerate(self.order)}

    def index(self, cell: int, dim: str) -> int:
        """Return a cell's position along one dimension."""
        return cell // self._strides[dim] % self.sizes[dim]

    def changes(self, cell: int) -> dict[str, Any]:
        """Return the value of each swept parameter in a cell."""
        return {
            name: axis.values[self.index(cell, axis.dim)]
            for axis in self.axes
            for name in axis.names
        }

    def span(self, dims: Iterable[str]) -> int:
        """Return how many cells in a row keep their positions along these dimensions."""
        strides = [self._strides[dim] for dim in dims if self.sizes[dim] > 1]
        return min(strides, default=self.n_cells)

    def columns(self, cells: range, names: Collection[str]) -> dict[str, np.ndarray]:
        """Return the values that these parameters take in some cells, if they are swept."""
        numbers: Any = np.arange(cells.start, cells.stop)
        return {
            name: axis.numbers[self.index(numbers, axis.dim)]
            for axis in self.axes
            for name in axis.names
            if name in names
        }

    def landmarks(self) -> Iterator[dict[str, Any]]:
        """Yield the model's values in the first cell, and in a few along each axis from it."""
        for axis in self.axes:
            for index in np.unique(np.linspace(0, len(axis.values) - 1, LANDMARKS, dtype=int)):
                changes = self.changes(0) | dict.fromkeys(axis.names, axis.values[index])
                yield {name: v for name, v in changes.items() if not name.startswith(TASK)}

    def coordinates(self) -> xr.Dataset:
        """Return an empty Dataset with the swept values and each repeat's seed."""
        numbered = {dim: np.arange(self.sizes[dim]) for dim in self.sizes if dim in _NUMBERED}
        swept = {axis.names[0]: (axis.dim, _labels(axis.values)) for axis in self.axes}
        return xr.Dataset(coords=swept | numbered | {"seed": ("repeat", np.array(self.seeds))})


_NUMBERED = ("sample", "repeat")


def names_of(key: Key) -> tuple[str, ...]:
    """Return the parameters that a key names."""
    names = key if isinstance(key, tuple) else (key,)
    if not names or not all(isinstance(name, str) for name in names):
        raise ParameterError(f"{key!r} is not the name of a parameter")
    if names[0] in (*_NUMBERED, "seed", "status"):
        raise ParameterError(f"cannot sweep {names[0]!r}; repeats=N runs each cell with N seeds")
    return names


def _dim(key: Key, values: object) -> str:
    return "sample" if isinstance(values, Range) else names_of(key)[0]


def _count(name: str, value: object) -> int:
    if not is_whole(value) or value < 1:
        raise ParameterError(f"{name} should be a whole number, 1 or more (got {value!r})")
    return int(value)


def _listed(key: Key, values: Any, unit: str) -> list[Any]:
    values = in_unit(values, unit)
    values = np.asarray(values).tolist() if hasattr(values, "__array__") else values
    if isinstance(values, str | Parameters | Mapping | set) or not isinstance(values, Iterable):
        raise ParameterError(f"{key}: give a list of values or a Range (got {values!r:.80})")
    if isinstance(values, range) and len(values) > MAX_CELLS:
        raise ParameterError(f"{key}: {len(values):,} values; {MAX_CELLS:,} cells are allowed")
    listed = [_frozen(value) for value in values]
    if not listed:
        raise ParameterError(f"{key}: the list of values is empty")
    labels, counts = np.unique(_labels(listed), return_counts=True)
    if counts.max() > 1:
        raise ParameterError(
            f"{key}: {labels[counts.argmax()]} is listed twice; repeats=N repeats every cell"
        )
    return listed


def _frozen(value: Any) -> Any:
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    return tuple(map(_frozen, value)) if isinstance(value, list | tuple) else value


def _labels(values: list[Any]) -> np.ndarray:
    """Numbers label themselves; anything else is labelled by text, which netCDF can hold."""
    if all(isinstance(value, int | float) for value in values):
        return np.array(values)
    texts = [_label(value) for value in values]
    texts = [text if len(text) <= LONGEST_LABEL else f"{text[:LONGEST_LABEL]}…" for text in texts]
    alike: dict[str, list[Any]] = {}
    for position, (text, value) in enumerate(zip(texts, values, strict=True)):
        seen = alike.setdefault(text, [])
        if seen and value not in seen:
            texts[position] = f"{text} #{position}"
        seen.append(value)
    return np.array(texts, dtype=object)


def _label(value: Any) -> str:
    """Write a value as it would be typed: ``Uniform(low=500.0, high=900.0)``."""
    if isinstance(value, Parameters):
        given = (f"{name}={_label(part)}" for name, part in value if name in value.model_fields_set)
        return f"{type(value).__name__}({', '.join(given)})"
    if isinstance(value, tuple):
        return f"({', '.join(map(_label, value))})"
    return getattr(value, "__name__", None) or str(value)


def _sobol(ranges: Mapping[Key, Range], samples: int, seed: int) -> dict[Key, list[float]]:
    from scipy.stats import qmc

    sampler = qmc.Sobol(len(ranges), rng=random_stream(seed, "sobol"))
    points = sampler.random_base2((samples - 1).bit_length())[:samples]
    return {key: span.at(x) for (key, span), x in zip(ranges.items(), points.T, strict=True)}
