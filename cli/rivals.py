"""A model to be fitted, with options of its own: ``DBM --coding repetition --free alpha``."""

import re
from collections.abc import Callable
from typing import Any

from leakybayes.cli.specs import parse_model, parse_pairs, parse_value
from leakybayes.errors import ParameterError
from leakybayes.model import Model
from leakybayes.parameters import unknown_name


def names(text: str | None) -> list[str] | None:
    """Split names at commas."""
    return None if text is None else [name.strip() for name in text.split(",") if name.strip()]


def values(pairs: list[str] | None) -> dict[str, Any]:
    """Read ``name=value`` pairs."""
    return {name: parse_value(text) for name, text in parse_pairs(pairs).items()}


#: How each option's texts are read. An option that is not repeatable takes its last.
_OPTIONS: dict[str, Callable[[list[str]], Any]] = {
    "free": lambda texts: names(texts[-1]),
    "coding": lambda texts: texts[-1],
    "covariates": lambda texts: names(texts[-1]),
    "fixed": values,
    "vary": parse_pairs,
    "simulations": lambda texts: parse_value(texts[-1]),
}


def parse_rival(text: str) -> tuple[Model, dict[str, Any]]:
    """Return the model, and the arguments of `fit` that follow it.

    >>> parse_rival("BLS(wp=0.1) --free wm,offset --vary wm=cond")[1]
    {'free': ['wm', 'offset'], 'vary': {'wm': 'cond'}}
    """
    model, *options = re.split(r"\s+--(?=[a-z])", text)
    given: dict[str, list[str]] = {}
    for option in options:
        name, value = re.split(r"[\s=]+", option + " ", maxsplit=1)
        if name not in _OPTIONS:
            raise ParameterError(f"{text}: {unknown_name('option of a model', name, _OPTIONS)}")
        given.setdefault(name, []).append(value.strip().strip("'\""))
    return parse_model(model), {name: _OPTIONS[name](texts) for name, texts in given.items()}
