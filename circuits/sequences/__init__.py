"""Circuits that predict the next categorical outcome."""
