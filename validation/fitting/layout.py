"""Results of groups, laid out over the columns that define the groups."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from leakybayes.errors import ParameterError, TrialsError
from leakybayes.search import Free
from leakybayes.simulation import storable
from leakybayes.validation.fitting.estimate import Estimate
from leakybayes.validation.fitting.likelihood import stem
from leakybayes.validation.fitting.subsets import PERSON, Subset

MAX_CELLS = 1_000_000
SIMULATION_ERROR = "_simulation_error"

Variable = tuple[tuple[str, ...], np.ndarray, dict[str, str]]


class Layout:
    """One dimension for each grouping column. Combinations with no trials are left empty."""

    def __init__(self, by: tuple[str, ...], groups: Sequence[Subset], person: str) -> None:
        #: The dimension that tells people apart, if one does.
        self.person = person
        self.dims = by or (PERSON,)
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

    def dataset(
        self, variables: Mapping[str, Any], attrs: Mapping[str, Any], **coords: Any
    ) -> xr.Dataset:
        """Return a result over these dimensions and any further `coords`."""
        for column in set(self.dims) & {*variables, *coords}:
            raise ParameterError(f"by: the result has its own {column!r}; rename that column")
        return xr.Dataset(variables, self.coords | coords, attrs)

    def people(self) -> np.ndarray:
        """Number the person of each group. With no `person`, all groups count as one person's."""
        if self.person not in self.dims:
            return np.zeros(len(self.places[0]), dtype=int)
        return np.array(self.places[self.dims.index(self.person)])

    def spread(
        self, cells: Any, empty: Any = np.nan, inner: tuple[str, ...] = (), unit: str = ""
    ) -> Variable:
        """Place one cell for each group; a cell may be an array over the `inner` dimensions."""
        cells = np.asarray(cells, dtype=object if isinstance(empty, str) else type(empty))
        grid = np.full(self.shape + cells.shape[1:], empty, dtype=cells.dtype)
        grid[self.places] = cells
        return (*self.dims, *inner), grid, {"units": unit} if unit else {}


def parameters_of(results: Sequence[Estimate | TrialsError]) -> dict[str, Free]:
    """Return every parameter that was fitted. A subject lacks those of conditions not met."""
    found = {f.name: f for result in results for f in getattr(result, "parameters", ())}
    stems = [stem(name) for name in found]
    return {name: found[name] for name in sorted(found, key=lambda name: stems.index(stem(name)))}


def estimate_variables(
    layout: Layout, results: Sequence[Estimate | TrialsError]
) -> dict[str, Variable]:
    """Return each parameter with its interval, then the measures of fit and the flags."""
    fitted = [result for result in results if isinstance(result, Estimate)]
    parameters = parameters_of(fitted)
    places = {name: index for index, name in enumerate(parameters)}

    def gather(field: str, empty: Any) -> Any:
        return [getattr(result, field, empty) for result in results]

    fields = {"": "values", "_low": "low", "_high": "high"}
    if simulated := fitted[0].simulation_errors is not None:
        fields[SIMULATION_ERROR] = "simulation_errors"
    table = np.full((len(fields), len(places), len(results)), np.nan)
    for index, result in enumerate(results):
        if isinstance(result, Estimate):
            own = [places[free.name] for free in result.parameters]
            table[:, own, index] = [getattr(result, f)[: len(own)] for f in fields.values()]
    variables = {
        name + suffix: layout.spread(table[kind, places[name]], unit=free.unit)
        for name, free in parameters.items()
        for kind, suffix in enumerate(fields)
    }
    variables["log_likelihood"] = layout.spread(gather("log_likelihood", np.nan))
    if simulated:
        errors = [each[-1] for each in gather("simulation_errors", [np.nan])]
        variables["log_likelihood" + SIMULATION_ERROR] = layout.spread(errors)
    return variables | {
        "aic": layout.spread(gather("aic", np.nan)),
        "bic": layout.spread(gather("bic", np.nan)),
        "n_trials": layout.spread(gather("n_trials", 0), 0),
        "n_lapses": layout.spread(gather("n_lapses", np.nan)),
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
    return "; ".join([*flags, *result.faults]) or "ok"
