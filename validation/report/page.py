"""A report as one HTML page that needs no other file and runs no script."""

import base64
import numbers
from pathlib import Path
from typing import TYPE_CHECKING

import jinja2
import pandas as pd

from leakybayes.validation.report.model_tables import describe_model
from leakybayes.validation.report.sections import Figure, Table

if TYPE_CHECKING:
    from leakybayes.validation.report.report import Report


def render_page(report: "Report") -> str:
    """Return the page's HTML."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"cell": format_cell, "base64": _base64}
    environment.tests |= {
        "figure": lambda block: isinstance(block, Figure),
        "table": lambda block: isinstance(block, Table),
    }
    models = {repr(model): model for section in report.sections for model in section.models}
    seed = report.settings.get("seed") or 0
    descriptions = [describe_model(model, seed) for model in models.values()]
    return environment.get_template("page.html").render(report=report, descriptions=descriptions)


def format_cell(value: object, digits: int = 3) -> str:
    """Write a number to `digits` significant figures (whole, if large); a missing one as a dash."""
    if pd.api.types.is_scalar(value) and pd.isna(value):  # type: ignore[call-overload]
        return "–"
    if not isinstance(value, numbers.Real) or isinstance(value, numbers.Integral):
        return str(value)
    number = float(value)
    text = f"{number:,.0f}" if 10**digits - 1 <= abs(number) < 1e9 else f"{number:.{digits}g}"
    return text.replace("-", "−")


def _base64(text: str) -> str:
    return base64.b64encode(text.encode()).decode()
