"""Checks of models that predict outcomes."""
