"""Populations of spiking cells that represent one number."""
