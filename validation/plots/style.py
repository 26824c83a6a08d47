"""The one look of every figure, without pyplot and without changing matplotlib's settings."""

import io
import warnings
from pathlib import Path
from typing import Any

import matplotlib
import matplotlib.figure
import numpy as np
from matplotlib import ticker
from matplotlib.backend_bases import RendererBase
from matplotlib.text import Text

from leakybayes.errors import FileFormatError
from leakybayes.files import PathLike, atomic_path

#: Okabe and Ito's colours, which stay apart under every common colour blindness.
BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY = COLOURS = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#E69F00",
    "#CC79A7",
    "#56B4E9",
)
BLACK, GREY = "#1A1A1A", "#999999"

FIGURE_SUFFIXES = (".svg", ".pdf", ".png")
PAGE_WIDTH, PANEL_WIDTH = 10.0, 5.0  # inches

_STYLE: dict[Any, Any] = {
    "axes.prop_cycle": matplotlib.cycler(color=COLOURS),  # type: ignore[attr-defined]
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.formatter.useoffset": False,
    "pdf.fonttype": 42,  # Text stays editable in both vector formats.
    "svg.fonttype": "none",
    "svg.hashsalt": "leakybayes",
    "savefig.dpi": 200,
    "text.parse_math": False,
}


class StyledFigure(matplotlib.figure.Figure):
    """A matplotlib figure whose text is never read as mathtext: write α and P₀ in Unicode."""

    def draw(self, renderer: RendererBase) -> None:
        for axes in self.axes:
            _plain_log_ticks(axes.xaxis)
            _plain_log_ticks(axes.yaxis)
        for text in self.findobj(Text):
            text.set_parse_math(False)
        with matplotlib.rc_context(_STYLE):
            super().draw(renderer)

    def save(self, path: PathLike) -> None:
        """Write the figure atomically as SVG, PDF or PNG."""
        check_figure_path(path)
        with atomic_path(path) as temporary, matplotlib.rc_context(_STYLE):
            self.savefig(temporary)

    def to_svg(self) -> str:
        """Return the figure as SVG, the same text for the same drawing."""
        text = io.StringIO()
        with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")  # The reader's browser draws the letters.
            self.savefig(text, format="svg", metadata={"Date": None})
        return text.getvalue()

    _repr_svg_ = to_svg


def new_figure(
    rows: int = 1, columns: int = 1, *, width: float | None = None, height: float = 2.8, **grid: Any
) -> tuple[StyledFigure, Any]:
    """Return a figure and its axes, as `pyplot.subplots` would. `height` is each row's, in inches.

    >>> figure, (left, right) = new_figure(1, 2, sharey=True)
    """
    size = (width or min(PANEL_WIDTH * columns, PAGE_WIDTH), height * rows)
    with matplotlib.rc_context(_STYLE):
        figure = StyledFigure(figsize=size, layout="constrained")
        return figure, figure.subplots(rows, columns, **grid)


def check_figure_path(path: PathLike) -> None:
    """Refuse a path that `StyledFigure.save` cannot write."""
    if Path(path).suffix.lower() not in FIGURE_SUFFIXES or Path(path).is_dir():
        raise FileFormatError(f"cannot draw to {path}: name a file that ends in .svg, .pdf or .png")


def _plain_log_ticks(axis: Any) -> None:
    """Replace matplotlib's labels for a logarithmic axis, which are mathtext."""
    plain = ticker.FuncFormatter(lambda value, _: f"{value:g}".replace("-", "−"))
    if isinstance(axis.get_major_formatter(), ticker.LogFormatterMathtext):
        axis.set_major_formatter(plain)
        low, high = sorted(axis.get_view_interval())
        if axis.get_scale() == "log" and np.log10(high / low) < 2.2:
            axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
    if isinstance(axis.get_minor_formatter(), ticker.LogFormatterMathtext):
        axis.set_minor_formatter(ticker.NullFormatter())
