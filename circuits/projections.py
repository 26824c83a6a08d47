"""The synapses from one group to another."""

import re
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np

from leakybayes.circuits.inputs import numbers_in
from leakybayes.circuits.values import (
    Values,
    at_its_mean,
    check_numbers,
    duration,
    milliseconds,
    names_in,
)
from leakybayes.errors import ParameterError

MAX_SYNAPSES = 100_000_000

#: One to one, all to all, by blocks, or synapse by synapse.
Layout = Literal["paired", "dense", "blocks", "listed"]


@dataclass(frozen=True, eq=False)
class Blocks:
    """Weights that are the same throughout equal runs of consecutive cells.

    An (m, n) `matrix` cuts the source into m runs and the target into n, and stands for
    ``np.kron(matrix, np.ones(run_sizes))``. A vector joins run k to run k. The cost is that of
    the small matrix, plus one addition for each cell.

    >>> pooled = Projection("pooled", "cells", "columns", Blocks(np.ones(50)), synapse=5)
    """

    matrix: Any

    def __post_init__(self) -> None:
        if np.ndim(self.matrix) not in (1, 2) or not np.size(self.matrix):
            raise ParameterError("Blocks: give a matrix or a vector of weights")

    def __mul__(self, scale: Any) -> "Blocks":
        return Blocks(np.multiply(self.matrix, scale))

    @property
    def runs(self) -> tuple[int, int]:
        """The number of runs in the source and in the target."""
        return np.shape(self.matrix)[0], np.shape(self.matrix)[-1]


