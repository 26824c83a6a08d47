"""Tables that describe a model, generated from what was simulated."""

import pandas as pd

from leakybayes.model import Model
from leakybayes.validation.report.sections import Section, Table


def describe_model(model: Model) -> Section:
    """Return a model's parameters."""
    rows = [(name, repr(value)) for name, value in model]
    table = Table(pd.DataFrame(rows, columns=["Parameter", "Value"]), "Parameters")
    return Section(type(model).__name__, [table])
