"""Observers that predict the next categorical outcome."""

from leakybayes.observers.sequences.adaptive_dbm import AdaptiveDBM
from leakybayes.observers.sequences.adaptive_exp import AdaptiveEXP
from leakybayes.observers.sequences.base import SequenceModel
from leakybayes.observers.sequences.dbm import DBM, FBM
from leakybayes.observers.sequences.delta_rule import DeltaRule
from leakybayes.observers.sequences.exp import EXP

__all__ = ["DBM", "EXP", "FBM", "AdaptiveDBM", "AdaptiveEXP", "DeltaRule", "SequenceModel"]
