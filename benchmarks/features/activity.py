"""Analysis of spikes, from a run's arrays to the numbers.

The spikes are Poisson, from 800 neurons at 15 Hz in trials of 1 s. NumPy finds each spike's trial
with `searchsorted` and counts with `bincount`. Elephant is given its SpikeTrains ready made.
"""

from collections.abc import Iterator

import neo
import numpy as np
from elephant import statistics
from quantities import ms

from benchmarks.harness import Row, time_call
from leakybayes import activity

NEURONS, RATE, TRIAL, BIN = 800, 15, 1000, 20


def rows(long: bool) -> Iterator[Row]:
    for trials in (10, 500):
        yield from _rows(trials, with_elephant=trials == 10)


def _rows(trials: int, with_elephant: bool) -> Iterator[Row]:
    random, size = np.random.default_rng(1), NEURONS * RATE * trials
    time = np.sort(random.uniform(0, TRIAL * trials, size))
    neuron = random.integers(NEURONS, size=size, dtype=np.int32)
    starts = TRIAL * np.arange(trials, dtype=float)

    def spikes() -> activity.Spikes:
        return activity.Spikes(time, neuron, {"cue": starts}, duration=TRIAL * trials)

    def ours() -> list[np.ndarray]:
        cut = spikes()
        found = activity.rates(cut), activity.cv2(cut), activity.fano_factor(cut, "cue", (0, TRIAL))
        return [each.values for each in found]

    peers = {"NumPy": time_call(lambda: _statistics(time, neuron, starts), warm=False)}
    if with_elephant:
        cells = [time[neuron == cell] for cell in range(NEURONS)]
        trains = [
            [neo.SpikeTrain(t[t // TRIAL == k] % TRIAL, TRIAL, ms) for k in range(trials)]
            for t in cells
        ]
        peers["Elephant"] = time_call(lambda: _elephant(trains), warm=False)
    timing = time_call(ours)
    for peer in peers.values():
        np.testing.assert_allclose(timing.result, peer.result)
    yield Row("Rates, CV₂ and Fano factors", f"{size:,} spikes", timing, peers)

    timing = time_call(lambda: spikes().counts("cue", bin=BIN).values)
    peer = time_call(lambda: _counts(time, neuron, starts), warm=False)
    np.testing.assert_array_equal(timing.result, peer.result)
    yield Row(f"Counts in bins of {BIN} ms", f"{size:,} spikes", timing, {"NumPy": peer})


def _trial_of(time: np.ndarray, starts: np.ndarray) -> np.ndarray:
    return np.arange(starts.size).repeat(np.diff(np.searchsorted(time, starts), append=time.size))


def _counts(time: np.ndarray, neuron: np.ndarray, starts: np.ndarray) -> np.ndarray:
    trial, shape = _trial_of(time, starts), (starts.size, NEURONS, TRIAL // BIN)
    places = (trial * NEURONS + neuron) * shape[2] + ((time - starts[trial]) / BIN).astype(int)
    return np.bincount(places, minlength=np.prod(shape)).reshape(shape)


def _statistics(time: np.ndarray, neuron: np.ndarray, starts: np.ndarray) -> list[np.ndarray]:
    train = _trial_of(time, starts) * NEURONS + neuron
    counts = np.bincount(train, minlength=starts.size * NEURONS).reshape(-1, NEURONS)
    order = np.argsort(neuron.astype(np.uint16), kind="stable")
    train, intervals = train[order], np.diff(time[order])
    inside = train[2:] == train[:-2]
    values = (2 * np.abs(np.diff(intervals)) / (intervals[1:] + intervals[:-1]))[inside]
    cell = neuron[order][2:][inside]
    cv2, mean = np.bincount(cell, values) / np.bincount(cell), counts.mean(axis=0)
    return [1000 * mean / TRIAL, cv2, counts.var(axis=0, ddof=1) / mean]


def _elephant(trains: list[list[neo.SpikeTrain]]) -> np.ndarray:
    found = []
    for own in trains:
        rate = 1000 * np.mean([statistics.mean_firing_rate(train).item() for train in own])
        long = [train.magnitude for train in own if len(train) > 2]
        each = [statistics.cv2(np.diff(train)) for train in long]
        cv2 = np.average(each, weights=[len(train) - 2 for train in long])
        found.append([rate, cv2, statistics.fanofactor(own) * len(own) / (len(own) - 1)])
    return np.transpose(found)
