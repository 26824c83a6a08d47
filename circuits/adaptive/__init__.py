"""The circuit that learns how volatile its world is."""

from leakybayes.circuits.adaptive.circuit import AdaptiveCircuit

__all__ = ["AdaptiveCircuit"]
