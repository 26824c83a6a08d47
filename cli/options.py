"""Options that commands share. This module imports nothing heavy."""

import dataclasses
import functools
import inspect
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from leakybayes.errors import FileFormatError

ModelArgument = Annotated[
    str,
    typer.Argument(
        metavar="MODEL",
        help='As in Python: DBM, "ExpCircuit(alpha=0.7)" or "my_file.py:MyCircuit(alpha=0.8)".',
    ),
]
ResultArgument = Annotated[
    Path, typer.Argument(metavar="RESULT", help="A result saved as netCDF (.nc), or a sweep store.")
]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Change a model parameter. Repeatable."),
]
SeedOption = Annotated[
    int | None, typer.Option("--seed", help="Fixes the result. Left out, one is drawn and stored.")
]
EngineOption = Annotated[
    str, typer.Option("--engine", metavar="fast|brian2", help="What simulates a circuit.")
]
WorkersOption = Annotated[int, typer.Option("--workers", "-j", min=1, help="Processes to use.")]
OutputOption = Annotated[
    Path | None,
    typer.Option("--output", "-o", help="Save as netCDF (.nc: everything) or as a table (.csv)."),
]


def check_output(output: Path | None, inputs: Sequence[Path] = ()) -> None:
    """Refuse, before long work, an output that cannot be written or would replace an input."""
    from leakybayes.files import check_result_path

    if output is None:
        return
    check_result_path(output)
    if inputs and output.exists():
        from leakybayes.tasks.reading.files import find_files

        if any(map(output.samefile, find_files(list(inputs)).values())):
            raise FileFormatError(f"{output} is also an input: name another output")


def grouped_options(command: Callable[..., None]) -> Callable[..., None]:
    """Let a command take a dataclass, such as `TrialSource`, whose fields are its options."""
    parameters = inspect.signature(command).parameters
    groups: dict[str, Any] = {
        name: parameter.annotation
        for name, parameter in parameters.items()
        if dataclasses.is_dataclass(parameter.annotation)
    }
    flat = [parameter for name, parameter in parameters.items() if name not in groups]
    for group in groups.values():
        flat += inspect.signature(group).parameters.values()

    @functools.wraps(command)
    def regrouped(**given: Any) -> None:
        for name, group in groups.items():
            fields = {field.name: given.pop(field.name) for field in dataclasses.fields(group)}
            given[name] = group(**fields)
        command(**given)

    keywords = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in flat]
    regrouped.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    regrouped.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return regrouped
