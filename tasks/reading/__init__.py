"""Trials from the files that labs save."""

from leakybayes.tasks.reading.angles import check_wrapping, unwrap_angles
from leakybayes.tasks.reading.filters import rows_where
from leakybayes.tasks.reading.labels import count_categories
from leakybayes.tasks.reading.reader import read_trials
from leakybayes.tasks.reading.table import describe_excluded

__all__ = [
    "check_wrapping",
    "count_categories",
    "describe_excluded",
    "read_trials",
    "rows_where",
    "unwrap_angles",
]
