"""Checks of models that learn how volatile their world is."""
