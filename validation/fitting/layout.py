"""Results of groups, laid out over the columns that define the groups."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from leakybayes.errors import ParameterError, TrialsError
from leakybayes.simulation import storable
from leakybayes.validation.fitting.estimate import Estimate
from leakybayes.validation.fitting.problem import Group

MAX_CELLS = 1_000_000

Variable = tuple[tuple[str, ...], np.ndarray, dict[str, str]]


class Layout:
    """One dimension for each grouping column. Combinations with no trials are left empty."""

    def __init__(self, by: tuple[str, ...], groups: Sequence[Group]) -> None:
        self.dims = by or ("subject",)
        self.coords: dict[str, np.ndarray] = {}
        places = []
        for dim, labels in zip(
            self.dims, zip(*(g.labels for g in groups), strict=True), strict=True
        ):
            place = {label: index for index, label in enumerate(dict.fromkeys(labels))}
            self.coords[dim] = storable(pd.Series(list(place)))
            places.append([place[label] for label in labels])
        self.places = tuple(places)
        self.shape = tuple(len(labels) for labels in self.coords.values())
        if math.prod(self.shape) > MAX_CELLS:
            raise ParameterError(
                f"by: {' × '.join(by)} makes {math.prod(self.shape):,} combinations; "
                f"{MAX_CELLS:,} are allowed"
            )

    def spread(
        self, cells: Any, empty: Any = np.nan, inner: tuple[str, ...] = (), unit: str = ""
    ) -> Variable:
        """Place one cell for each group; a cell may be an array over the `inner` dimensions."""
        cells = np.asarray(cells, dtype=object if isinstance(empty, str) else type(empty))
        grid = np.full(self.shape + cells.shape[1:], empty, dtype=cells.dtype)
        grid[self.places] = cells
        return (*self.dims, *inner), grid, {"units": unit} if unit else {}


def estimate_variables(
    layout: Layout, results: Sequence[Estimate | TrialsError]
) -> dict[str, Variable]:
    """Return each parameter with its interval, then the measures of fit and the flags."""
    model = next(result for result in results if isinstance(result, Estimate))

    def gather(field: str, empty: Any) -> list[Any]:
        return [getattr(result, field, empty) for result in results]

    variables = {}
    blank = np.full(len(model.parameters), np.nan)
    ends = {"": "values", "_low": "low", "_high": "high"}
    tables = {suffix: np.array(gather(field, blank)) for suffix, field in ends.items()}
    for index, free in enumerate(model.parameters):
        for suffix, table in tables.items():
            variables[free.name + suffix] = layout.spread(table[:, index], unit=free.unit)
    height, count = np.array(gather("log_likelihood", np.nan)), np.array(gather("n_trials", 0))
    return variables | {
        "log_likelihood": layout.spread(height),
        "aic": layout.spread(2 * blank.size - 2 * height),
        "bic": layout.spread(blank.size * np.log(np.maximum(count, 1)) - 2 * height),
        "n_trials": layout.spread(count, 0),
        "converged": layout.spread(gather("converged", False), False),
        "at_bound": layout.spread([np.any(flags) for flags in gather("at_bound", False)], False),
        "status": layout.spread([status(result) for result in results], "no trials"),
    }


def status(result: Estimate | TrialsError) -> str:
    """Return ``"ok"``, or what needs a second look."""
    if isinstance(result, TrialsError):
        return f"not fitted: {result}"
    flags = [] if result.converged else ["not converged"]
    for free, value, stuck in zip(result.parameters, result.values, result.at_bound, strict=True):
        if stuck:
            flags.append(f"{free.name} at its bound of {value:g}")
    return "; ".join(flags) or "ok"
