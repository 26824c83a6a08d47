"""Putting rows into the order in which they happened."""

import numpy as np
import pandas as pd

from leakybayes.errors import TrialsError
from leakybayes.parameters import unknown_name
from leakybayes.tasks.reading.table import Table
from leakybayes.trials import RESTART_COLUMNS


def sort_rows(table: Table, name: str) -> None:
    """Bring each sequence's rows together, and sort them by a column of numbers."""
    column = table.find(name)
    if column is None:
        raise TrialsError(f"sort_by: {unknown_name('column', name, table.headings.values())}")
    values = pd.to_numeric(table.cells[column], errors="coerce").to_numpy(float, na_value=np.nan)
    table.require(np.isfinite(values), column, "a number to sort by", "correct it")
    labels = [role for role in RESTART_COLUMNS if role in table]
    places = pd.DataFrame({"sequence": table.groups(labels), "value": values})
    advice = "if it starts again in each block or run, map the column that labels them"
    table.require(~places.duplicated().to_numpy(), column, "each value once to sort by", advice)
    # Numbered sessions, runs and blocks come in order; other labels as they first appear.
    keys = [
        table.cells[role].to_numpy()
        if role != "subject" and table.cells[role].dtype.kind == "i"
        else table.groups(labels[: k + 1])
        for k, role in enumerate(labels)
    ]
    table.cells = table.cells.iloc[np.lexsort([values, *reversed(keys)])].copy()
