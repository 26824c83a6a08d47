"""People beside the fitted models, simulated on the same trials."""

import functools
from collections.abc import Mapping

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from leakybayes.observers.sequences.report import ProbabilityReport
from leakybayes.seeds import random_stream
from leakybayes.validation import plots
from leakybayes.validation.comparison.baseline import NO_LEARNING
from leakybayes.validation.comparison.plots import colour_of, short
from leakybayes.validation.comparison.report.signatures import (
    MagnitudeSignatures,
    Panel,
    SequenceSignatures,
    Signatures,
)
from leakybayes.validation.comparison.rivals import likelihoods
from leakybayes.validation.fitting.candidates import Candidate
from leakybayes.validation.fitting.responses import MAGNITUDE, RESPONSE_MODELS
from leakybayes.validation.fitting.study import Study, quietly
from leakybayes.validation.fitting.subsets import Subset
from leakybayes.validation.report import Figure

#: About this many subjects are simulated for each model, and none more often than this.
SIMULATED = 200
MAX_REPEATS = 20


def behaviour_figure(
    study: Study, candidates: Mapping[str, Candidate], comparison: xr.Dataset, column: str
) -> Figure:
    """Draw the signatures of the fitted subjects and of their simulations."""
    signatures: Signatures
    if column == MAGNITUDE:
        first = np.flatnonzero(comparison["n_trials"].values[study.layout.places][:, 0])[0]
        units = [each.unit for each in likelihoods(candidates, study.groups[first].trials)]
        signatures = MagnitudeSignatures(study.trials, next(filter(None, units), ""))
    else:
        signatures = SequenceSignatures(
            study.trials, RESPONSE_MODELS.get(column, ProbabilityReport)
        )
    fitted = {
        name: comparison[name].values[study.layout.places]
        for name in ("log_likelihood", *" ".join(comparison["parameters"].values).split())
    }
    values = {
        group.labels: {name: table[index] for name, table in fitted.items()}
        for index, group in enumerate(study.groups)
    }
    repeats = min(1 + SIMULATED // len(study.groups), MAX_REPEATS)
    work = functools.partial(_measure_group, candidates, signatures, values, repeats)
    with quietly():  # `compare` has already named the subjects who cannot be fitted.
        results = study.each_group(work, "Simulating")
    parts: dict[int, list] = {}
    for person, found in zip(study.layout.people(), results, strict=True):
        if isinstance(found, list):
            parts.setdefault(person, []).append(found)
    measured = [
        [
            np.ma.masked_invalid(panel).mean(axis=0).filled(np.nan)
            for panel in zip(*own, strict=True)
        ]
        for own in parts.values()
    ]

    figure, grid = plots.new_figure(2, 2, height=3.0)
    for index, (axes, panel) in enumerate(zip(grid.ravel(), signatures.panels, strict=True)):
        _draw(
            axes,
            panel,
            np.array([found[index] for found in measured]),
            list(candidates),
            index == 0,
        )
    plots.letter_panels(figure)
    caption = (
        f"People (black; mean and standard error over {len(measured)}) and each model, simulated "
        f"at each person's own fit on their own trials. {signatures.caption}"
    )
    return Figure("data-against-simulations", figure, caption)


def _measure_group(
    candidates: Mapping[str, Candidate],
    signatures: Signatures,
    values: Mapping[tuple, Mapping[str, np.ndarray]],
    repeats: int,
    group: Subset,
) -> list[np.ndarray] | None:
    """Return each panel's ``(source, x)``: the person, then the mean simulation of each model."""
    own = values[group.labels]
    if np.isnan(own["log_likelihood"]).any():
        return None
    found = likelihoods(candidates, group.trials)
    counted = group.own & ~np.isnan(found[0].responses)
    sources = [signatures.measure(group, np.where(counted, found[0].responses, np.nan))]
    for model, (chosen, likelihood) in enumerate(zip(candidates.values(), found, strict=True)):
        rng = random_stream(chosen.options.seed, "behaviour", group.positions[0], model)
        best = np.array([own[free.name][model] for free in likelihood.parameters])
        draws = (np.where(counted, likelihood.simulate(best, rng), np.nan) for _ in range(repeats))
        runs = [signatures.measure(group, drawn) for drawn in draws]
        sources.append([np.mean(panel, axis=0) for panel in zip(*runs, strict=True)])
    return [np.array(panel) for panel in zip(*sources, strict=True)]


def _draw(axes: Axes, panel: Panel, measured: np.ndarray, names: list[str], legend: bool) -> None:
    values = np.ma.masked_invalid(measured)
    means = values.mean(axis=0).filled(np.nan)
    error = values[:, 0].std(axis=0) / np.ma.sqrt(values[:, 0].count(axis=0) - 1)
    cases = panel.x.dtype.kind == "U"
    x = np.arange(panel.x.size) if cases else panel.x
    for model, name in enumerate(names):
        shifted = x + 0.5 * (model + 1) / len(names) if cases else x
        style = {"marker": "s", "ms": 4, "ls": ""} if cases else {"lw": 1.3}
        label, limits = short(name) if legend else None, axes.dataLim.frozen()
        axes.plot(shifted, means[model + 1], color=colour_of(model), label=label, **style)
        if name == NO_LEARNING and not cases:  # It may run off the panel, and not flatten the rest.
            axes.dataLim.set(limits)
    label = "People" if legend else None
    axes.errorbar(x, means[0], error.filled(0), fmt="o", ms=4, color=plots.BLACK, label=label)
    if cases:
        axes.set_xticks(x + 0.25, panel.x, rotation=90 if len("".join(panel.x)) > 40 else 0)
    elif panel.logarithmic and 0 < 10 * np.nanmin(x) < np.nanmax(x):
        axes.set_xscale("log")
        axes.set_yscale("log" if np.nanmin(means) > 0 and "y" in panel.logarithmic else "linear")
    plots.label(axes, panel.x_label, panel.y_label, panel.title)
