import numpy as np
import pytest
from scipy.stats import norm

import leakybayes as lb
from leakybayes.errors import ParameterError
from leakybayes.validation.activity import (
    Spikes,
    cv2,
    decode,
    fano_factor,
    psth,
    rates,
    trajectories,
)

SIDE = np.where(np.arange(400) % 4 == 0, "left", "right")
HELD = np.random.default_rng(2).random(400)


@pytest.fixture(scope="module")
def spikes(poisson):
    """20 Hz for 500 ms; then neurons 0 to 9 tell the side, and 10 to 19 the held value."""
    hertz = np.full((400, 30, 2), 20.0)
    hertz[SIDE == "left", :10, 1] = 25
    hertz[:, 10:20, 1] = 10 + 20 * HELD[:, None]
    return poisson(hertz, columns={"side": SIDE, "held": HELD})


def test_a_psth_has_the_rate_and_poisson_error_of_each_condition(spikes):
    found = psth(spikes.counts(bin=500), "side").isel(neuron=slice(10)).mean("neuron")
    assert list(found.condition) == ["side = left", "side = right"]
    np.testing.assert_array_equal(found.trials, [[100, 100], [300, 300]])
    np.testing.assert_allclose(found.rate, [[20, 25], [20, 20]], rtol=0.03)
    np.testing.assert_allclose(found.error, np.sqrt(2 * found.rate / found.trials), rtol=0.08)


def test_a_continuous_column_is_cut_into_quantiles(spikes):
    found = psth(spikes.counts(bin=500), "held", quantiles=5)
    assert (found.trials == 80).all()
    np.testing.assert_allclose(
        found.rate[:, 10:20, 1].mean("neuron"), 10 + 20 * found.held, rtol=0.05
    )
    assert psth(spikes.counts(bin=500), ["side", "held"]).sizes["condition"] == 8


@pytest.mark.parametrize("binning", [{"bin": 20}, {"bins": 10}])
def test_smoothing_and_unequal_trials_leave_a_steady_rate_steady(binning):
    time = np.arange(2000)
    steady = Spikes(time, 0 * time, {"set": [0, 1000], "go": [300, 1700]})
    counts = steady.counts("set", until="go", **binning)
    np.testing.assert_allclose(psth(counts, smooth=float(4 * counts.time[0])).rate, 1000, rtol=1e-6)


def test_smoothing_spreads_a_spike_by_the_given_sd():
    one = Spikes([505], [0], {"cue": [0]}, duration=1000)
    rate = psth(one.counts(bin=10), smooth=40).rate[0, 0]
    np.testing.assert_allclose(rate, 1000 * norm.pdf(rate.time, 505, 40), atol=1e-4)


def test_a_rotation_has_two_dimensions(poisson):
    phases = 2 * np.pi * (np.arange(24)[:, None] / 24 + np.arange(12) / 12)
    spikes = poisson(np.tile(24 + 20 * np.cos(phases), (100, 1, 1)))
    found = trajectories(psth(spikes.counts(bin=500)))
    assert found.dimensions == pytest.approx(2, abs=0.02)
    np.testing.assert_allclose(found.explained, [0.5, 0.5, 0], atol=0.02)
    radius = np.hypot(found.position[0, :, 0], found.position[0, :, 1])
    np.testing.assert_allclose(radius, 20 * np.sqrt(24 / 2 / 25), rtol=0.03)


def test_decoding_reaches_the_ideal_read_out_and_no_further(spikes):
    counts = spikes.counts(bin=500)
    side, held = decode(counts, "side"), decode(counts, "held")
    assert (side.chance, held.chance) == (0.5, 0)
    assert side.score[0] == pytest.approx(0.5, abs=0.08)
    assert side.score[1] == pytest.approx(norm.cdf(np.sqrt(125) - np.sqrt(100)), abs=0.05)
    assert -0.05 < held.score[0] < 0.02
    signal = 100**2 / 12  # The variance that the held value gives ten neurons' summed count.
    assert held.score[1] == pytest.approx(signal / (signal + 100), abs=0.03)


def test_many_neurons_that_drift_do_not_decode_an_unrelated_slow_target(poisson):
    walks = np.random.default_rng(3).normal(size=(100, 301)).cumsum(axis=0)
    counts = poisson(60 + walks[:, 1:, None]).counts(bin=500)
    assert decode(counts, walks[:, 0]).score < 0.5
    mixed = np.random.default_rng(4).permutation(100)  # As folds of scattered trials would be.
    assert decode(counts[mixed], walks[mixed, 0]).score > 0.7


def test_more_neurons_than_trials_are_read_nearly_ideally(poisson):
    counts = poisson(np.tile(10 + 20 * HELD[:100, None, None], (1, 200, 1))).counts(bin=500)
    signal = 2000**2 * HELD[:100].var()
    assert decode(counts, HELD[:100]).score == pytest.approx(signal / (signal + 2000), abs=0.01)


def test_bad_requests_are_named(spikes):
    counts = spikes.counts(bin=500)
    for call, message in [
        (lambda: psth(counts, "sid"), "did you mean 'side'"),
        (lambda: psth(counts, [1, 2]), "one value for each of 400"),
        (lambda: psth(counts.where(counts.neuron != 3)), "only some neurons"),
        (lambda: psth(spikes), "counts should be"),
        (lambda: decode(counts, np.ones(400)), "two different values"),
        (lambda: decode(counts[:8], "side"), "5 trials of each of 2 classes"),
        (lambda: trajectories(psth(counts)), "components should be 1 to 1"),
    ]:
        with pytest.raises(ParameterError, match=message):
            call()


def test_every_analysis_is_drawn_with_its_units_also_from_a_file(spikes, tmp_path):
    counts = spikes.counts(bin=250)
    averages, time = psth(counts, "side"), "Time from start (ms)"
    for result, labels in [
        (counts, {time, "Rate (Hz)"}),
        (averages.sel(neuron=3), {time, "Rate (Hz)"}),
        (trajectories(averages), {time}),
        (decode(counts, "side"), {time, "Balanced accuracy"}),
        (decode(counts, "held"), {time, "R²"}),
        (rates(spikes), {"Rate (Hz)"}),
        (cv2(spikes), {"CV₂"}),
        (fano_factor(spikes), {"Fano factor"}),
    ]:
        lb.save(result, tmp_path / "result.nc")
        for source in (result, tmp_path / "result.nc"):
            panels = lb.plot(source).axes
            assert labels <= {text for a in panels for text in (a.get_xlabel(), a.get_ylabel())}
