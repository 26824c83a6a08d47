"""The fit report: from a lab's trials to a page that compares models on them."""

from leakybayes.validation.comparison.report.page import fit_report

__all__ = ["fit_report"]
