"""The summary and parameters of a model, task, prior or cost, for listings and reports."""

import inspect

import pandas as pd
from pydantic.fields import FieldInfo

from leakybayes.parameters import Parameters


def summary(described: type[Parameters]) -> str:
    """Return the first paragraph of a class's docstring, on one line."""
    return " ".join(inspect.cleandoc(described.__doc__ or "").split("\n\n")[0].split())


def parameter_table(described: Parameters | type[Parameters]) -> pd.DataFrame:
    """List a class's parameters with their defaults, or a model's or task's with their values.

    >>> from leakybayes.tasks import ChangePoint
    >>> parameter_table(ChangePoint).set_index("Parameter").loc["spacing", "Unit"]
    'ms'
    """
    is_class = isinstance(described, type)
    cls = described if isinstance(described, type) else type(described)
    rows = [
        (
            name,
            _default(field) if is_class else repr(getattr(described, name)),
            cls.declared(name).unit,
            field.description or "",
        )
        for name, field in cls.model_fields.items()
    ]
    columns = ["Parameter", "Default" if is_class else "Value", "Unit", "Meaning"]
    return pd.DataFrame(rows, columns=columns)


def _default(field: FieldInfo) -> str:
    return "required" if field.is_required() else repr(field.get_default(call_default_factory=True))
