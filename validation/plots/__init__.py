"""Figures: one style, shared pieces, and the figures of a simulation."""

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
    "raster",
    "reference_line",
]
