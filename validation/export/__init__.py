"""Spikes, traces and trials in the formats of other neuroscience tools."""

from leakybayes.validation.export.neo_block import to_neo
from leakybayes.validation.export.nwb_file import to_nwb

__all__ = ["to_neo", "to_nwb"]
