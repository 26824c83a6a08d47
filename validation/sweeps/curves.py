"""Metrics that give a labelled array for each cell, such as a psychometric curve."""

import itertools
import math
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from leakybayes.errors import ParameterError

#: Of one metric, over all cells: 4 GB.
MAX_VALUES = 500_000_000


class Curves(NamedTuple):
    """One metric's arrays in some cells, which all have the same labels: ``values[cell, ...]``."""

    metric: str
    cells: np.ndarray
    labels: dict[str, np.ndarray]
    values: np.ndarray


def as_curves(metric: str, cell: int, value: Any, taken: Collection[str]) -> Curves:
    """Take apart what a metric returned. Its dimensions may not have a `taken` name."""
    if isinstance(value, xr.DataArray):
        indexes, values = {dim: value.get_index(dim) for dim in value.dims}, value.values
    elif isinstance(value, pd.Series) and value.index.nlevels > 1:
        return as_curves(metric, cell, value.to_xarray(), taken)
    elif isinstance(value, pd.Series):
        indexes = {value.index.name or f"{metric}_index": value.index}
        values = value.to_numpy(float, na_value=np.nan)
    else:
        raise ParameterError(
            "should return one number, or a labelled array: a pandas Series or an xarray "
            f"DataArray (got {value!r:.80})"
        )
    for dim, index in indexes.items():
        if dim in taken:
            raise ParameterError(f"the result already has a {dim!r}; rename this dimension")
        if not index.is_unique:
            raise ParameterError(f"{dim} has the label {index[index.duplicated()][0]} twice")
    labels = {str(dim): _plain(index) for dim, index in indexes.items()}
    return Curves(metric, np.array([cell]), labels, np.array(values, float)[None])


def stacked(singles: Sequence[Curves]) -> Iterator[Curves]:
    """Join the neighbours that have the same metric and labels."""

    def kind(curves: Curves) -> tuple[Any, ...]:
        return curves.metric, [(dim, at.tobytes()) for dim, at in curves.labels.items()]

    for _, alike in itertools.groupby(sorted(singles, key=lambda curves: curves.metric), kind):
        metrics, cells, labels, values = zip(*alike, strict=True)
        yield Curves(metrics[0], np.concatenate(cells), labels[0], np.concatenate(values))


class CurveTable:
    """The curves of a whole sweep. A label that a cell lacks is NaN there."""

    def __init__(self, n_cells: int) -> None:
        self.n_cells = n_cells
        self.parts: list[Curves] = []
        self.dims: dict[str, tuple[str, ...]] = {}
        self.labels: dict[str, pd.Index] = {}

    def add(self, curves: Curves) -> None:
        dims = self.dims.setdefault(curves.metric, tuple(curves.labels))
        if dims != tuple(curves.labels):
            raise ParameterError(
                f"metric {curves.metric!r} has the dimensions {dims} in one cell, and "
                f"{tuple(curves.labels)} in another"
            )
        for dim, found in curves.labels.items():
            index = pd.Index(found)
            known = self.labels.get(dim, index)
            if len(index) and len(known) and _is_text(index) != _is_text(known):
                raise ParameterError(f"{dim} is labelled by text in one array, and not in another")
            self.labels[dim] = known.union(index) if len(known) else index
        if self.n_cells * (size := math.prod(len(self.labels[dim]) for dim in dims)) > MAX_VALUES:
            raise ParameterError(
                f"metric {curves.metric!r} has {size:,} labels for each of {self.n_cells:,} cells, "
                f"and {MAX_VALUES:,} values are allowed: bin it"
            )
        self.parts.append(curves)

    def filled(self, metric: str, numbers: np.ndarray) -> np.ndarray:
        """Return ``values[cell, ...]``. A cell that gave one of `numbers` has it at every label."""
        indexes = [self.labels[dim] for dim in self.dims[metric]]
        values = np.multiply.outer(numbers, np.ones([len(index) for index in indexes]))
        for part in (part for part in self.parts if part.metric == metric):
            places = map(pd.Index.get_indexer, indexes, map(pd.Index, part.labels.values()))
            values[np.ix_(part.cells, *places)] = part.values
        return values


def _plain(index: pd.Index) -> np.ndarray:
    """Return labels that a file can hold: numbers, times or text. A bin's is its middle."""
    index = index.astype(index.categories.dtype) if hasattr(index, "categories") else index
    labels = np.asarray(index.mid if isinstance(index, pd.IntervalIndex) else index.infer_objects())
    return labels.astype(str) if labels.dtype == object else labels


def _is_text(index: pd.Index) -> bool:
    return index.dtype.kind == "O"
