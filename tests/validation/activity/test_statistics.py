import math

import numpy as np
import pandas as pd
import pytest

import leakybayes as lb
from leakybayes.errors import ParameterError
from leakybayes.validation import activity
from leakybayes.validation.measures import Run
from leakybayes.validation.measures import activity as measures

CIRCUIT = lb.circuits.ExpCircuit(neurons=100)


@pytest.fixture(scope="module")
def run():
    trials = lb.tasks.ChangePoint().sample(30, seed=1).assign(subject=["a", "b"] * 15)
    return lb.simulate(CIRCUIT, trials[["subject", "outcome"]], seed=1, record="spikes")


@pytest.mark.parametrize("shape", [0.5, 1, 2, 4])
def test_gamma_trains_have_their_closed_forms(shape):
    cells, seconds, rate = 40, 400, 25
    intervals = np.random.default_rng(1).gamma(shape, 1000 / rate / shape, (cells, 11_000))
    events = {"cue": 1000 * np.arange(2, seconds, 2), "end": 1000 * np.arange(4, seconds + 2, 2)}
    spikes = activity.Spikes(intervals.cumsum(1).ravel(), np.arange(cells).repeat(11_000), events)
    assert activity.rates(spikes).mean() == pytest.approx(rate, rel=0.01)
    # I₁/(I₁ + I₂) is Beta(k, k), whose mean absolute deviation gives CV₂.
    cv2 = 2 * math.gamma(2 * shape) / (shape * math.gamma(shape) ** 2 * 2 ** (2 * shape - 1))
    assert activity.cv2(spikes).mean() == pytest.approx(cv2, rel=0.01)
    fano = 1 / shape + (1 - shape**-2) / (6 * 2 * rate)  # Of a renewal process, to order 1/count.
    assert activity.fano_factor(spikes, "cue", (0, 2000)).mean() == pytest.approx(fano, rel=0.06)


def test_a_clock_is_regular_and_a_silent_cell_has_no_statistics():
    time = np.arange(0, 5000, 10)
    spikes = activity.Spikes(time, 0 * time, {"cue": [0, 1000, 2000]}, groups=["a", "a"])
    np.testing.assert_allclose(activity.rates(spikes, "cue", (0, 500)), [100, 0])
    np.testing.assert_allclose(activity.cv2(spikes), [0, np.nan])
    np.testing.assert_allclose(activity.fano_factor(spikes), [0, np.nan], atol=1e-12)
    assert list(activity.cv2(spikes, "cue", (0, 500)).pairs) == [3 * 48, 0]


def test_variance_that_conditions_explain_is_not_noise(poisson):
    held, side = np.linspace(0, 1, 40), np.arange(40) % 2
    rates = np.tile((10 + 60 * held**2 + 20 * side)[:, None, None], (1, 1000, 1))
    spikes = poisson(rates, columns={"held": held, "side": side})
    means = rates[:, 0, 0] / 2
    raw = 1 + means.var(ddof=1) / means.mean()
    assert activity.fano_factor(spikes).mean() == pytest.approx(raw, rel=0.03)
    assert activity.fano_factor(spikes, given="held").mean() > 2
    assert activity.fano_factor(spikes, given=["held", "side"]).mean() == pytest.approx(1, abs=0.04)


def test_a_fano_factor_uses_only_whole_windows():
    spikes = activity.Spikes([1, 601, 602, 603, 1201], [0] * 5, {"cue": [0, 600, 1200]})
    found = activity.fano_factor(spikes)
    assert (found.item(), found.trials) == (pytest.approx(1), 2)
    with pytest.raises(ParameterError, match=r"more than 1 trials .* there are 0"):
        activity.fano_factor(spikes, "cue", (0, 700))
    with pytest.raises(ParameterError, match="unknown column 'side'"):
        activity.fano_factor(spikes, given="side")


def test_statistics_agree_with_elephants_on_the_neo_export(run):
    statistics = pytest.importorskip("elephant.statistics")
    from elephant.trials import TrialsFromBlock
    from quantities import ms

    window = (300, 800)
    trials = TrialsFromBlock(lb.to_neo(run, "start", window))
    spikes = activity.Spikes.of(run)
    rates, cv2, fano = (
        f(spikes, "start", window) for f in (activity.rates, activity.cv2, activity.fano_factor)
    )
    psth = activity.psth(spikes.counts("start", window, bin=50)).rate[0]
    for cell in np.flatnonzero(cv2.pairs.values > 10)[::10]:
        trains = [trials.get_spiketrains_from_trial_as_list(k)[cell] for k in range(30)]
        theirs = [statistics.mean_firing_rate(train).rescale("Hz") for train in trains]
        assert rates[cell] == pytest.approx(np.mean(theirs))
        assert fano[cell] == pytest.approx(statistics.fanofactor(trains) * 30 / 29)
        long = [train for train in trains if len(train) > 2]
        theirs = [statistics.cv2(np.diff(train.magnitude)) for train in long]
        assert cv2[cell] == pytest.approx(np.average(theirs, weights=[len(t) - 2 for t in long]))
        histogram = statistics.time_histogram(trains, 50 * ms, output="rate").rescale("Hz")
        np.testing.assert_allclose(psth[cell], histogram.magnitude[:, 0], rtol=1e-6)
    assert (cv2.pairs > 10).sum() > 20


def test_interleaved_subjects_keep_their_own_spikes(run):
    counts = activity.Spikes.of(run).counts(bins=1)
    hertz = 1000 * counts.mean("neuron")[:, 0] / counts.bin_width
    np.testing.assert_allclose(hertz[:-2], run.firing_rate[:-2], rtol=0.01)
    assert list(counts.subject) == list(run.subject)
    assert activity.rates(Run.of(run)).equals(activity.rates(run))


def test_the_holding_fano_factor_leaves_out_what_the_held_value_explains(run):
    random, wrapped = np.random.default_rng(1), Run.of(run)
    held = wrapped["updated_prediction"][:, 1]
    counts = random.poisson(5 + 100 * (held - held.min()) / np.ptp(held), (100, 30))
    neuron, trial = (
        index.repeat(counts.ravel()) for index in np.indices(counts.shape).reshape(2, -1)
    )
    wrapped.output.arrays["spike_neuron"] = neuron
    wrapped.output.arrays["spike_time"] = wrapped["trial_time"][trial] + random.uniform(
        0, 1000, trial.size
    )
    assert activity.fano_factor(wrapped, "start", (300, 800)).median() > 4
    assert measures.holding_fano(wrapped) == pytest.approx(1, abs=0.2)
    assert measures.holding_cv2(wrapped) == pytest.approx(1, abs=0.05)
    assert measures.holding_rate(wrapped) == pytest.approx(counts.mean(), rel=0.05)


def test_a_sweep_records_the_spikes_that_its_metrics_need(run):
    trials = pd.DataFrame({"subject": run.subject, "outcome": run.outcome})
    levels, names = {"level": ["spiking", "rate"]}, list(measures.MEASURES)
    result = lb.sweep(CIRCUIT, trials, levels, metrics=names, seed=1).isel(repeat=0)
    alone = Run.of(lb.simulate(CIRCUIT, trials, seed=result.seed.item(), record="spikes"))
    assert result.attrs["status"] == "ok"
    for name, measure in measures.MEASURES.items():
        assert result[name][0] == pytest.approx(measure(alone))
        assert result[name][1].isnull()
