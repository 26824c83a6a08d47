"""Trials from the files that labs save."""

from leakybayes.tasks.reading.filters import rows_where
from leakybayes.tasks.reading.reader import read_trials
from leakybayes.tasks.reading.table import describe_excluded

__all__ = ["describe_excluded", "read_trials", "rows_where"]
