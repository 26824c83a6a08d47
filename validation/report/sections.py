"""What a report is made of. All text is plain text: the page escapes it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from leakybayes.files import PathLike
from leakybayes.model import Model
from leakybayes.validation.report.checks import Check

if TYPE_CHECKING:
    from leakybayes.validation.plots.style import StyledFigure


class Figure:
    """A drawing from `plots.new_figure` with its caption. It is saved as ``<name>.svg``."""

    def __init__(self, name: str, drawing: "StyledFigure", caption: str) -> None:
        self.name, self.caption = name, caption
        self.svg = drawing.to_svg()


@dataclass(frozen=True)
class Table:
    """Rows with a caption. The index is left out, and a table with a `name` is saved as CSV."""

    rows: pd.DataFrame
    caption: str
    name: str = ""


@dataclass(frozen=True)
class Section:
    """One subject of a report. Its checks go in the verdict table at the top."""

    title: str
    #: Paragraphs, figures and tables, in reading order.
    blocks: Sequence[str | Figure | Table] = ()
    checks: Sequence[Check] = ()
    #: The main models simulated, which the report describes in tables at its end.
    models: Sequence[Model] = ()
    #: The data files read, whose hashes the report lists.
    data: Sequence[PathLike] = ()
