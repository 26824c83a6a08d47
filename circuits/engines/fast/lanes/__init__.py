"""Copies of one network, run side by side: one copy in each lane of a vector."""
