"""A model, a table of trials and a grouping: what `fit`, `compare` and `recover` all start from."""

import concurrent.futures
import dataclasses
import functools
import importlib
import warnings
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pandas as pd

from leakybayes.errors import LeakyBayesWarning, ParameterError, TrialsError, UnsupportedError
from leakybayes.model import Model
from leakybayes.parallel import run_jobs
from leakybayes.progress import progress_bar
from leakybayes.trials import RESTART_COLUMNS, Trials
from leakybayes.validation.fitting.free import choose
from leakybayes.validation.fitting.likelihood import FitOptions, Likelihood

Result = TypeVar("Result")

#: The label of the one group when trials are not split.
EVERYONE = "all"
MAX_LISTED = 5

#: For each model class, by name, the module and class of its likelihood. They load when needed.
LIKELIHOODS = {
    "SequenceModel": ("sequences", "SequenceLikelihood"),
    "BLS": ("timing", "TimingLikelihood"),
    "RotationObserver": ("timing", "TimingLikelihood"),
}


def likelihood_class(model: Model) -> type[Likelihood]:
    """Return the likelihood that fits this model."""
    for ancestor in type(model).__mro__:
        if ancestor.__name__ in LIKELIHOODS:
            module, name = LIKELIHOODS[ancestor.__name__]
            return getattr(importlib.import_module(f"{__package__}.{module}"), name)
    raise UnsupportedError(
        f"{type(model).__name__} has no likelihood; give fit one of your own with likelihood="
    )


@dataclass(frozen=True)
class Candidate:
    """A model with the way it is to be fitted."""

    model: Model
    options: FitOptions
    kind: type[Likelihood]

    def likelihood(self, trials: Trials) -> Likelihood:
        """Return the likelihood on these trials, with the user's bounds in force."""
        likelihood = self.kind(self.model, trials, self.options)
        narrowed = {}
        for free in choose(likelihood.parameters, list(self.options.bounds), "bounds"):
            low, high = self.options.bounds[free.name]
            if not free.low <= low < high <= free.high:
                raise ParameterError(
                    f"bounds: {free.name} should be (low, high) within "
                    f"{free.low:g} to {free.high:g} (got {(low, high)})"
                )
            starts = tuple(sorted({min(max(start, low), high) for start in free.starts}))
            narrowed[free.name] = dataclasses.replace(free, low=low, high=high, starts=starts)
        likelihood.parameters = tuple(narrowed.get(f.name, f) for f in likelihood.parameters)
        return likelihood


@dataclass(frozen=True)
class Group:
    """The trials fitted together. A learner also sees rows that are not `own`."""

    labels: tuple[Hashable, ...]
    trials: Trials
    own: np.ndarray
    #: Where its rows stand in the table that the user gave.
    positions: np.ndarray


def grouping(trials: Trials, by: str | Sequence[str] | None) -> tuple[str, ...]:
    """Return the columns that split the trials: by default `subject`, if there is one."""
    if by is None:
        return ("subject",) if "subject" in trials else ()
    return (by,) if isinstance(by, str) else tuple(dict.fromkeys(by))


def split(trials: Trials, by: tuple[str, ...], *, learns: bool) -> list[Group]:
    """Split the trials. For a model that `learns`, a group keeps each sequence it touches whole."""
    everything = np.arange(len(trials))
    given = everything if trials.given_positions is None else trials.given_positions
    if not by:
        return [Group((EVERYONE,), trials, np.ones(len(trials), dtype=bool), given)]
    codes = np.zeros(len(trials), dtype=np.int64)
    for column in by:
        codes = pd.factorize(codes * len(trials) + trials._codes(column))[0]
    order = np.argsort(codes, kind="stable")
    members = np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)
    cuts_sequences = learns and not set(by) <= set(RESTART_COLUMNS)
    cells = [trials.table[column].array for column in by]
    groups = []
    for own in members:
        rows = own
        if cuts_sequences:
            bounds = trials.bounds
            touched = np.unique(np.searchsorted(bounds, own, side="right") - 1)
            rows = np.concatenate([everything[bounds[i] : bounds[i + 1]] for i in touched])
        part = trials if rows.size == len(trials) else Trials(trials.table.take(rows))
        labels = tuple(column[own[0]] for column in cells)
        groups.append(Group(labels, part, codes[rows] == codes[own[0]], given[rows]))
    return groups


def each_group(
    work: Callable[[Group], Result],
    groups: Sequence[Group],
    by: tuple[str, ...],
    *,
    label: str,
    workers: int,
    executor: concurrent.futures.Executor | None,
    progress: bool,
) -> list[Result | TrialsError]:
    """Do `work` on every group. A group's bad trials are its result, unless all groups fail."""
    finished = {}
    guarded = functools.partial(_guarded, work)
    with progress_bar(label, len(groups), show=progress) as advance:
        for position, result in run_jobs(guarded, groups, workers=workers, executor=executor):
            finished[position] = result
            advance(1)
    results = [finished[position] for position in range(len(groups))]
    failures = [
        (describe(by, group), str(result))
        for group, result in zip(groups, results, strict=True)
        if isinstance(result, TrialsError)
    ]
    if len(failures) == len(groups):
        if len({reason for _, reason in failures}) == 1:
            raise TrialsError(failures[0][1])
        raise TrialsError(f"nothing could be fitted. {listing(failures)}")
    if failures:
        message = f"{len(failures)} of {len(groups)} could not be fitted. {listing(failures)}"
        warnings.warn(message, LeakyBayesWarning, stacklevel=3)
    return results


def describe(by: tuple[str, ...], group: Group) -> str:
    """Name a group, as in ``subject 3, session 2``."""
    names = [f"{column} {label}" for column, label in zip(by, group.labels, strict=False)]
    return ", ".join(names) or "the trials"


def listing(reasons: Sequence[tuple[str, str]]) -> str:
    """Join the first few ``(group, reason)`` pairs in one sentence."""
    listed = "; ".join(f"{name}: {reason}" for name, reason in reasons[:MAX_LISTED])
    return listed + (f"; and {len(reasons) - MAX_LISTED} more" if len(reasons) > MAX_LISTED else "")


def _guarded(work: Callable[[Group], Result], group: Group) -> Result | TrialsError:
    try:
        return work(group)
    except TrialsError as error:
        return error
