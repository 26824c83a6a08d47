"""Fitting each subject apart, on any number of workers, for `fit`, `compare` and `recover`."""

import concurrent.futures
import dataclasses
import functools
import hashlib
import json
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import xarray as xr

from leakybayes.errors import LeakyBayesWarning, ParameterError, TrialsError
from leakybayes.files import PathLike
from leakybayes.parallel import run_jobs
from leakybayes.progress import progress_bar
from leakybayes.provenance import provenance, stored
from leakybayes.tasks.reading import check_wrapping, rows_where
from leakybayes.trials import RESTART_COLUMNS, Trials, TrialsLike
from leakybayes.validation.fitting.candidates import Candidate
from leakybayes.validation.fitting.layout import Layout
from leakybayes.validation.fitting.responses import MAGNITUDE, RESPONSE_MODELS, find_column
from leakybayes.validation.fitting.store import FinishedSubsets, encoded
from leakybayes.validation.fitting.subsets import Subset, as_table, grouping, person_among, split

Result = TypeVar("Result")

MAX_LISTED = 3
#: On resuming, this many stored groups are fitted again if the user's own code is involved.
RECHECKED = 3
_ANSWERS = (*RESPONSE_MODELS, MAGNITUDE)
_FINGERPRINTED = (*RESTART_COLUMNS, *_ANSWERS, "outcome", "stimulus")


class Study:
    """Trials split into groups for some candidate models, and where their results will go."""

    def __init__(
        self,
        trials: TrialsLike,
        by: str | Sequence[str] | None,
        candidates: Sequence[Candidate],
        *,
        skip: str | None = None,
        store: PathLike | None = None,
        workers: int = 1,
        executor: concurrent.futures.Executor | None = None,
        progress: bool = True,
    ) -> None:
        self.trials, self.skipped = _skipping(Trials.of(trials), skip)
        self.candidates, self.options = candidates, candidates[0].options
        if any(c.kind.reproduces for c in candidates):
            check_wrapping(self.trials.table)
        self.by, self.skip, self.store = grouping(self.trials, by), skip, store
        self.groups = split(self.trials, self.by, learns=any(c.kind.learns for c in candidates))
        if self.skipped.any():
            self.groups = [
                dataclasses.replace(group, own=group.own & ~self.skipped[group.positions])
                for group in self.groups
            ]
        self.layout = Layout(self.by, self.groups, person_among(self.trials, self.by))
        self.workers, self.executor, self.progress = workers, executor, progress

    def each_group(
        self, work: Callable[[Subset], Result], label: str, request: Any = None
    ) -> list[Result | TrialsError]:
        """Do `work` on every group. A group's bad trials are its result, unless all groups fail.

        `request` is all that the work depends on, besides the candidates and the group's trials.
        """
        finished = {}
        with progress_bar(label, len(self.groups), show=self.progress) as advance:
            everything = range(len(self.groups))
            jobs = (
                self._run(work, everything) if self.store is None else self._resume(work, request)
            )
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

    def _run(self, work: Callable, positions: Sequence[int]) -> Iterator[tuple[int, Any]]:
        groups, guarded = [self.groups[i] for i in positions], functools.partial(_guarded, work)
        jobs = run_jobs(guarded, groups, workers=self.workers, executor=self.executor)
        return ((positions[index], result) for index, result in jobs)

    def _resume(self, work: Callable, request: Any) -> Iterator[tuple[int, Any]]:
        """Yield the stored results if a few, done again, come out the same; then the rest."""
        assert self.store is not None
        shared = (self.options.seed, self.options.engine, self.options.response)
        models = [(c.model, c.settings(), c.options.fixed, c.options.vary) for c in self.candidates]
        store = FinishedSubsets(self.store, (request, shared, models), self.groups)
        kept = store.load()
        sample = np.array_split(list(kept), RECHECKED if self._has_users_code() else 1)
        again = dict(self._run(work, [int(part[-1]) for part in sample if part.size]))
        if any(encoded(result) != encoded(kept[position]) for position, result in again.items()):
            message = f"the code has changed since {self.store} was written: fitting all again"
            warnings.warn(message, LeakyBayesWarning, stacklevel=4)
            store.forget()
            kept = {}
        yield from kept.items()
        for position, result in self._run(
            work, [i for i in range(len(self.groups)) if i not in kept]
        ):
            if not isinstance(result, TrialsError):
                store.save(position, result)
            yield position, result

    def _has_users_code(self) -> bool:
        classes = (kind for c in self.candidates for kind in (type(c.model), c.kind))
        return not all(kind.__module__.startswith("leakybayes.") for kind in classes)

    def warn_if_stalled(self, converged: Sequence[bool]) -> None:
        """Name the groups whose search did not reach a peak."""
        stalled = {i: "the fit did not converge" for i, done in enumerate(converged) if not done}
        if stalled:
            warnings.warn(self._listing(stalled), LeakyBayesWarning, stacklevel=3)

    def provenance(self, kind: str, model: Any, **settings: Any) -> dict[str, Any]:
        """Return a result's attributes; `settings` are the verb's own arguments."""
        seed, engine = self.options.seed, self.options.engine
        settings |= {"by": self.by, "skip": self.skip}
        named = (
            find_column(self.trials, name, "fit")
            for c in self.candidates
            for name in (*c.options.covariates, *c.options.vary.values())
        )
        columns = sorted({*self.by, *named})
        return provenance(kind, model=model, seed=seed, engine=engine, **settings) | {
            "trials_sha256": fingerprint(self.trials, columns),
            "named_columns": json.dumps(columns),
            "skipped": int(self.skipped.sum()),
        }

    def _listing(self, reasons: dict[int, str]) -> str:
        lines = []
        for position, reason in list(reasons.items())[:MAX_LISTED]:
            labels = zip(self.by, self.groups[position].labels, strict=False)
            name = ", ".join(f"{column} {label}" for column, label in labels)
            lines.append(f"{name}: {reason}" if name else reason)
        more = len(reasons) - len(lines)
        return "; ".join(lines) + (f"; and {more} more" if more else "")


