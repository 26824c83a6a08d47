"""Circuits that learn sequences and intervals, checked against exact Bayes and people.

Four verbs do the work: `simulate`, `sweep`, `fit` and `validate`. The public names are listed
in ``__init__.pyi`` and load on first use.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
