"""Frozen, validated parameter sets: the base of every model, task, prior and cost."""

import difflib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple, Self, TypeGuard

import numpy as np
import pydantic

from leakybayes.errors import ParameterError
from leakybayes.quantities import has_quantity, in_unit

Scale = Literal["linear", "log", "logit"]


@dataclass(frozen=True, kw_only=True)
class Search:
    """How `fit` searches a parameter. An end that is left out is the parameter's own limit.

    Choose the `scale` on which the log-likelihood is most like a parabola: ``"log"`` for an SD,
    ``"logit"`` for a rate or a probability. `starts` are scanned first; by default, five values
    spread evenly on that scale. `by_default` frees the parameter when `fit` is given no `free`.

    >>> class Learner(Parameters):
    ...     stay: float = parameter(0.7, ge=0, le=1, fit=Search(scale="logit", by_default=True))
    """

    low: float | None = None
    high: float | None = None
    starts: tuple[float, ...] = ()
    scale: Scale = "linear"
    by_default: bool = False


class Declared(NamedTuple):
    """What `parameter` was told, beyond the default, the meaning and the limits."""

    unit: str = ""
    fit: Search | Literal[False] | None = None
    synaptic: bool = False


def parameter(
    default: Any = ...,
    doc: str = "",
    *,
    unit: str = "",
    fit: Search | Literal[False] | None = None,
    synaptic: bool = False,
    **limits: Any,
) -> Any:
    """Declare a parameter with its default, meaning, unit and limits (``gt``, ``le``, ...).

    `fit` says how it is searched, or with False that it never is. Left out, a float with two
    limits can be fitted between them. A Brian2 quantity is taken as its number of `unit`. A
    `synaptic` parameter changes only weights, so a sweep varies it fastest and keeps the cells.

    >>> class Neuron(Parameters):
    ...     tau: float = parameter(20.0, "Membrane time constant", unit="ms", gt=0)
    """
    declared: dict[str, Any] = Declared(unit, fit, synaptic)._asdict()
    default = in_unit(default, unit) if unit else default
    return pydantic.Field(default, description=doc, json_schema_extra=declared, **limits)


def unknown_name(kind: str, name: str, known: Iterable[str]) -> str:
    """Say that `name` is not a known `kind`, with the nearest match or the whole list."""
    known = list(known)
    nearest = difflib.get_close_matches(str(name), known, n=1)
    hint = f"did you mean {nearest[0]!r}?" if nearest else f"choose from {', '.join(known)}"
    return f"unknown {kind} {name!r}; {hint}" if known else f"unknown {kind} {name!r}"


class Parameters(pydantic.BaseModel):
    """Named values that are checked once and never change."""

    model_config = pydantic.ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        arbitrary_types_allowed=True,
        defer_build=True,
    )

    #: The parameters that may be given by position, in order.
    positional: ClassVar[tuple[str, ...]] = ()

    def __init__(self, *values: Any, **named: Any) -> None:
        cls = type(self)
        by_position = dict(zip(cls.positional, values, strict=False))
        if len(by_position) < len(values) or by_position.keys() & named.keys():
            raise ParameterError(
                f"{cls.__name__}: give each parameter once, by name ({', '.join(cls.model_fields)})"
            )
        given = by_position | named
        unusual = [name for name, value in given.items() if type(value) not in (float, int, str)]
        for name in unusual:
            given[name] = cls._without_units(name, given[name])
        try:
            super().__init__(**given)
        except pydantic.ValidationError as error:
            # Later problems with one parameter only follow from its first.
            first = {problem["loc"][:1]: problem for problem in reversed(error.errors())}
            problems = "; ".join(map(cls._explain, reversed(first.values())))
            raise ParameterError(f"{cls.__name__}: {problems}") from None
        for name in unusual:
            if _truth_became_number(given[name], vars(self).get(name)):
                problem = f"{name} should be a number (got {given[name]!r:.80})"
                raise ParameterError(f"{cls.__name__}: {problem}")

    def replace(self, **changes: Any) -> Self:
        """Return a checked copy with some parameters changed; ``"prior.mean"`` reaches inside."""
        values = {name: getattr(self, name) for name in self.model_fields_set}
        for path, value in changes.items():
            name, _, inner = path.partition(".")
            if inner:
                part = values.get(name, getattr(self, name, None))
                if not isinstance(part, Parameters):
                    raise ParameterError(f"{type(self).__name__}: unknown parameter {path!r}")
                value = part.replace(**{inner: value})
            values[name] = value
        return type(self)(**values)

    @classmethod
    def declared(cls, name: str) -> Declared:
        """Return what `parameter` was told about this parameter."""
        extra: Any = cls.model_fields[name].json_schema_extra
        told = extra if isinstance(extra, dict) else {}
        return Declared(**{key: told[key] for key in Declared._fields if key in told})

    @classmethod
    def _without_units(cls, name: str, value: Any) -> Any:
        """Convert quantities for a parameter that holds plain numbers."""
        if not has_quantity(value) or name not in cls.model_fields:
            return value
        unit, kind = cls.declared(name).unit, str(cls.model_fields[name].annotation)
        if "Quantity" in kind or not (unit or re.search(r"\b(float|int)\b", kind)):
            return value
        try:
            return in_unit(value, unit)
        except ParameterError as error:
            raise ParameterError(f"{cls.__name__}: {name} {error}") from None

    @classmethod
    def _explain(cls, problem: Mapping[str, Any]) -> str:
        message = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
        if not problem["loc"]:
            return message
        name = str(problem["loc"][0])
        if problem["type"] == "extra_forbidden":
            return unknown_name("parameter", name, cls.model_fields)
        if problem["type"] == "missing":
            return f"{name} is required"
        return f"{name} {message[0].lower()}{message[1:]} (got {problem['input']!r:.80})"


def is_whole(value: object) -> TypeGuard[int]:
    """Whether this is an integer, and not True or False."""
    return isinstance(value, int | np.integer) and not isinstance(value, bool)


def _truth_became_number(given: Any, kept: Any) -> bool:
    if isinstance(given, bool | np.bool_):
        return type(kept) in (int, float)
    listed = isinstance(given, list | tuple) or (
        isinstance(given, np.ndarray) and given.dtype == "?"
    )
    return listed and isinstance(kept, tuple | list) and any(map(_truth_became_number, given, kept))
