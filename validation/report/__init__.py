"""Checks, figures and tables, and the page that presents them."""

from leakybayes.validation.report.checks import Check, Threshold, at_least, at_most, between, near
from leakybayes.validation.report.folder import check_report_folder
from leakybayes.validation.report.report import Report
from leakybayes.validation.report.sections import Figure, Section, Table

__all__ = [
    "Check",
    "Figure",
    "Report",
    "Section",
    "Table",
    "Threshold",
    "at_least",
    "at_most",
    "between",
    "check_report_folder",
    "near",
]
