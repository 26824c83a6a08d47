"""A report as one HTML page that needs no other file and runs no script."""

import base64
import math
import numbers
from collections.abc import Sequence
from pathlib import Path

import jinja2
import pandas as pd

from leakybayes.validation.report.checks import Check
from leakybayes.validation.report.model_tables import describe_models
from leakybayes.validation.report.overview import questions
from leakybayes.validation.report.sections import Figure, Section, Table


def render_page(sections: Sequence[Section], seed: int, **fields: object) -> str:
    """Return the page's HTML. The sections' models are described as they are at this `seed`."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"cell": format_cell, "measured": format_measured, "base64": _base64}
    environment.filters["span"] = format_span
    environment.tests |= {
        "figure": lambda block: isinstance(block, Figure),
        "table": lambda block: isinstance(block, Table),
    }
    descriptions = describe_models([model for part in sections for model in part.models], seed)
    return environment.get_template("page.html").render(
        **fields, descriptions=descriptions, questions=questions(sections)
    )


def format_measured(check: Check) -> str:
    """Write a check's value and unit, with its uncertainty to the same decimal place."""
    text = format_cell(check.value)
    if check.uncertainty > 0 and 1e-4 <= abs(check.value) < 1e9:
        places = max(0, 2 - math.floor(math.log10(abs(check.value))))
        text = f"{check.value:,.{places}f} ± {check.uncertainty:,.{places}f}".replace("-", "−")
    return f"{text} {check.unit}".strip() if check.values else text


def format_span(checks: Sequence[Check]) -> str:
    """Write one check's value, or the range of several."""
    if len(checks) == 1:
        return format_measured(checks[0])
    values = sorted(check.value for check in checks)
    ends = dict.fromkeys(map(format_cell, (values[0], values[-1])))
    return f"{' to '.join(ends)} {checks[0].unit}".strip()


def format_cell(value: object) -> str:
    """Write a number to three significant figures (whole, if large); a missing one as a dash."""
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return "–"
    if not isinstance(value, numbers.Real) or isinstance(value, numbers.Integral):
        return str(value)
    number = float(value)
    text = f"{number:,.0f}" if 999 <= abs(number) < 1e9 else f"{number:.3g}"
    return text.replace("-", "−")


def _base64(text: str) -> str:
    return base64.b64encode(text.encode()).decode()
