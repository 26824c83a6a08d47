"""What `leakybayes sweep` is asked to do: a TOML file, overruled by the command line."""

import dataclasses
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import pydantic

from leakybayes.cli.sources import TrialSource
from leakybayes.cli.specs import parse_pairs
from leakybayes.cli.sweep_settings import SweepSettings
from leakybayes.errors import FileFormatError, ParameterError
from leakybayes.parameters import Parameters, unknown_name

_PYTHON_FILE = re.compile(r"[^(]+\.py:")
_PLURALS = {"metrics": "metric", "columns": "column"}


def _as_table(value: Any) -> dict[str, Any]:
    """Take ``name=value`` texts or a table, in which TOML has nested any dotted name."""

    def flat(table: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
        for key, part in table.items():
            name = prefix + key
            yield from flat(part, f"{name}.") if isinstance(part, dict) else [(name, part)]

    return dict(flat(value, "")) if isinstance(value, dict) else parse_pairs(_as_texts(value))


def _as_texts(value: Any) -> list[str]:
    """Take one text, a list, or a table of roles, for an option that may be repeated."""
    if isinstance(value, dict):
        return [f"{role}={','.join(_as_texts(part))}" for role, part in value.items()]
    return list(map(str, value if isinstance(value, list) else [value]))


_Table = Annotated[dict[str, Any], pydantic.BeforeValidator(_as_table)]
_Texts = Annotated[list[str], pydantic.BeforeValidator(_as_texts)]


class SweepRequest(Parameters):
    """The options, checked. A value in `vary` or `set` is as TOML typed it, or text to parse."""

    model: str
    source: TrialSource
    vary: _Table = pydantic.Field(default_factory=dict)
    set: _Table = pydantic.Field(default_factory=dict)
    metric: _Texts = pydantic.Field(default_factory=list)
    record: _Texts = pydantic.Field(default_factory=list)
    samples: int | None = None
    repeats: int | None = None
    exact: str | None = None
    seed: int | None = None
    engine: str = "fast"
    store: Path | None = None
    workers: int = 1
    scheduler: str | None = None
    output: Path | None = None
    plot: Path | None = None

    @classmethod
    def _explain(cls, problem: Any) -> str:
        inner = problem["loc"][:1] == ("source",)
        return super()._explain(problem | {"loc": problem["loc"][inner:]})


def sweep_request(model_or_file: str, settings: SweepSettings) -> SweepRequest:
    """Join the command line's options and those of the file that it names, if it names one."""
    in_file = model_or_file.lower().endswith(".toml")
    values: dict[str, Any] = _read(Path(model_or_file)) if in_file else {"model": model_or_file}
    for name, value in vars(settings).items():
        if value not in (getattr(SweepSettings, name), []):
            is_table = name in ("vary", "set")
            values[name] = _as_table(values.get(name, {})) | _as_table(value) if is_table else value
    source: Any = {
        field.name: _as_texts(value) if "list[" in str(field.type) else value
        for field in dataclasses.fields(TrialSource)
        if (value := values.pop(field.name, None)) is not None
    }
    try:
        return SweepRequest(source=source, **values)
    except ParameterError as error:
        raise ParameterError(str(error).replace("SweepRequest", model_or_file, 1)) from None


def _read(path: Path) -> dict[str, Any]:
    """Return a file's options by their names on the command line. Its paths start beside it."""
    try:
        found = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise FileFormatError(f"{path} is not TOML in UTF-8: {error}") from None
    known, values = ["model", *vars(SweepSettings())], {}
    for key, value in found.items():
        name = _PLURALS.get(key, key.replace("-", "_"))
        if name not in known or name in values:
            problem = f"{key} is given twice" if name in values else unknown_name("key", key, known)
            raise FileFormatError(f"{path}: {problem}")
        values[name] = _beside(path.parent, name, value)
    if "model" not in values:
        raise FileFormatError(f'{path}: name the model above any [table], as in model = "EXP"')
    return values


def _beside(folder: Path, name: str, value: Any) -> Any:
    if isinstance(value, list):
        return [_beside(folder, name, part) for part in value]
    if name in ("trials", "store", "output", "plot") and isinstance(value, str):
        return folder / Path(value).expanduser()
    if name in ("model", "task", "exact", "metric") and (file := _PYTHON_FILE.match(str(value))):
        return f"{folder / file[0]}{value[file.end() :]}"
    return value
