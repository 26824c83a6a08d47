"""Tasks whose trials are categorical outcomes."""

from leakybayes.tasks.sequences.change_point import ChangePoint, ChangingVolatility
from leakybayes.tasks.sequences.visual_search import VisualSearch

__all__ = ["ChangePoint", "ChangingVolatility", "VisualSearch"]