@dataclass(frozen=True, eq=False)
class Projection:
    """Synapses from a source group to a target group.

    `weights` is a (source, target) matrix, dense or SciPy sparse, or `Blocks`; a number or vector
    joins two equal groups one to one. Each stored entry of a sparse matrix is a synapse, zeros and
    repeats too, and its variables follow the order of ``weights.data``. `delay` (ms) and each of
    `values` is one number or one for each synapse. `plasticity` holds the synapses' equations,
    which may use ``x_pre``, ``x_post``, signals, inputs and `values`.

    By default the target reads one number for each cell, by the projection's name:
    τ·d(name_j)/dt = Σ_i w_ij·`activity`_i(t − delay) − name_j, with τ = `synapse` in ms.

    >>> hebbian = Projection(
    ...     "drive", "cue", "choice", np.zeros((4, 2)), activity="r",
    ...     plasticity="dw/dt = reward * r_pre * (r_post - w) / second : 1",
    ... )

    With `on_pre`, `on_post` or a ``(summed)`` equation, it instead acts on the groups' own
    variables, as Brian2's ``Synapses`` do.

    >>> kicks = Projection("kicks", "cue", "choice", np.eye(4, 2), on_pre="v_post += w", delay=1.5)
    """

    name: str
    source: str
    target: str
    weights: Any
    _: KW_ONLY
    activity: str = "spikes"
    synapse: float = 0.0
    plasticity: str | None = None
    values: Values = field(default_factory=dict)
    delay: Any = 0.0
    #: Statements run for each synapse when its source's spike arrives.
    on_pre: str | None = None
    #: Statements run for each synapse when its target fires.
    on_post: str | None = None
    #: Brian2's state updater for the equations that are not event-driven.
    method: str | tuple[str, ...] = "euler"
    #: The target's cells that ``(summed)`` equations write, if not all of them.
    cells: range | None = None
    #: Whether ``(summed)`` equations come after the step's integration, and not before it.
    sums_last: bool = False
    #: Spikes on their way at the start: synapses, and the ms until each spike arrives.
    in_flight: tuple[Any, Any] | None = None

    def __post_init__(self) -> None:
        owner = f"projection {self.name!r}"
        if self.sparse and self.weights.format not in ("coo", "csr", "csc"):
            object.__setattr__(self, "weights", self.weights.tocoo())
        if np.size(self.w) > MAX_SYNAPSES:
            raise ParameterError(f"{owner}: at most {MAX_SYNAPSES:,} weights are allowed")
        for name, value in {
            "synapse": duration(self.synapse, f"{owner}: synapse"),
            "delay": milliseconds(self._by_synapse(self.delay), f"{owner}: delay")[()],
            "values": {name: self._by_synapse(value) for name, value in self.values.items()},
        }.items():
            object.__setattr__(self, name, value)
        numbers = {"weights": self.w, "delay": self.delay, **numbers_in(self.values)}
        for name, value in numbers.items():
            shape = np.shape(self.w) or np.shape(value)[:1]
            check_numbers(owner, name, value, shape)
        if "w" in self.values:
            raise ParameterError(f"{owner}: w takes its values from weights")
        if isinstance(self.weights, Blocks) and (self.code or np.ndim(self.delay)):
            raise ParameterError(f"{owner}: Blocks take no plasticity or statements, and one delay")
        if self.plasticity and self.layout == "paired":
            raise ParameterError(f"{owner}: plasticity needs a matrix of weights")
        if not self.filtered and (self.synapse or self.activity != "spikes"):
            raise ParameterError(
                f"{owner}: synapse and activity have no effect beside on_pre, on_post or (summed)"
            )
        if not self.on_pre and (self.in_flight or (not self.filtered and np.any(self.delay))):
            raise ParameterError(f"{owner}: a delay has no effect here without on_pre")
        if self.cells and (self.filtered or names_in(self.code) & {"j", "i_post", "N_post"}):
            raise ParameterError(f"{owner}: cells is for (summed) equations, without j or N_post")
        if self.filtered and "event-driven" in (self.plasticity or ""):
            raise ParameterError(f"{owner}: event-driven equations need on_pre or on_post")

    @property
    def sparse(self) -> bool:
        """Whether the weights are a SciPy sparse matrix."""
        return hasattr(self.weights, "tocoo")

    @property
    def w(self) -> Any:
        """The initial values of the variable ``w``."""
        if isinstance(self.weights, Blocks):
            return self.weights.matrix
        return self.weights.data if self.sparse else self.weights

    @property
    def code(self) -> str:
        """All of its equations and statements."""
        return "\n".join(filter(None, (self.plasticity, self.on_pre, self.on_post)))

    @property
    def filtered(self) -> bool:
        """Whether the target reads it by name, through the filter."""
        return not (self.on_pre or self.on_post or re.search(r"\(\s*summed\s*\)", self.code))

    @property
    def layout(self) -> Layout:
        """How the engines keep it."""
        if isinstance(self.weights, Blocks):
            return "blocks"
        if self.sparse or np.ndim(self.delay) or not self.filtered:
            return "listed"
        return "dense" if np.ndim(self.weights) == 2 else "paired"

    def shape(self, target_size: int) -> tuple[int, ...]:
        """Return the shape of a variable with one value for each synapse."""
        return np.shape(self.w) or (target_size,)

    def pairs(self, target_size: int) -> tuple[np.ndarray, np.ndarray]:
        """Return each synapse's source and target: cells, or the runs of `Blocks`."""
        if self.sparse:
            entries = self.weights.tocoo(copy=False)
            return entries.row, entries.col
        indices = np.indices(self.shape(target_size), np.int32)
        return indices[0].ravel(), indices[-1].ravel()

    def check_sizes(self, source: int, target: int) -> None:
        """Refuse weights that do not fit groups of these sizes."""
        owner, shape = f"projection {self.name!r}", np.shape(self.weights)
        if isinstance(self.weights, Blocks):
            if source % self.weights.runs[0] or target % self.weights.runs[1]:
                raise ParameterError(
                    f"{owner}: {source:,} and {target:,} cells do not split into "
                    f"{self.weights.runs} equal runs"
                )
        elif shape != (source, target) and not (source == target and shape in ((), (source,))):
            raise ParameterError(
                f"{owner}: weights should have shape {(source, target)} (got {shape})"
            )
        if not np.ndim(self.w):
            for name, value in {"delay": self.delay, **numbers_in(self.values)}.items():
                check_numbers(owner, name, value, (target,))

    def without_noise(self) -> Self:
        """Return this projection with each random draw replaced by its mean."""
        fields = ("activity", "plasticity", "on_pre", "on_post")
        return replace(self, **{name: at_its_mean(getattr(self, name)) for name in fields})

    def _by_synapse(self, value: Any) -> Any:
        """Look a (source, target) matrix up at the synapses of sparse weights."""
        if not self.sparse or np.shape(value) != self.weights.shape:
            return value
        pairs = self.pairs(0)
        if not hasattr(value, "tocoo"):
            return np.asanyarray(value)[pairs].ravel()
        entries = value.tocoo(copy=False)
        if np.array_equal(entries.coords, pairs):
            return entries.data
        return np.asarray(value.tocsr()[pairs]).ravel()
