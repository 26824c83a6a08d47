"""The variables of a MATLAB file."""

import warnings
from pathlib import Path
from typing import Any

import pandas as pd

from leakybayes.errors import FileFormatError

_STRING_OPTION = "future.infer_string"


def load_matlab(path: Path) -> dict[str, Any]:
    """Return a .mat file's variables by name. Tables are DataFrames."""
    # Importing matio sets this option for the whole process; leaving the block puts it back.
    with (
        warnings.catch_warnings(action="ignore"),  # pandas 3.1 deprecates the option.
        pd.option_context(_STRING_OPTION, pd.get_option(_STRING_OPTION)),
    ):
        import matio

    try:
        contents = matio.load_from_mat(path)
    except Exception as error:  # The reader raises whatever its parsing meets.
        raise FileFormatError(f"{path.name} is not a readable MATLAB file: {error}") from error
    return {name: value for name, value in contents.items() if not name.startswith("__")}
