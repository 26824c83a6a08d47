"""The MATLAB file of Sohn & Jazayeri, PNAS 2021: 11 people, two tasks, up to five sessions."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from leakybayes.errors import FileFormatError, ParameterError
from leakybayes.files import PathLike
from leakybayes.parameters import unknown_name
from leakybayes.tasks.datasets.download import FILE_NAME
from leakybayes.tasks.matlab import load_matlab
from leakybayes.tasks.timing import MetamerSchedule, Mixture, ReadySetGo, Reproduction, Rotation

#: The authors' names for the stimulus, the response and the cost shift.
TRIAL_FIELDS = {"rsg": ("ts", "tp", "deltaT"), "vmr": ("xs", "xp", "deltaX")}
FIT_FIELDS = {
    "rsg": {"wm": "wm", "wp": "wp", "offset": "offset"},
    "vmr": {"sigma_m": "sigmaM", "sigma_p": "sigmaP", "offset": "offset"},
}
DENSITY_FIELDS = {
    "author_p_optimal": "pOptimal",
    "author_p_prior_sensitive": "pPriorSensitive",
    "author_p_cost_sensitive": "pCostSensitive",
}
TAU_FIELDS = {"tau_mean": "tauMu", "tau_shift": "tauDeltaT", "tau_sd": "tauSigma"}
PEAKS = {"rsg": 99.9999, "vmr": 99.99}
#: The file does not hold the rotation priors. These two people's mean was not the paper's −12°.
ROTATION_MEANS = {1: -15.0, 2: -15.0}
ROTATION_METAMER_RISE = 10.0

Record = dict[str, Any]


@dataclass(frozen=True)
class Sohn2021:
    """One task's trials and design, and what the authors computed from them."""

    path: Path
    #: `subject`, `session`, `condition`, `stimulus`, `response`, `reward`, the cost columns, and
    #: the authors' density of each response under each policy (``author_p_optimal``, ...).
    trials: pd.DataFrame
    #: Each subject's priors. The costs varied between sessions, and are in `trials`.
    schedules: dict[int, MetamerSchedule]
    #: A row for each `subject`, `session` and `condition`.
    author_fits: pd.DataFrame
    #: A row for each `subject` and `session` that has time constants.
    author_time_constants: pd.DataFrame


def read_sohn2021(path: PathLike, task: Literal["rsg", "vmr"] = "rsg") -> Sohn2021:
    """Read Ready-Set-Go (``"rsg"``, ms) or visuomotor rotation (``"vmr"``, degrees).

    `path` is the authors' .mat file, its folder, or the folder above one named ``sohn2021``.
    The authors have already removed outliers.
    """
    if task not in TRIAL_FIELDS:
        raise ParameterError(unknown_name("task", task, TRIAL_FIELDS))
    file = _find(Path(path))
    tables, fits, taus, schedules = [], [], [], {}
    try:
        for subject, session, record in _records(file, task):
            labels = {"subject": subject, "session": session}
            table = _trials(record, task)
            tables.append(pd.DataFrame(labels, index=table.index).join(table))
            for epoch, condition in enumerate(table["condition"].unique()):
                values = {ours: record[name][epoch] for ours, name in FIT_FIELDS[task].items()}
                fits.append(labels | {"condition": condition} | values)
            if "tauMu" in record:
                taus.append(labels | {ours: record[name][0] for ours, name in TAU_FIELDS.items()})
            if subject not in schedules and table["cost_shift"].any():
                schedules[subject] = _schedule(record, table, task, subject)
    except (KeyError, IndexError, TypeError, AttributeError) as error:
        raise FileFormatError(f"{file} is not laid out like {FILE_NAME}: {error!r}") from error
    trials = pd.concat(tables, ignore_index=True)
    return Sohn2021(file, trials, schedules, pd.DataFrame(fits), pd.DataFrame(taus))


def _find(path: Path) -> Path:
    for candidate in (path, path / FILE_NAME, path / "sohn2021" / FILE_NAME):
        if candidate.is_file():
            return candidate
    raise FileNotFoundError(f"there is no {FILE_NAME} at {path}; `leakybayes download` fetches it")


def _records(file: Path, task: str) -> Iterator[tuple[int, int, Record]]:
    """Yield each session's fields. Numbers become floats: some are stored as unsigned bytes."""
    contents = load_matlab(file)
    for subject, sessions in enumerate(contents[f"data_{task.upper()}"].ravel(), start=1):
        for session, struct in enumerate(sessions.ravel(), start=1):
            if isinstance(struct, np.ndarray) and struct.size:
                fields = {name: struct[name].item() for name in struct.dtype.names}
                for name, value in fields.items():
                    if isinstance(value, np.ndarray) and value.dtype.kind in "fiu":
                        fields[name] = value.astype(float).ravel()
                if fields[TRIAL_FIELDS[task][0]].size:
                    yield subject, session, fields


def _trials(record: Record, task: str) -> pd.DataFrame:
    stimulus, response, delta = (record[name] for name in TRIAL_FIELDS[task])
    shift, reward = 0.0 - np.abs(delta), record["reward"]
    # The stored k is not always the one that was used, so the rewards give the curvature.
    curvature = pd.Series((PEAKS[task] - reward) / (response - stimulus - shift) ** 2)
    table = pd.DataFrame(
        {
            "condition": np.where(shift == 0, "original", "metamer"),
            "stimulus": stimulus,
            "response": response,
            "reward": reward,
            "cost_shift": shift,
            "reward_peak": PEAKS[task],
            "reward_curvature": curvature.groupby(shift).transform("median"),
            "reward_truncated": int(task == "rsg"),
        }
    )
    for ours, name in DENSITY_FIELDS.items():
        density = record.get(name, [])  # Those that start at the switch are shorter.
        table[ours] = np.r_[np.full(len(table) - len(density), np.nan), density]
    return table


def _schedule(record: Record, table: pd.DataFrame, task: str, subject: int) -> MetamerSchedule:
    original: Reproduction
    metamer: Reproduction
    if task == "rsg":
        original, mixture = ReadySetGo(), record["GMM"].properties
        prior = Mixture(
            weights=mixture["PComponents"], means=mixture["mu"], sds=np.sqrt(mixture["Sigma"])
        )
        metamer = original.replace(prior=prior)
    else:
        original = Rotation()
        mean = ROTATION_MEANS.get(subject, round(original.prior.moments()[0]))
        original = original.replace(**{"prior.mean": mean})
        metamer = original.replace(**{"prior.mean": mean + ROTATION_METAMER_RISE})
    costs = table.groupby("condition")[["cost_shift", "reward_curvature"]].first()
    original, metamer = (
        pair.replace(**{"cost.shift": shift, "cost.curvature": curvature, "cost.peak": PEAKS[task]})
        for pair, (shift, curvature) in (
            (original, costs.loc["original"]),
            (metamer, costs.loc["metamer"]),
        )
    )
    return MetamerSchedule(original=original, metamer=metamer)
