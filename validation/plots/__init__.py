"""Figures: one style, shared pieces, and `plot` for any result."""

from leakybayes.validation.plots.drawing import (
    heat_map,
    identity_line,
    label,
    letter_panels,
    mean_band,
    raster,
    reference_line,
)
from leakybayes.validation.plots.style import BLACK, COLOURS, GREY, StyledFigure, new_figure
from leakybayes.validation.plots.verb import plot

__all__ = [
    "BLACK",
    "COLOURS",
    "GREY",
    "StyledFigure",
    "heat_map",
    "identity_line",
    "label",
    "letter_panels",
    "mean_band",
    "new_figure",
    "plot",
    "raster",
    "reference_line",
]
