"""Published human data: fetched on request, and never part of the package."""

from leakybayes.tasks.datasets.download import download_sohn2021
from leakybayes.tasks.datasets.sohn2021 import Sohn2021, read_sohn2021

__all__ = ["Sohn2021", "download_sohn2021", "read_sohn2021"]
