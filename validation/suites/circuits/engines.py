"""Does the fast engine give what Brian2 gives?"""

import dataclasses

import numpy as np
import xarray as xr

from leakybayes.circuits import ExpCircuit, Network, SequenceCircuit, start
from leakybayes.validation.report import Check, Section, at_least, at_most
from leakybayes.validation.suites.circuits.runs import draw_trials, regular_spacing, run_quietly
from leakybayes.validation.suites.contract import SuiteOptions

TITLE = "The fast engine agrees with Brian2"
#: Brian2 pays mostly for steps, so many cells for a short time give the most spikes.
CELLS, TRIALS, GAP = 3200, 4, 250.0

SPIKES = Check(
    "Without noise: spikes that differ", at_most(0), "Both engines give every spike the same step."
)
COMPARED = Check(
    "Without noise: spikes compared", at_least(100_000), "The comparison is long enough to tell."
)
PREDICTIONS = Check(
    "Without noise: largest difference in a prediction",
    at_most(1e-9),
    "Both engines give the same answers, to rounding.",
)
STATISTICS = Check(
    "With noise: difference in spike count or irregularity",
    at_most(5),
    "Their noise differs in its draws, but not in its effect on rates and intervals (CV₂).",
    unit="%",
)


def part(options: SuiteOptions) -> list[Section]:
    model = ExpCircuit() if options.model is None else options.model
    if not isinstance(model, SequenceCircuit):
        reason = "The model is not a circuit that predicts outcomes."
        return [Section(TITLE, checks=[c.skip(reason) for c in (SPIKES, PREDICTIONS, STATISTICS)])]
    model = model.replace(neurons=CELLS)
    quiet = model.replace(noise=0)
    network = quiet.describe(options.seed)
    record = ["spikes"] if network.spiking_groups else []
    if _is_noisy(network):
        reason = "The circuit is still noisy at noise = 0."
        checks = [SPIKES.skip(reason), PREDICTIONS.skip(reason)]
    else:
        fast, reference = _on_both_engines(quiet, options, record)
        checks = [
            SPIKES.score(differing(fast, reference)) if record else SPIKES.skip("It has none.")
        ]
        if options.model is None:
            checks.append(COMPARED.score(reference.sizes["spike"]))
        checks.append(
            PREDICTIONS.score(
                np.abs(fast["prediction"].values - reference["prediction"].values).max()
            )
        )
    if record and _is_noisy(model.describe(options.seed)):
        fast_firing, firing = map(_firing, _on_both_engines(model, options, record))
        checks.append(STATISTICS.score(100 * np.abs(fast_firing / firing - 1).max()))
    else:
        checks.append(STATISTICS.skip("The circuit has no noisy spiking cells."))
    return [Section(TITLE, checks=checks)]


def differing(one: xr.Dataset, other: xr.Dataset) -> int:
    """Count the spikes that only one of two runs has."""
    keys = [run["spike_time"].values + 1j * run["spike_neuron"].values for run in (one, other)]
    return np.setxor1d(keys[0], keys[1], assume_unique=True).size


def _on_both_engines(
    model: SequenceCircuit, options: SuiteOptions, record: list[str]
) -> tuple[xr.Dataset, xr.Dataset]:
    trials = draw_trials(model, TRIALS, options.seed, regular_spacing(model, GAP))
    fast, reference = (dataclasses.replace(options, engine=name) for name in ("fast", "brian2"))
    return (
        run_quietly(model, trials, options.seed, fast, record),
        run_quietly(model, trials, options.seed, reference, record),
    )


def _is_noisy(network: Network) -> bool:
    """Whether a few steps end in another state when only the noise's seed differs."""
    one, other = (start(network, seed=seed) for seed in (0, 1))
    for simulator in (one, other):
        simulator.run(10 * network.dt)
    return not all(np.array_equal(one[name], other[name], equal_nan=True) for name in one.shapes)


def _firing(run: xr.Dataset) -> np.ndarray:
    """Return the number of spikes, and the mean CV₂ of each cell's successive intervals."""
    neurons = run["spike_neuron"].values
    order = np.argsort(neurons, kind="stable")
    intervals = np.diff(run["spike_time"].values[order])
    same_cell = neurons[order][2:] == neurons[order][:-2]
    earlier, later = intervals[:-1][same_cell], intervals[1:][same_cell]
    irregularity = (
        np.mean(2 * np.abs(later - earlier) / (later + earlier)) if later.size else np.nan
    )
    return np.array([neurons.size, irregularity])
