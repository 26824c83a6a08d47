"""`validate`: run a suite's parts and gather their report."""

import dataclasses
import functools
import importlib
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from leakybayes.errors import ParameterError
from leakybayes.files import PathLike
from leakybayes.model import Engine, Model
from leakybayes.parallel import check_workers, run_jobs
from leakybayes.parameters import unknown_name
from leakybayes.progress import progress_bar
from leakybayes.seeds import resolve_seed
from leakybayes.simulation import check_model
from leakybayes.tasks.task import Task
from leakybayes.trials import Trials, TrialsLike
from leakybayes.validation.report import Report, Section, check_report_folder
from leakybayes.validation.suites.contract import Part, Suite, SuiteOptions

SUITES = ("circuits", "ryali2018", "sohn2021", "rl")
DRAWN_TRIALS = 100


def validate(
    model: Model | None = None,
    trials: TrialsLike | Task | None = None,
    *,
    suite: str = "circuits",
    output: PathLike | None = None,
    seed: int | None = 1,
    quick: bool = False,
    data: PathLike | None = None,
    engine: Engine = "fast",
    workers: int = 1,
    progress: bool = True,
) -> Report:
    """Run a suite of checks and return its report.

    Parameters
    ----------
    model
        Your own model, to check in place of the built-in ones. Checks that do not apply say so.
    trials
        A table or a task, for the checks that any circuit gets. A model that predicts outcomes or
        reproduces intervals needs none. A report in which nothing was checked is not a pass.
    suite
        ``"circuits"``, ``"ryali2018"``, ``"sohn2021"`` or ``"rl"``.
    output
        A folder for ``index.html``, ``results.json`` and the figures.
    seed
        Fixes the report. With None, one is drawn and stored in ``report.settings``.
    quick
        Shorten long runs.
    data
        The folder of human data, for the suites that compare with people.
    engine, workers, progress
        The circuits' engine, the number of processes, and whether to draw a bar.

    Examples
    --------
    >>> import leakybayes as lb
    >>> lb.validate(lb.circuits.ExpCircuit(alpha=0.8, level="rate"), quick=True).passed
    True
    """
    if model is not None:
        check_model(model, engine)
    elif engine not in get_args(Engine):
        raise ParameterError(unknown_name("engine", engine, get_args(Engine)))
    check_workers(workers, None)
    chosen = load_suite(suite)
    for name, value in (("model", model), ("data", data), ("trials", trials)):
        if value is not None and name not in chosen.takes:
            raise ParameterError(f"the {suite} suite takes no {name}")
    if trials is not None and model is None:
        raise ParameterError("trials are for a model of your own: name one")
    if data is not None and not Path(data).exists():
        raise FileNotFoundError(f"data: there is no folder {data}")
    if output is not None:
        check_report_folder(output)

    seed = resolve_seed(seed)
    trials = trials.sample(DRAWN_TRIALS, seed=seed) if isinstance(trials, Task) else trials
    folder, table = (
        None if data is None else Path(data),
        None if trials is None else Trials.of(trials),
    )
    options = SuiteOptions(seed, quick, folder, model, engine, workers, table)
    sections = _run_parts(chosen.parts, options, f"Validating {suite}", progress)
    sections += [Section("Model", models=[model])] if model else []
    settings = {"suite": suite, "model": model, "seed": seed, "engine": engine, "quick": quick}
    title = chosen.title if model is None else f"Validation of {type(model).__name__}"
    report = Report(title, chosen.summary, sections, settings)
    if output is not None:
        report.write(output)
    return report


def load_suite(name: str) -> Suite:
    """Import one suite, and none of the others' libraries."""
    if name not in SUITES:
        raise ParameterError(unknown_name("suite", name, SUITES))
    return importlib.import_module(f"{__package__}.{name}").SUITE


def _run_parts(
    parts: Sequence[Part], options: SuiteOptions, label: str, progress: bool
) -> list[Section]:
    """Share the workers among the parts; a lone part has them all."""
    among_parts, within_part = (options.workers, 1) if len(parts) > 1 else (1, options.workers)
    work = functools.partial(_run_part, dataclasses.replace(options, workers=within_part))
    finished = {}
    with progress_bar(label, len(parts), show=progress and len(parts) > 1) as advance:
        for position, sections in run_jobs(work, parts, workers=among_parts):
            finished[position] = sections
            advance(1)
    return [section for position in sorted(finished) for section in finished[position]]


def _run_part(options: SuiteOptions, part: Part) -> Sequence[Section]:
    return part(options)
