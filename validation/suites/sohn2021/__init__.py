"""Sohn & Jazayeri 2021, on the authors' participants or on simulated ones."""

from leakybayes.validation.suites import Suite
from leakybayes.validation.suites.sohn2021 import beliefs, intervals, learning, rotations, theory

SUITE = Suite(
    "Sohn & Jazayeri 2021: prior-cost metamers",
    "Two pairs of prior and cost can share one optimal policy. Someone who has learned only that "
    "policy has nothing to relearn when one pair covertly replaces the other; someone who holds "
    "prior and cost apart strays from the policy for a while. These are the paper's analyses of "
    "that switch, in interval timing and in visuomotor rotation.",
    parts=[theory.part, intervals.part, beliefs.part, learning.part, rotations.part],
    takes=["data"],
)
