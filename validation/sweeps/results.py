"""A sweep's numbers as they come in, and the Dataset made of them."""

import collections
import json

import numpy as np
import pandas as pd
import xarray as xr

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

    def add(self, batch: Batch) -> None:
        """Take in a batch. A stored failure never replaces a cell's later success."""
        cells = np.arange(batch.cells.start, batch.cells.stop)
        distinct = {said: said for said in batch.status}  # One string for all that say the same.
        status = np.array([distinct[said] for said in batch.status], dtype=object)
        new = ~self.done[cells]
        self.values[cells[new]], self.status[cells[new]] = batch.values[new], status[new]
        self.done[cells] |= [not said.startswith(FAILED) for said in batch.status]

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
        variables = {
            name: xr.Variable(order, column.reshape(shape), metrics.get(name)).transpose(
                *self._shape["dims"]
            )
            for name, column in columns.items()
        }
        attrs = {name: value for name, value in self.layout.attrs.items() if name != "layout"}
        return xr.Dataset(variables, self.layout.coords, attrs | {"status": self.summary()})


def swept_names(result: xr.Dataset) -> list[str]:
    """Return the parameters that take more than one value in a result, or in a part of one."""
    return [
        str(name)
        for name, values in result.coords.items()
        if name not in ("sample", "repeat", "seed") and values.size > 1
    ]


def best_cells(result: xr.Dataset, count: int) -> pd.DataFrame:
    """Return the cells that lead in the first metric, as means over repeats."""
    means = result.drop_vars("status").mean("repeat", keep_attrs=True).expand_dims("row")
    metrics = list(map(str, means.data_vars))
    table = means.to_dataframe().reset_index()[[*swept_names(result), *metrics]]
    if best := means[metrics[0]].attrs.get("best"):
        table = table.sort_values(metrics[0], ascending=best == "least", kind="stable")
    return table.head(count)
