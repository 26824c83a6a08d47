"""Observers that predict the next categorical outcome."""

from leakybayes.observers.sequences.base import SequenceModel
from leakybayes.observers.sequences.exp import EXP

__all__ = ["EXP", "SequenceModel"]
