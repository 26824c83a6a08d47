"""The building block that holds a number in persistent activity, and the circuits made of it."""
