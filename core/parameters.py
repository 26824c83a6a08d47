"""Frozen, validated parameter sets: the base of every model, task, prior and cost."""

import difflib
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, Self

import pydantic

from leakybayes.errors import ParameterError


def parameter(default: Any = ..., doc: str = "", *, unit: str = "", **limits: Any) -> Any:
    """Declare a parameter with its default, meaning, unit and limits (``gt``, ``le``, ...).

    >>> class Neuron(Parameters):
    ...     tau: float = parameter(20.0, "Membrane time constant", unit="ms", gt=0)
    """
    return pydantic.Field(default, description=doc, json_schema_extra={"unit": unit}, **limits)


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
        try:
            super().__init__(**by_position, **named)
        except pydantic.ValidationError as error:
            # Later problems with one parameter only follow from its first.
            first = {problem["loc"][:1]: problem for problem in reversed(error.errors())}
            problems = "; ".join(map(cls._explain, reversed(first.values())))
            raise ParameterError(f"{cls.__name__}: {problems}") from None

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
