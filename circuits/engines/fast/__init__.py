"""The fast engine: the statements that Brian2 derives, fused into one Numba loop."""
