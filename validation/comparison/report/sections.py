"""The sections of a fit report."""

import json
from collections.abc import Mapping

import pandas as pd
import xarray as xr

from leakybayes.trials import Trials
from leakybayes.validation.comparison import findings
from leakybayes.validation.comparison.baseline import NO_LEARNING
from leakybayes.validation.comparison.plots import plot_comparison, plot_confusion, plot_recovery
from leakybayes.validation.fitting.candidates import Candidate
from leakybayes.validation.fitting.plots import plot_fit
from leakybayes.validation.report import Figure, Section, Table

MAX_ROWS = 200
MAX_ROW_LIST = 300

Blocks = list[str | Figure | Table]


def models_section(comparison: xr.Dataset) -> Section:
    settings = json.loads(comparison.attrs["settings"])
    caption = (
        "Sums over participants; Δ is the distance from the lowest. Frequency is the estimated "
        "share of people who follow each model. Protected exceedance is the probability that a "
        "model is the most common, allowing that none may be. No learning is the baseline that a "
        "winner has to beat."
    )
    if settings["folds"]:
        caption += (
            f" Held out is the log-likelihood under {settings['folds']}-fold cross-validation."
        )
    blocks: Blocks = [Table(findings.model_table(comparison), caption, "models")]
    if comparison.sizes["model"] > 1:
        caption = (
            f"a: one dot a participant, by {findings.CRITERIA[settings['criterion']]}; a dot to "
            "the right of the line favours that row's model. b: random-effects selection."
        )
        blocks.append(Figure("comparison", plot_comparison(comparison), caption))
    return Section("Which model", blocks)


def definitions_section(candidates: Mapping[str, Candidate], comparison: xr.Dataset) -> Section:
    rows = []
    for (name, chosen), free in zip(
        candidates.items(), comparison["parameters"].values, strict=True
    ):
        model = chosen.model
        given = [f"{field} = {getattr(model, field)!r}" for field in sorted(model.model_fields_set)]
        options = chosen.options
        given += [
            f"{name} = {value:g}"
            for name, value in options.fixed.items()
            if name not in chosen.shared
        ]
        given += [f"coding = {options.coding}"] * (options.coding != "outcome")
        meaning = (type(model).__doc__ or type(model).__name__).splitlines()[0].replace("`", "")
        rows.append((name, meaning, ", ".join(free.split()), "; ".join(given)))
    table = pd.DataFrame(rows, columns=["Model", "What it is", "Fitted", "Set, unless fitted"])
    shared = json.loads(comparison.attrs["settings"])["fixed"]
    held = "".join(f"In every model, {name} is {value:g}. " for name, value in shared.items())
    return Section("The models", [Table(table, f"{held}Other parameters have their defaults.")])


def recovery_section(recovery: xr.Dataset) -> Section:
    times = "once" if recovery.sizes["repeat"] == 1 else f"{recovery.sizes['repeat']} times"
    blocks: Blocks = [
        f"Each model was simulated {times} on every participant's own "
        "trials, at the values fitted to that participant, and all models were fitted to the "
        "result. Simulated response noise is independent from trial to trial. People's often is "
        "not, so read these figures as the best that the design can do."
    ]
    if recovery.sizes["selected"] > 1:
        caption = (
            "How often each model was selected. A model whose fitted values make it act like a "
            "simpler one is rightly taken for that one."
        )
        blocks.append(Figure("confusion", plot_confusion(recovery), caption))
    if recovery.sizes["parameter"]:
        caption = (
            "Bias and SD are those of recovered − true. Coverage is the share of 95% intervals "
            "that held the true value."
        )
        blocks += [
            Figure("recovery", plot_recovery(recovery), "One dot a simulated participant."),
            Table(findings.recovery_table(recovery), caption, "recovery"),
        ]
    return Section("Could the design have told?", blocks)


def parameters_section(comparison: xr.Dataset) -> Section:
    caption = "Fitted values over participants, with times in ms. fits.csv has every fit."
    blocks: Blocks = [Table(findings.parameter_table(comparison), caption, "parameters")]
    if len(group := findings.group_table(comparison)):
        caption = (
            "The group's distribution, estimated together with its members, with 95% intervals. "
            "Each participant's values are drawn towards its mean."
        )
        blocks.append(Table(group, caption, "group"))
    best = comparison.sel(model=comparison.attrs["best"], drop=True)
    if best["n_parameters"] and comparison.attrs["best"] != NO_LEARNING:
        caption = f"Each participant's fit of {comparison.attrs['best']}, with 95% intervals."
        blocks.append(Figure("parameters", plot_fit(best), caption))
    simulated = [str(name) for name in comparison if str(name).endswith("_simulation_error")]
    if simulated:
        errors = comparison[simulated].to_dataframe().groupby("model", sort=False).median()
        errors = errors.dropna(how="all").rename(columns=lambda name: name.rsplit("_", 2)[0])
        caption = "Simulation error: how far another seed would move a circuit's fit (median SD)."
        blocks.append(Table(errors.reset_index(), caption))
    return Section("Parameters", blocks)


def trials_section(trials: Trials, comparison: xr.Dataset, column: str) -> Section:
    scored = findings.fitted_rows(comparison, "n_trials")[:, 0].sum()
    skipped = comparison.attrs["skipped"]
    condition = json.loads(comparison.attrs["settings"])["skip"]
    best = comparison.attrs["best"]
    blocks: Blocks = [
        f"Of {len(trials):,} trials, {scored:,} were scored. "
        + f"{skipped:,} were skipped, because {condition}. " * bool(condition)
        + f"{trials.table[column].isna().sum() - skipped:,} had no {column}. A model sees such "
        "trials, but is not scored on them.",
        f"Under {best}: {findings.lapse_finding(comparison.sel(model=best)).lower()}",
    ]
    if excluded := trials.table.attrs.get("excluded"):
        rows = pd.DataFrame(excluded).rename(columns=str.title)
        rows["Rows"] = [
            text[:MAX_ROW_LIST] + "…" * (len(text) > MAX_ROW_LIST) for text in rows["Rows"]
        ]
        caption = "Rows left out when the files were read. excluded.csv lists them all."
        blocks.append(Table(rows.head(MAX_ROWS), caption))

    flags = comparison["status"].to_dataframe().reset_index()
    flags = flags[~flags["status"].isin(["ok", "no trials"])]
    lost = flags["status"].str.startswith("not fitted")
    if lost.any():
        rows = flags[lost].drop(columns="model").drop_duplicates()
        blocks.append(Table(rows.head(MAX_ROWS), "Participants left out of every result."))
    if not lost.all():
        kinds = flags[~lost].assign(status=flags["status"].str.split("; ")).explode("status")
        kinds["status"] = kinds["status"].str.replace(r" (of [-\d]|\().*", "", regex=True)
        rows = kinds.groupby(["model", "status"], sort=False).size().reset_index()
        caption = (
            "Flags on the fits; fits.csv says whose. A parameter at a bound is one that the data "
            "do not pin down, or that the model would rather take further."
        )
        blocks.append(Table(rows.set_axis(["Model", "Flag", "Participants"], axis=1), caption))
    return Section("Trials and flags", blocks)
