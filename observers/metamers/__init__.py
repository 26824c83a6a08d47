"""Pairs of prior and cost that share one optimal policy."""

from leakybayes.observers.metamers.design import Metamer, NoMetamerError, design_metamer

__all__ = ["Metamer", "NoMetamerError", "design_metamer"]
