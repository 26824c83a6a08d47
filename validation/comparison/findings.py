"""A comparison and a recovery, as tables and as sentences."""

import itertools
import json

import numpy as np
import pandas as pd
import xarray as xr

from leakybayes.validation.comparison.baseline import NO_LEARNING
from leakybayes.validation.fitting.subsets import PERSON

#: A protected exceedance probability from which the group is said to follow one model.
DECISIVE = 0.95
#: A model is said to be identifiable if it wins this share of the studies simulated from it.
IDENTIFIABLE = 0.8

CRITERIA = {"bic": "BIC", "aic": "AIC", "cross_validation": "cross-validation"}
_MEAN = "_group_mean"
_ONE_PERSON = ", as one person's: only the column subject tells people apart."


def fitted_rows(comparison: xr.Dataset, name: str) -> np.ndarray:
    """Return a variable as ``(subject, model)``, for the subjects who were fitted."""
    models = comparison.sizes["model"]
    fitted = comparison["n_trials"].values.reshape(-1, models)[:, 0] > 0
    return comparison[name].values.reshape(-1, models)[fitted]


def by_person(comparison: xr.Dataset, name: str) -> np.ndarray:
    """Return a variable as ``(person, model)``, summed over each person's conditions or runs."""
    kept = (comparison.attrs.get("person", PERSON), "model")
    parts = [dim for dim in comparison[name].dims if dim not in kept]
    summed = comparison[name].sum(parts, min_count=1) if parts else comparison[name]
    rows = summed.values.reshape(-1, comparison.sizes["model"])
    return rows[~np.isnan(rows[:, 0])]


def model_table(comparison: xr.Dataset) -> pd.DataFrame:
    """Return one row for each model, best first, with sums over subjects."""
    table = pd.DataFrame({"Model": comparison["model"], "Parameters": comparison["n_parameters"]})
    table["Log-likelihood"] = fitted_rows(comparison, "log_likelihood").sum(axis=0)
    if "held_out_log_likelihood" in comparison:
        table["Held out"] = fitted_rows(comparison, "held_out_log_likelihood").sum(axis=0)
    for name in ("aic", "bic"):
        total = fitted_rows(comparison, name).sum(axis=0)
        table[f"Δ{name.upper()}"] = total - total.min()
    winners = by_person(comparison, "log_evidence").argmax(axis=1)
    table["Best for"] = np.bincount(winners, minlength=len(table))
    table["Frequency"] = comparison["frequency"].values
    table["Protected exceedance"] = comparison["protected_exceedance"].values.round(4)
    return table.sort_values("Frequency", ascending=False, kind="stable")


def parameter_table(comparison: xr.Dataset) -> pd.DataFrame:
    """Return the median and quartiles over subjects of each model's parameters."""
    rows = []
    for index, model in enumerate(comparison["model"].values):
        for name in str(comparison["parameters"].values[index]).split():
            quartiles = np.nanquantile(fitted_rows(comparison, name)[:, index], [0.5, 0.25, 0.75])
            rows.append((model, name, *quartiles))
    columns = ["Model", "Parameter", "Median", "Lower quartile", "Upper quartile"]
    return pd.DataFrame(rows, columns=columns)


def group_table(result: xr.Dataset) -> pd.DataFrame:
    """Return the group's mean and SD of each parameter of a hierarchical fit or comparison."""
    rows = []
    each = result if "model" in result.dims else result.expand_dims("model")
    names = [str(name)[: -len(_MEAN)] for name in result if str(name).endswith(_MEAN)]
    for index, name in itertools.product(range(each.sizes["model"]), names):
        ends = itertools.product((_MEAN, "_group_sd"), ("", "_low", "_high"))
        numbers = [each[name + moment + end].values[index] for moment, end in ends]
        if not np.isnan(numbers[0]):
            rows.append((each["model"].values[index], name, *numbers))
    columns = ["Model", "Parameter", "Mean", "Mean low", "Mean high", "SD", "SD low", "SD high"]
    table = pd.DataFrame(rows, columns=columns)
    return table if "model" in result.dims else table.drop(columns="Model")


