"""Fits as rows of a table, and the fit of every epoch."""

import pandas as pd

from leakybayes.validation.fitting.estimate import Estimate
from leakybayes.validation.switch.experiment import Experiment


def estimate_row(found: Estimate) -> dict[str, object]:
    """Return each parameter with its interval, and the flags, under the names that `fit` uses."""
    row: dict[str, object] = {}
    for free, value, low, high in zip(
        found.parameters, found.values, found.low, found.high, strict=True
    ):
        row |= {free.name: value, f"{free.name}_low": low, f"{free.name}_high": high}
    bounded = [free.name for free, hit in zip(found.parameters, found.at_bound, strict=True) if hit]
    return row | {
        "log_likelihood": found.log_likelihood,
        "n_trials": found.n_trials,
        "converged": found.converged,
        "at_bound": ", ".join(bounded),
    }


def epoch_fits(experiment: Experiment) -> pd.DataFrame:
    """Fit noise and offset to each epoch, given its own prior and cost (Figures S11 and S12)."""
    return pd.DataFrame(
        {"subject": epoch.subject, "session": epoch.session, "condition": epoch.condition}
        | estimate_row(experiment.fit(epoch)[1])
        for epoch in experiment.epochs
    )
