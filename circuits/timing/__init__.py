"""Circuits that measure an interval and reproduce it: the Ready-Set-Go task."""

from leakybayes.circuits.timing.egger import EggerCircuit
from leakybayes.circuits.timing.single_policy import PolicyCircuit
from leakybayes.circuits.timing.two_process import TimingCircuit

__all__ = ["EggerCircuit", "PolicyCircuit", "TimingCircuit"]
