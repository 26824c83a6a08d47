"""The numbers behind Figure S5c."""

import pandas as pd

from leakybayes.validation.suites.rl import claims, runs
from leakybayes.validation.suites.rl.runs import Panels
from leakybayes.validation.switch import time_course

EDGES = (0, 25, 50, 100, runs.AFTER)


def time_bins(panels: Panels) -> pd.DataFrame:
    """Return the change in log p(optimal): a row for each learner and a column for each bin."""
    rows = []
    for title, learners in panels.items():
        for name, scores in learners.items():
            row = {"Learner": name if name in ("People", "Timing circuit") else _name(title, name)}
            for start, stop, mean, sem, _ in time_course(scores, "log_p_excess", EDGES).to_numpy():
                row[f"{start:.0f}–{stop:.0f}"] = f"{mean:.2f} ± {sem:.2f}".replace("-", "−")
            rows.append(row)
    return pd.DataFrame(rows)


def findings(agents: Panels, people: pd.DataFrame | None) -> pd.DataFrame:
    """Return what the checks measure, for each setting apart."""
    rows = []
    for title, settings in agents.items():
        for name, scores in settings.items():
            row = {"Learner": _name(title, name), "Early, from 0": claims.weakest_dip([scores])}
            if people is not None:
                row["Late, from people"] = claims.weakest_lag([scores], runs.to_metamer(people))
                row["Late, from people in both directions"] = claims.weakest_lag([scores], people)
            rows.append(row)
    return pd.DataFrame(rows)


def _name(learner: str, setting: str) -> str:
    return f"{learner}: {setting.lower()}"
