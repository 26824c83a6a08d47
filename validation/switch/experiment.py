"""A table of trials, cut into the switches that it holds."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from leakybayes.errors import ParameterError, TrialsError
from leakybayes.observers.timing import BLS, MagnitudeObserver, RotationObserver
from leakybayes.tasks.timing import (
    Empirical,
    MetamerSchedule,
    QuadraticCost,
    Reproduction,
    Rotation,
)
from leakybayes.trials import Trials, TrialsLike
from leakybayes.validation.fitting.estimate import Estimate, estimate
from leakybayes.validation.fitting.likelihood import FitOptions
from leakybayes.validation.fitting.timing import TimingLikelihood

Value = TypeVar("Value")
COST_FIELDS = {"cost_shift": "shift", "reward_peak": "peak", "reward_curvature": "curvature"}


@dataclass(frozen=True)
class Epoch:
    """A run of one session's trials under one prior and cost."""

    subject: Hashable
    session: Hashable
    condition: str
    task: Reproduction
    trials: pd.DataFrame

    @property
    def stimuli(self) -> np.ndarray:
        return self.trials["stimulus"].to_numpy(float)

    @property
    def responses(self) -> np.ndarray:
        return self.trials["response"].to_numpy(float)


@dataclass(frozen=True)
class Switch:
    """The two epochs of one session, and the observer whose noise is that subject's."""

    before: Epoch
    after: Epoch
    observer: MagnitudeObserver

    @property
    def labels(self) -> dict[str, Any]:
        """`subject`, `session`, and `direction`: ``"to metamer"`` or ``"to original"``."""
        after = self.after
        return {
            "subject": after.subject,
            "session": after.session,
            "direction": f"to {after.condition}",
        }


class Experiment:
    """Trials with `stimulus`, `response` and `cost_shift`; a switch is where that shift changes.

    Parameters
    ----------
    trials
        A table, or a result of `simulate`. `subject` and `session` are optional; a session holds
        one switch or none. Repeats of a simulation count as subjects.
    schedule
        The two priors: one `MetamerSchedule`, or one for each subject. Left out, each prior is the
        subject's own stimuli in that condition.
    observer
        A `BLS` or `RotationObserver`, or one for each subject, whose noise, offset and lapses score
        the trials. Left out, it is fitted to each subject's first epoch; as in the paper, the
        offset is then dropped for intervals and kept for rotations.
    lapses
        Whether fits include a lapse rate. The paper's do not.

    Examples
    --------
    >>> import leakybayes as lb
    >>> design = lb.observers.design_metamer(lb.observers.BLS(wm=0.16), shift=-150)
    >>> run = lb.simulate(design.observer, design.schedule().sample(seed=1), seed=1)
    >>> [switch.labels["direction"] for switch in Experiment(run, design.schedule()).switches]
    ['to metamer', 'to original', 'to metamer', 'to original']
    """

    def __init__(
        self,
        trials: TrialsLike,
        schedule: MetamerSchedule | Mapping[Any, MetamerSchedule] | None = None,
        observer: MagnitudeObserver | Mapping[Any, MagnitudeObserver] | None = None,
        *,
        lapses: bool = True,
    ) -> None:
        trials = Trials.of(trials)
        trials.bounds_of(["subject", "session"])
        checked = {
            name: trials.numbers(name, missing_ok=name == "response")
            for name in ("stimulus", "response", "cost_shift")
        }
        labels = {name: 1 for name in ("subject", "session") if name not in trials}
        self.lapses = lapses
        self.epochs: list[Epoch] = []
        self.switches: list[Switch] = []
        self.schedules: dict[Hashable, MetamerSchedule] = {}
        self.observers: dict[Hashable, MagnitudeObserver] = {}
        for subject, own in trials.table.assign(**checked, **labels).groupby("subject", sort=False):
            given = _for_subject(observer, subject, "observer")
            design = _for_subject(schedule, subject, "schedule") or _observed_schedule(own, given)
            self.schedules[subject] = design
            sessions = [_epochs(rows, design) for _, rows in own.groupby("session", sort=False)]
            self.observers[subject] = given = given or self._fitted_observer(sessions[0][0])
            self.epochs += [epoch for epochs in sessions for epoch in epochs]
            self.switches += [
                Switch(pair[0], pair[1], given) for pair in sessions if len(pair) == 2
            ]
        if not self.switches:
            raise TrialsError(
                "column 'cost_shift' never changes within a session: there is no switch"
            )

    def fit(self, epoch: Epoch, *, intervals: bool = True) -> tuple[MagnitudeObserver, Estimate]:
        """Fit the noise and offset of an observer who knows the epoch's prior and cost."""
        kind = RotationObserver if isinstance(epoch.task, Rotation) else BLS
        model = kind().knowing(epoch.task)
        options = FitOptions(free=None if self.lapses else (*kind.noise_names, "offset"))
        try:
            likelihood = TimingLikelihood(model, Trials(epoch.trials), options)
            found = estimate(likelihood, intervals="curvature" if intervals else "none")
        except TrialsError as error:
            raise TrialsError(
                f"subject {epoch.subject}, session {epoch.session}: {error}"
            ) from None
        return model.replace(**found.named()), found

    def _fitted_observer(self, epoch: Epoch) -> MagnitudeObserver:
        observer = self.fit(epoch, intervals=False)[0]
        return observer.replace(offset=0) if observer.scalar else observer


def _for_subject(given: Value | Mapping[Any, Value], subject: Hashable, name: str) -> Value:
    if not isinstance(given, Mapping):
        return given
    if subject not in given:
        raise ParameterError(f"there is no {name} for subject {subject}")
    return given[subject]


def _observed_schedule(trials: pd.DataFrame, observer: MagnitudeObserver | None) -> MetamerSchedule:
    """Take the trials with the least shift as the original, and the rest as its metamer."""
    shifts, task = trials["cost_shift"], (observer or BLS).task()
    in_original = shifts.abs() == shifts.abs().min()
    original, metamer = (
        task.replace(
            prior=Empirical.of(rows["stimulus"].to_numpy()),
            **{"cost.shift": rows["cost_shift"].iloc[0]},
        )
        for rows in (trials[in_original], trials if in_original.all() else trials[~in_original])
    )
    return MetamerSchedule(original=original, metamer=metamer)


def _epochs(session: pd.DataFrame, schedule: MetamerSchedule) -> list[Epoch]:
    shifts = session["cost_shift"].to_numpy()
    subject, label = session["subject"].iloc[0], session["session"].iloc[0]
    starts = np.flatnonzero(np.diff(shifts, prepend=np.nan) != 0)
    in_original = np.isclose(shifts[starts], schedule.original.cost.shift)
    if len(starts) > 2 or (len(starts) == 2 and in_original.sum() != 1):
        raise TrialsError(
            f"subject {subject}, session {label}: 'cost_shift' runs through "
            f"{shifts[starts[:4]].tolist()}; a session may switch once, to or from the original's "
            f"{schedule.original.cost.shift:g}"
        )
    epochs = []
    for start, stop, original in zip(starts, [*starts[1:], len(shifts)], in_original, strict=True):
        rows, task = session.iloc[start:stop], schedule.original if original else schedule.metamer
        if isinstance(task.cost, QuadraticCost):  # The table says what was really paid.
            paid = {
                field: rows[name].iloc[0] for name, field in COST_FIELDS.items() if name in rows
            }
            unscaled = {"scale": 1} if "curvature" in paid else {}
            task = task.replace(cost=task.cost.replace(**paid, **unscaled))
        epochs.append(Epoch(subject, label, "original" if original else "metamer", task, rows))
    return epochs
