"""Fitting each subject apart, on any number of workers, for `fit`, `compare` and `recover`."""

import concurrent.futures
import functools
import hashlib
import warnings
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import xarray as xr

from leakybayes.errors import LeakyBayesWarning, ParameterError, TrialsError
from leakybayes.parallel import run_jobs
from leakybayes.progress import progress_bar
from leakybayes.provenance import provenance, stored
from leakybayes.trials import RESTART_COLUMNS, Trials, TrialsLike
from leakybayes.validation.fitting.candidates import Candidate
from leakybayes.validation.fitting.layout import Layout
from leakybayes.validation.fitting.responses import RESPONSE_MODELS
from leakybayes.validation.fitting.subsets import Subset, grouping, split

Result = TypeVar("Result")

MAX_LISTED = 3
_FINGERPRINTED = (*RESTART_COLUMNS, *RESPONSE_MODELS, "outcome", "stimulus", "response")


class Study:
    """Trials split into groups for some candidate models, and where their results will go."""

    def __init__(
        self,
        trials: TrialsLike,
        by: str | Sequence[str] | None,
        candidates: Sequence[Candidate],
        *,
        workers: int = 1,
        executor: concurrent.futures.Executor | None = None,
        progress: bool = True,
    ) -> None:
        self.trials, self.options = Trials.of(trials), candidates[0].options
        self.by = grouping(self.trials, by)
        self.groups = split(self.trials, self.by, learns=any(c.kind.learns for c in candidates))
        self.layout = Layout(self.by, self.groups)
        self.workers, self.executor, self.progress = workers, executor, progress

    def each_group(
        self, work: Callable[[Subset], Result], label: str
    ) -> list[Result | TrialsError]:
        """Do `work` on every group. A group's bad trials are its result, unless all groups fail."""
        finished = {}
        guarded = functools.partial(_guarded, work)
        jobs = run_jobs(guarded, self.groups, workers=self.workers, executor=self.executor)
        with progress_bar(label, len(self.groups), show=self.progress) as advance:
            for position, result in jobs:
                finished[position] = result
                advance(1)
        results = [finished[position] for position in range(len(self.groups))]
        failed = {
            i: str(found) for i, found in enumerate(results) if isinstance(found, TrialsError)
        }
        if len(failed) == len(results):
            same = len(set(failed.values())) == 1
            raise TrialsError(failed[0] if same else self._listing(failed))
        if failed:
            message = f"{len(failed)} of {len(results)} not fitted. {self._listing(failed)}"
            warnings.warn(message, LeakyBayesWarning, stacklevel=3)
        return results

    def warn_if_stalled(self, converged: Sequence[bool]) -> None:
        """Name the groups whose search did not reach a peak."""
        stalled = {i: "the fit did not converge" for i, done in enumerate(converged) if not done}
        if stalled:
            warnings.warn(self._listing(stalled), LeakyBayesWarning, stacklevel=3)

    def provenance(self, kind: str, model: Any, **settings: Any) -> dict[str, Any]:
        """Return a result's attributes; `settings` are the verb's own arguments."""
        seed, engine = self.options.seed, self.options.engine
        attrs = provenance(kind, model=model, seed=seed, engine=engine, by=self.by, **settings)
        return attrs | {"trials_sha256": fingerprint(self.trials, self.by)}

    def _listing(self, reasons: dict[int, str]) -> str:
        lines = []
        for position, reason in list(reasons.items())[:MAX_LISTED]:
            labels = zip(self.by, self.groups[position].labels, strict=False)
            name = ", ".join(f"{column} {label}" for column, label in labels)
            lines.append(f"{name}: {reason}" if name else reason)
        more = len(reasons) - len(lines)
        return "; ".join(lines) + (f"; and {more} more" if more else "")


def fingerprint(trials: Trials, by: Sequence[str]) -> str:
    """Return a hash of the columns that a fit reads, which the type of a number does not change."""
    digest = hashlib.sha256()
    for column in sorted({*_FINGERPRINTED, *by} & set(trials.table.columns)):
        cells = trials.table[column]
        if pd.api.types.is_numeric_dtype(cells):
            values = np.nan_to_num(cells.to_numpy(float, na_value=np.nan), nan=-np.pi)
        else:
            values = pd.factorize(cells)[0]
        digest.update(column.encode() + values.tobytes())
    return digest.hexdigest()


def rerun_arguments(result: xr.Dataset, trials: TrialsLike | None) -> dict[str, Any]:
    """Return the arguments that made a result, but for its model."""
    if trials is None:
        raise ParameterError("this result does not carry its trials: give the same trials again")
    settings, trials = stored(result, "settings"), Trials.of(trials)
    if fingerprint(trials, settings["by"]) != result.attrs["trials_sha256"]:
        raise TrialsError("these are not the trials that the result was made from")
    return settings | {name: result.attrs[name] for name in ("seed", "engine")} | {"trials": trials}


def quietly() -> warnings.catch_warnings:
    """Hold back warnings about subjects, where something else tells the user of them."""
    return warnings.catch_warnings(action="ignore", category=LeakyBayesWarning)


def _guarded(work: Callable[[Subset], Result], group: Subset) -> Result | TrialsError:
    try:
        return work(group)
    except TrialsError as error:
        return error
