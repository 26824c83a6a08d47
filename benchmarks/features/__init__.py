"""One module for each feature, found by name.

A module's docstring gives its table's title (first line) and method (the rest). Its function
``rows(long)`` yields `benchmarks.harness.Row`s; cases that take minutes run only if `long`.
"""
