"""Suites of checks, one in each subfolder, and `validate`, which runs them."""

from leakybayes.validation.suites.bench import Bench, Need, Topic, probe
from leakybayes.validation.suites.contract import Suite, SuiteOptions
from leakybayes.validation.suites.runner import validate

__all__ = ["Bench", "Need", "Suite", "SuiteOptions", "Topic", "probe", "validate"]
