"""The options of `leakybayes sweep`, from the command line or, by the same names, from TOML."""

import dataclasses
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from leakybayes.cli import options
from leakybayes.cli.sources import TrialSource
from leakybayes.errors import FileFormatError

_PATHS = ("trials", "store", "output", "plot")
_SPECS = ("model", "task", "exact", "metric")
_PYTHON_FILE = re.compile(r"[^(]+\.py:")


@dataclass(frozen=True)
class SweepSettings(TrialSource):
    """Every option is None until given, so that the command line can overrule a file."""

    vary: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=VALUES",
            help="A list (alpha=0.5,0.7), even steps (alpha=0:1:11, neurons=50:800:5:log) or, "
            'with --samples, a range ("alpha=Range(0, 1)"). task.alpha is the task\'s; '
            "alpha,task.alpha sets both. Repeatable.",
        ),
    ] = None
    set: options.SetOption = None
    samples: Annotated[int | None, typer.Option(help="Sobol points to cover the ranges.")] = None
    repeats: Annotated[int | None, typer.Option(help="Seeds for each cell. [default: 1]")] = None
    metric: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Built in, or my_file.py:function. Repeatable."),
    ] = None
    exact: Annotated[
        str | None, typer.Option(metavar="MODEL", help="What rmse_to_exact compares with.")
    ] = None
    record: Annotated[
        list[str] | None,
        typer.Option(metavar="WHAT", help="Spikes or traces that your metrics read. Repeatable."),
    ] = None
    seed: options.SeedOption = None
    engine: Annotated[
        str | None, typer.Option(metavar="fast|brian2", help="What simulates a circuit.")
    ] = None
    store: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Keep finished cells here; the same command resumes."),
    ] = None
    workers: Annotated[int | None, typer.Option("--workers", "-j", help="Processes to use.")] = None
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None
    output: options.OutputOption = None
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the first metric: .svg, .pdf or .png.")
    ] = None


def read_sweep_file(path: Path, given: SweepSettings) -> tuple[str, SweepSettings]:
    """Return a file's model and settings, overruled by those `given`. Its paths start beside it."""
    import tomllib

    import pydantic

    from leakybayes.parameters import unknown_name

    try:
        found = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise FileFormatError(f"{path} is not TOML in UTF-8: {error}") from None
    kinds: dict[str, Any] = {field.name: field.type for field in dataclasses.fields(SweepSettings)}
    kinds["model"] = str
    values = {}
    for key, value in found.items():
        name = key.replace("-", "_")
        name = {"metrics": "metric", "columns": "column"}.get(name, name)
        if name not in kinds or name in values:
            problem = f"{key} is given twice" if name in values else unknown_name("key", key, kinds)
            raise FileFormatError(f"{path}: {problem}")
        if "list[" in str(kinds[name]):
            value = _as_repeated_option(name, value)
        try:
            value = pydantic.TypeAdapter(kinds[name]).validate_python(value)
        except pydantic.ValidationError as error:
            problem = error.errors()[0]["msg"].removeprefix("Input ")
            raise FileFormatError(f"{path}: {key} {problem} (got {value!r:.80})") from None
        values[name] = _beside(path.parent, name, value)
    if "model" not in values:
        raise FileFormatError(f'{path}: name the model above any [table], as in model = "EXP"')
    for name, value in vars(given).items():
        if name in ("vary", "set") and value:
            overruled = {pair.partition("=")[0].strip() for pair in value}
            kept = [p for p in values.get(name, []) if p.partition("=")[0].strip() not in overruled]
            values[name] = kept + value
        elif value is not None and value != []:
            values[name] = value
    return values.pop("model"), SweepSettings(**values)


def _as_repeated_option(option: str, value: Any, prefix: str = "") -> list[str]:
    """Write a value, a list or a table as the texts that the command line would get."""
    if not isinstance(value, dict):
        return list(map(str, value if isinstance(value, list) else [value]))
    pairs = []
    for key, part in value.items():
        if isinstance(part, dict):
            pairs += _as_repeated_option(option, part, f"{prefix}{key}.")
        elif option == "categories" and isinstance(part, list):
            pairs.append(f"{prefix}{key}={','.join(map(str, part))}")
        else:
            pairs.append(f"{prefix}{key}={_typed(part)}")
    return pairs


def _typed(value: Any) -> str:
    return f"[{', '.join(map(_typed, value))}]" if isinstance(value, list) else str(value)


def _beside(folder: Path, name: str, value: Any) -> Any:
    if isinstance(value, list):
        return [_beside(folder, name, part) for part in value]
    if name in _PATHS:
        return folder / value.expanduser()
    if name in _SPECS and (file := _PYTHON_FILE.match(value)):
        return f"{folder / file[0]}{value[file.end() :]}"
    return value
