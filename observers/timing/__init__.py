"""Ideal observers that reproduce an interval or a rotation."""

from leakybayes.observers.timing.alternatives import switch_observers
from leakybayes.observers.timing.base import MagnitudeObserver
from leakybayes.observers.timing.bls import BLS, RotationObserver
from leakybayes.observers.timing.tracking import TrackingBLS, TrackingRotationObserver

__all__ = [
    "BLS",
    "MagnitudeObserver",
    "RotationObserver",
    "TrackingBLS",
    "TrackingRotationObserver",
    "switch_observers",
]
