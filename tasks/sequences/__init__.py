"""Tasks whose trials are categorical outcomes."""

from leakybayes.tasks.sequences.change_point import ChangePoint

__all__ = ["ChangePoint"]