def recovery_table(recovery: xr.Dataset) -> pd.DataFrame:
    """Return how well each model's parameters were recovered."""
    table = recovery[["bias", "sd", "correlation", "coverage"]].to_dataframe().dropna(how="all")
    return table.reset_index().rename(columns=lambda name: "SD" if name == "sd" else name.title())


def comparison_finding(comparison: xr.Dataset) -> str:
    """Say which model explains the participants, and how many could not be fitted."""
    statuses = comparison["status"].isel(model=0)
    lost = sum(status.startswith("not fitted") for status in statuses.values.ravel())
    person = comparison.attrs["person"]
    whole = statuses.dims == (person,)
    parts = " and ".join(str(dim) for dim in statuses.dims if dim != person)
    sentences = [_winner(comparison)]
    if not whole:
        sentences.append(
            f"Evidence is summed over {parts}"
            + (" within each participant." if person in statuses.dims else _ONE_PERSON)
        )
    if lost:
        sentences.append(f"{lost} {'more' if whole else 'of the parts'} could not be fitted.")
    return " ".join(sentences)


def lapse_finding(fits: xr.Dataset) -> str:
    """Say how many responses one model's fits take for lapses."""
    lapses, scored = (float(fits[name].sum()) for name in ("n_lapses", "n_trials"))
    return f"Lapses: an estimated {lapses:,.0f} of {scored:,.0f} responses."


def _winner(comparison: xr.Dataset) -> str:
    table, evidence = model_table(comparison), by_person(comparison, "log_evidence")
    count = len(evidence)
    best, people = table.iloc[0], f"{count} participant{'s' * (count > 1)}"
    if len(table) == 1:
        return f"{best['Model']} was fitted to {people}. No other model was compared with it."
    criterion = CRITERIA[json.loads(comparison.attrs["settings"])["criterion"]]
    if comparison.attrs["best"] == NO_LEARNING:
        totals = pd.Series(evidence.sum(axis=0), comparison["model"].values)
        gaps = totals.drop(NO_LEARNING) - totals[NO_LEARNING]
        wins = table.set_index("Model")["Best for"][NO_LEARNING]
        return (
            f"No model beats no learning. By {criterion}, responses that owe nothing to the trials "
            f"are the best account of {wins} of {people}. The best of the rest, {gaps.idxmax()}, "
            f"has a summed log evidence {abs(gaps.max()):,.1f} nats "
            f"{'higher' if gaps.max() > 0 else 'lower'}."
        )
    if count == 1:
        first, second = np.sort(evidence[0])[::-1][:2]
        return (
            f"By {criterion}, {best['Model']} explains the one participant best, with a log "
            f"evidence {first - second:,.1f} nats above that of {table['Model'].iloc[1]}."
        )
    chance = best["Protected exceedance"]
    support = (
        f"the best by {criterion} for {best['Best for']} of {people}, with a protected "
        f"exceedance probability of {'over 0.999' if chance > 0.999 else format(chance, '.3f')}"
    )
    if chance >= DECISIVE:
        return (
            f"Of the {len(table)} models, {best['Model']} explains the group best: it is {support}."
        )
    return f"No model is a clear winner. {best['Model']} leads: it is {support}."


def recovery_finding(recovery: xr.Dataset, best: str) -> str:
    """Say whether these trials could have told the models apart."""
    shares = recovery["group_confusion"].values
    names = list(recovery["selected"].values)
    repeats, doubts = recovery.sizes["repeat"], []
    for index in np.flatnonzero(shares.diagonal() < IDENTIFIABLE):
        others = np.where(np.arange(len(names)) == index, 0, shares[index])
        taken = f" and most often taken for {names[others.argmax()]}" if others.any() else ""
        doubts.append(f"{names[index]} was found in {shares[index, index]:.0%}{taken}")
    studies = f"{repeats} stud{'ies' if repeats > 1 else 'y'} simulated from each model's fits"
    if not doubts:
        return (
            f"The design could have told: in {studies}, the true model was found in "
            f"{'at least ' * int(shares.diagonal().min() < 1)}{shares.diagonal().min():.0%}."
        )
    false_wins = np.delete(shares[:, names.index(best)], names.index(best)).max(initial=0)
    safe = f" No other model was ever taken for {best}." if false_wins == 0 else ""
    return f"The design cannot tell every model apart: in {studies}, {'; '.join(doubts)}.{safe}"
