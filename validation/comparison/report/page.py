"""`fit_report`: compare, simulate, recover, and write it all up."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from leakybayes.errors import FileFormatError, ParameterError
from leakybayes.files import PathLike, save
from leakybayes.parameters import is_whole
from leakybayes.trials import Trials, TrialsLike
from leakybayes.validation.comparison import findings
from leakybayes.validation.comparison.baseline import NO_LEARNING, with_baseline
from leakybayes.validation.comparison.defaults import usual_models
from leakybayes.validation.comparison.recovery import MAX_REPEATS, recover
from leakybayes.validation.comparison.report import sections
from leakybayes.validation.comparison.report.behaviour import behaviour_figure
from leakybayes.validation.comparison.rivals import Models, rivals
from leakybayes.validation.comparison.verb import compare
from leakybayes.validation.fitting.study import Study, quietly
from leakybayes.validation.report import Report, Section, check_report_folder
from leakybayes.validation.report.folder import staged

#: By default each model is recovered on about this many simulated subjects, in 3 to 20 studies.
RECOVERED = 100
WRITTEN = ("comparison.nc", "recovery.nc", "fits.csv", "excluded.csv")
#: Where the fits wait for the rest of the report, so that they outlast an interruption.
UNFINISHED = "unfinished/comparison.nc"


def fit_report(
    trials: TrialsLike,
    output: PathLike,
    models: Models | None = None,
    *,
    repeats: int | None = None,
    files: Sequence[PathLike] = (),
    seed: int | None = None,
    **options: Any,
) -> xr.Dataset:
    """Write ``index.html`` in the folder `output`, and return the comparison behind it.

    The page says which of `models` (by default `usual_models`) explains the participants, sets
    them beside simulations, and says whether the design could have told, from `repeats` simulated
    studies (0 for none). It lists the hashes of `files`. `options` are those of `compare`.
    ``attrs["finding"]`` is the page's opening paragraph.
    """
    if not (repeats is None or (is_whole(repeats) and 0 <= repeats <= MAX_REPEATS)):
        raise ParameterError(f"repeats should be from 0 to {MAX_REPEATS:,} (got {repeats!r})")
    folder, trials = Path(output), Trials.of(trials)
    excluded = trials.table.attrs.get("excluded")
    unwritten = ["recovery.nc"] * (repeats == 0) + ["excluded.csv"] * (not excluded)
    check_report_folder(folder, {*WRITTEN, UNFINISHED} - {*unwritten})
    for path in files:
        if Path(path).name in WRITTEN and Path(path).parent.resolve() == folder.resolve():
            raise FileFormatError(f"the report would replace {path}: name another folder")

    def given(*names: str) -> dict[str, Any]:
        return {name: options[name] for name in names if name in options}

    models = usual_models(trials, **given("response", "coding")) if models is None else models
    comparison = compare(models, trials, seed=seed, **options)
    seed, best = comparison.attrs["seed"], comparison.attrs["best"]
    with staged(folder, replace=False) as new:
        save(comparison, new / UNFINISHED)
    beside: dict[str, Any] = {"comparison.nc": comparison, "fits.csv": comparison}
    if excluded:
        beside["excluded.csv"] = pd.DataFrame(excluded)

    settings = json.loads(comparison.attrs["settings"])
    shaping = given("response", "coding", "fixed", "vary", "covariates", "engine")
    named = rivals(models, seed=seed, **shaping)
    running = given("skip", "workers", "executor", "progress")
    study = Study(trials, options.get("by"), list(named.values()), **running)
    candidates = with_baseline(named, (group.trials for group in study.groups))
    behaviour = behaviour_figure(study, candidates, comparison, settings["response"])
    parts = [sections.models_section(comparison), Section("Data against simulations", [behaviour])]
    finding = findings.comparison_finding(comparison)
    repeats = min(max(RECOVERED // len(study.groups), 3), 20) if repeats is None else repeats
    if repeats:
        with quietly():  # `compare` has already named the subjects who cannot be fitted.
            shared: dict[str, Any] = options | {"folds": settings["folds"] or 6}
            shared.pop("hierarchical", None)
            recovery = recover(models, trials, repeats=repeats, seed=seed, **shared)
        beside["recovery.nc"] = recovery
        parts.append(sections.recovery_section(recovery))
        if len(candidates) > 1 and best != NO_LEARNING:
            finding += " " + findings.recovery_finding(recovery, best)
    parts += [
        sections.parameters_section(comparison),
        sections.trials_section(study.trials, comparison, settings["response"]),
        sections.definitions_section(candidates, comparison),
        Section("Data", data=files),
    ]
    settings |= given("coding", "covariates", "engine") | {"seed": seed, "repeats": repeats}
    Report("Fit report", finding, parts, settings).write(folder, beside)
    return comparison.assign_attrs(finding=finding)
