"""Checks of models that reproduce intervals, tested as a person would be."""
