"""Swept values and metrics as they are typed."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from leakybayes.cli.specs import load_file, parse_value
from leakybayes.errors import ParameterError
from leakybayes.validation.sweeps import Range
from leakybayes.validation.sweeps.space import MAX_CELLS

_NUMBER = r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*"
_STEPS = re.compile(rf"{_NUMBER}:{_NUMBER}:\s*(\d+)\s*(:\s*log)?")


def parse_parameters(vary: Mapping[str, Any]) -> dict[tuple[str, ...], Any]:
    """Read what ``--vary`` gives.

    >>> parse_parameters({"alpha,task.alpha": "0.1:0.3:3", "prior": "(1, 1),(2, 5)"})
    {('alpha', 'task.alpha'): [0.1, 0.2, 0.3], ('prior',): ((1, 1), (2, 5))}
    """
    return {
        tuple(name.strip() for name in names.split(",")): _values(names, text)
        for names, text in vary.items()
    }


def parse_metric(text: str) -> Any:
    """Return the function that ``my_file.py:function`` names, or else a built-in metric's name."""
    file, _, name = text.rpartition(":")
    if not file:
        return name
    function = getattr(load_file(Path(file)), name, None)
    if not callable(function):
        raise ParameterError(f"{file} defines no function {name!r}")
    return function


def _values(name: str, text: Any) -> Any:
    if not isinstance(text, str | list):
        return [text]
    if isinstance(text, list) or ":" not in text:
        values = parse_value(text if isinstance(text, list) or text[:1] == "[" else f"[{text}]")
        return values[0] if len(values) == 1 and isinstance(values[0], Range) else values
    steps = _STEPS.fullmatch(text)
    if steps is None or not 2 <= int(steps[3]) <= MAX_CELLS:
        raise ParameterError(
            f"{name}: write steps as FIRST:LAST:COUNT or FIRST:LAST:COUNT:log, "
            f"with a count from 2 to {MAX_CELLS:,} (got {text!r})"
        )
    first, last, count = float(steps[1]), float(steps[2]), int(steps[3])
    if steps[4] and min(first, last) <= 0:
        raise ParameterError(f"{name}: logarithmic steps must lie above 0 (got {text!r})")
    exact = (np.geomspace if steps[4] else np.linspace)(first, last, count)
    exact[np.abs(exact) < 1e-14 * np.abs(exact).max() * (not steps[4])] = 0
    # Rounded, so that a value can be selected as it would be typed: 0.3, not 0.30000000000000004.
    rounded = [float(f"{value:.12g}") for value in exact]
    return list(map(int, rounded)) if all(value.is_integer() for value in rounded) else rounded
