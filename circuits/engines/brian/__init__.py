"""The reference engine: a network as ordinary Brian2 objects."""