def fingerprint(trials: Trials, named: Sequence[str]) -> str:
    """Return a hash of the columns that a fit reads, which the type of a number does not change."""
    digest = hashlib.sha256()
    for column in sorted({*_FINGERPRINTED, *named} & set(trials.table.columns.tolist())):
        cells = trials.table[column]
        if pd.api.types.is_numeric_dtype(cells):
            values = np.asarray(cells.values, dtype=float)
            values = np.where(np.isnan(values), -np.pi, values)
        else:
            values = pd.factorize(cells)[0]
        digest.update(column.encode() + values.tobytes())
    return digest.hexdigest()


def rerun_arguments(result: xr.Dataset, trials: TrialsLike | None) -> dict[str, Any]:
    """Return the arguments that made a result, but for its model."""
    if trials is None:
        raise ParameterError("this result does not carry its trials: give the same trials again")
    settings, trials = stored(result, "settings"), Trials.of(trials)
    named = (*settings["by"], *json.loads(result.attrs.get("named_columns", "[]")))
    if (
        fingerprint(_skipping(trials, settings.get("skip"))[0], named)
        != result.attrs["trials_sha256"]
    ):
        raise TrialsError("these are not the trials that the result was made from")
    return settings | {name: result.attrs[name] for name in ("seed", "engine")} | {"trials": trials}


def quietly() -> warnings.catch_warnings:
    """Hold back warnings about subjects, where something else tells the user of them."""
    return warnings.catch_warnings(action="ignore", category=LeakyBayesWarning)


def _skipping(trials: Trials, skip: str | None) -> tuple[Trials, np.ndarray]:
    """Blank the responses of the rows that meet a condition, and mark them in the given order."""
    if skip is None:
        return trials, np.zeros(len(trials), dtype=bool)
    table = as_table(trials)
    skipped = rows_where(table, skip, option="skip")
    blanked = {name: table[name].mask(skipped) for name in _ANSWERS if name in table}
    return Trials(table.assign(**blanked)), skipped


def _guarded(work: Callable[[Subset], Result], group: Subset) -> Result | TrialsError:
    if not group.own.any():
        return TrialsError("every trial is skipped")
    try:
        return work(group)
    except TrialsError as error:
        return error
