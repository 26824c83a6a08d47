"""Populations of spiking cells that represent a number or a vector."""
