import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import leakybayes as lb
from leakybayes.errors import ParameterError, UnsupportedError
from leakybayes.validation.activity import Spikes

NAN = np.nan
EVENTS = {"ready": [100, 400], "set": [160, 500], "go": [200, NAN]}
SPIKES = Spikes(
    [520, 90, 100, 120, 159, 160, 199, 410, 499],
    [1, 0, 0, 0, 1, 1, 0, 0, 0],
    EVENTS,
    columns={"side": ["left", "right"], "time": [1, 2]},
    groups=["a", "b", "b"],
    duration=600,
)


def test_counts_are_labelled_and_bins_hold_their_left_edge():
    counts = SPIKES.counts("ready", (-20, 40), bin=20)
    assert counts.dims == ("trial", "neuron", "time")
    assert list(counts.time) == [-10, 10, 30]
    assert counts.time.units == "ms"
    assert counts.sel(neuron=0).values.tolist() == [[1, 1, 1], [0, 1, 0]]
    assert list(counts.side) == ["left", "right"]
    assert list(counts.input_time) == [1, 2]
    assert list(counts.group) == ["a", "b", "b"]


def test_a_bin_that_another_event_cuts_is_missing_and_not_zero():
    before_set = SPIKES.counts("ready", until="set", bin=25).sum("neuron", skipna=False)
    np.testing.assert_array_equal(before_set, [[2, 0, NAN, NAN], [1, 0, 0, 1]])
    back = SPIKES.counts("set", (-100, 0), since="ready", bin=50).sum("neuron", skipna=False)
    np.testing.assert_array_equal(back, [[NAN, 2], [1, 1]])


def test_a_window_stops_with_its_trial_unless_told_and_always_with_the_recording():
    def totals(**how):
        return SPIKES.counts("ready", (0, 400), bin=200, **how).sum("neuron", skipna=False)

    np.testing.assert_array_equal(totals(), [[5, NAN], [3, NAN]])
    np.testing.assert_array_equal(totals(until=None), [[5, 2], [3, NAN]])


def test_rescaled_time_divides_each_trials_own_span():
    counts = SPIKES.counts("ready", until="set", bins=2)
    assert list(counts.bin_width) == [30, 50]
    assert list(counts.time) == [0.25, 0.75]
    assert counts.sum("neuron").values.tolist() == [[2, 1], [1, 1]]
    assert SPIKES.counts("set", until="go", bins=2)[1].isnull().all()


def test_spikes_on_a_grid_of_steps_are_not_moved_by_rounding():
    steps = np.arange(30_000)
    spikes = Spikes(steps * 0.1, 0 * steps, {"cue": np.arange(7, 29_000, 301) * 0.1})
    assert (spikes.counts("cue", (0, 21), bin=0.7) == 7).all()


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(1, 6), st.integers(1, 200))
def test_own_clocks_give_the_histogram_of_each_trial(seed, trials, size):
    random = np.random.default_rng(seed)
    time, cue = random.uniform(-300, 500, size), random.uniform(-100, 100, trials)
    trial, neuron = random.integers(trials, size=size), random.integers(3, size=size)
    events = {"start": -300, "cue": cue, "end": 500}
    counts = Spikes(time, neuron, events, trial=trial, groups=list("abc")).counts(
        "cue", (-200, 400)
    )
    edges = np.arange(trials + 1), np.arange(4), np.arange(-200, 401, 20)
    expected = np.histogramdd((trial, neuron, time - cue[trial]), edges)[0]
    np.testing.assert_array_equal(counts, expected)


def test_own_clocks_never_read_a_neighbouring_trial():
    spikes = Spikes([5, 5], [0, 0], {"start": 0, "end": [10, 10]}, trial=[0, 1])
    counts = spikes.counts("start", (-20, 30), bin=10, until=None)
    np.testing.assert_array_equal(counts[:, 0], [[NAN, NAN, 1, NAN, NAN]] * 2)


def test_times_may_be_quantities():
    from brian2 import ms, second

    spikes = Spikes([0.105, 0.13] * second, [0, 0], {"cue": [100] * ms}, duration=1 * second)
    counts = spikes.counts("cue", (0 * ms, 40 * ms), bin=20 * ms)
    assert (counts.values.tolist(), list(counts.time)) == ([[[1, 1]]], [10, 30])


def test_selecting_keeps_labels_and_counts():
    whole = SPIKES.counts("ready", (0, 200))
    part = SPIKES.select(trials=SPIKES.columns.side == "right", neurons="b")
    assert part.counts("ready", (0, 200)).identical(whole.sel(trial=[1], neuron=[1, 2]))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: SPIKES.counts("redy"), "did you mean 'ready'"),
        (lambda: SPIKES.counts("ready", (0, 0.5)), "shorter than one bin"),
        (lambda: SPIKES.counts("ready", (50, 0)), "window should be"),
        (lambda: SPIKES.counts("ready", 500), "window should be"),
        (lambda: SPIKES.counts("go", until="set"), "no trial has any"),
        (lambda: SPIKES.counts(bin=1e-7), "limit of"),
        (lambda: SPIKES.counts(bin=0), "bin should be"),
        (lambda: SPIKES.counts(bins=2.5), "bins should be"),
        (lambda: SPIKES.select(neurons="c"), "unknown group"),
        (lambda: SPIKES.select(trials=[5]), "trials: "),
        (lambda: Spikes([1, NAN], [0, 0], EVENTS), "spike 1 is at nan"),
        (lambda: Spikes([1, 2], [0, -1], EVENTS), "neuron: spike 1 has -1"),
        (lambda: Spikes([1, 2], [0, 1], EVENTS, groups=["a"]), "from 0 to 0"),
        (lambda: Spikes([1, 2], [0], EVENTS), "one number for each of 2"),
        (lambda: Spikes([1], [0], {"a": [1, 2], "b": [1, 2, 3]}), "one time for each trial"),
        (lambda: Spikes([1], [0], EVENTS, trial=[0]), "'start' and 'end'"),
        (lambda: Spikes([1], [0], {"start": 0, "end": 9}, trial=[1]), "trial: spike 0 has 1"),
        (lambda: Spikes([1], [0], {"start": 5, "end": 2}), "ends before it starts"),
        (lambda: Spikes([9], [0], {"a": 0}, duration=5), "a spike comes at 9"),
        (lambda: Spikes([1], [0], EVENTS, columns=pd.DataFrame({"a": [1]})), "1 rows"),
        (lambda: Spikes(pd.to_timedelta([1], "s"), [0], EVENTS), "numbers in ms"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ParameterError, match=message):
        call()


def test_a_result_without_spikes_says_what_to_record():
    run = lb.simulate(lb.observers.EXP(), pd.DataFrame({"outcome": [0, 1]}))
    with pytest.raises(UnsupportedError, match='record="spikes"'):
        lb.activity.rates(run)
