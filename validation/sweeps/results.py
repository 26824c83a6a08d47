"""A sweep's numbers as they come in, and the Dataset made of them."""

import collections
import json

import numpy as np
import pandas as pd
import xarray as xr

from leakybayes.simulation import storable
from leakybayes.validation.sweeps.curves import CurveTable
from leakybayes.validation.sweeps.runner import FAILED, OK, PENDING, Batch


class Results:
    """The value and status of every cell, in running order.

    `layout` is the result without its variables: coordinates, provenance, and in
    ``attrs["layout"]`` the dimensions, their running order and the metrics' attributes.
    """

    def __init__(self, layout: xr.Dataset) -> None:
        self.layout = layout
        self._shape = json.loads(layout.attrs["layout"])
        n_cells = int(np.prod([layout.sizes[dim] for dim in self._shape["order"]]))
        self.values = np.full((n_cells, len(self._shape["metrics"])), np.nan)
        self.status = np.full(n_cells, PENDING, dtype=object)
        #: Which cells have numbers: they are neither pending nor failed.
        self.done = np.zeros(n_cells, dtype=bool)
        self.n_done = 0
        self.curves = CurveTable(n_cells)

    def add(self, batch: Batch) -> None:
        """Take in a batch. A stored failure never replaces a cell's later success."""
        for curves in batch.curves:
            self.curves.add(curves)
        cells = np.arange(batch.cells.start, batch.cells.stop)
        distinct = {said: said for said in batch.status}  # One string for all that say the same.
        status = np.array([distinct[said] for said in batch.status], dtype=object)
        new = ~self.done[cells]
        self.values[cells[new]], self.status[cells[new]] = batch.values[new], status[new]
        self.done[cells] |= [not said.startswith(FAILED) for said in batch.status]
        self.n_done += int(self.done[cells[new]].sum())

    def summary(self) -> str:
        """Return ``"ok"``, or how many cells are pending, failed or faulty, and a first reason."""
        counts: collections.Counter[str] = collections.Counter()
        first: dict[str, str] = {}
        for said, count in collections.Counter(self.status).items():
            if said != OK:
                kind = "pending" if said == PENDING else "faulty"
                kind = "failed" if said.startswith(FAILED) else kind
                counts[kind] += count
                reason = f" (first: {said.removeprefix(FAILED)})"
                first.setdefault(kind, "" if said == PENDING else reason)
        total = len(self.status)
        return "; ".join(f"{n:,} of {total:,} cells {k}{first[k]}" for k, n in counts.items()) or OK

    def to_dataset(self) -> xr.Dataset:
        """Return one variable for each metric, and `status`, over the swept dimensions."""
        order, metrics = self._shape["order"], self._shape["metrics"]
        shape = [self.layout.sizes[dim] for dim in order]
        columns = dict(zip(metrics, self.values.T, strict=True)) | {"status": self.status}
        variables = {}
        for name, column in columns.items():
            own = self.curves.dims.get(name, ())
            values = self.curves.filled(name, column) if own else column
            values = values.reshape(*shape, *values.shape[1:])
            variable = xr.Variable([*order, *own], values, metrics.get(name))
            variables[name] = variable.transpose(*self._shape["dims"], ...)
        attrs = {name: value for name, value in self.layout.attrs.items() if name != "layout"}
        result = xr.Dataset(variables, self.layout.coords, attrs | {"status": self.summary()})
        labels = self.curves.labels.items()
        return result.assign_coords({dim: storable(index.to_series()) for dim, index in labels})


def swept_names(result: xr.Dataset) -> list[str]:
    """Return the parameters that take more than one value in a result, or in a part of one."""
    return [
        str(name)
        for name, values in result["status"].coords.items()
        if name not in ("sample", "repeat", "seed") and values.size > 1
    ]


def is_curve(result: xr.Dataset, metric: str) -> bool:
    """Whether a metric has dimensions of its own."""
    return bool(set(result[metric].dims) - set(result["status"].dims))


def is_faulty(result: xr.Dataset) -> xr.DataArray:
    """Return which runs failed or reported a fault."""
    return (result["status"] != OK) & (result["status"] != PENDING)


def best_cells(result: xr.Dataset, count: int) -> pd.DataFrame:
    """Return the cells that lead in the first metric, as means over repeats.

    A cell with a faulty repeat comes after every sound one, and a column then marks it.
    Labelled arrays are left out; if there is nothing else, the first is shown.
    """
    metrics = [str(name) for name in result.data_vars if name != "status"]
    metrics = [name for name in metrics if not is_curve(result, name)] or metrics[:1]
    means = result[metrics].mean("repeat", keep_attrs=True)
    own = [dim for dim in means.dims if dim not in result["status"].dims]
    table = means.assign(status=is_faulty(result).any("repeat")).expand_dims("row").to_dataframe()
    table = table.reset_index()[[*swept_names(result), *own, *metrics, "status"]]
    if best := means[metrics[0]].attrs.get("best"):
        table = table.sort_values(metrics[0], ascending=best == "least", kind="stable")
    table = table.iloc[np.lexsort((table["status"], table[metrics[0]].isna()))[:count]]
    if not table["status"].any():
        return table.drop(columns="status")
    return table.assign(status=np.where(table["status"], "faulty", OK))
