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
    """Refuse, before long work, a result that cannot be written, or not without harm."""
    from leakybayes.files import check_result_path

    if output is not None:
        check_result_path(output)
    check_place(output, inputs)


def check_place(
    output: Path | None, inputs: Sequence[Path] = (), store: Path | None = None
) -> None:
    """Refuse a file that would replace an input, be read as one next time, or lie in a store."""
    from leakybayes.files import BATCHES, is_store

    if output is None:
        return
    if inputs and output.exists():
        from leakybayes.tasks.reading.files import find_files

        if any(map(output.samefile, find_files(list(inputs)).values())):
            raise FileFormatError(f"{output} is also an input: name another output")
    for place in (output.resolve(), output.parent.resolve() / output.name):  # It may be a link.
        folder = place.parent.parent if place.parent.name == BATCHES else place.parent
        if is_store(folder) or (store and store.resolve() in (folder, place)):
            raise FileFormatError(f"{output} is inside a sweep's store: name another place")
        for given in (path.expanduser() for path in inputs):
            if place.parent == given.resolve() or place.match(str(given.resolve())):
                raise FileFormatError(
                    f"{output} is inside the input {given}, and would be read with it next time: "
                    "name another place"
                )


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
