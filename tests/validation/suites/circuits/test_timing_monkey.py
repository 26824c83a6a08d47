from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from leakybayes.circuits import EggerCircuit, TimingCircuit
from leakybayes.validation.activity import Spikes
from leakybayes.validation.suites import Bench, SuiteOptions
from leakybayes.validation.suites.circuits.timing import monkey
from leakybayes.validation.suites.circuits.timing.signatures import PRIORS, Population

QUICK = SuiteOptions(quick=True)


def recorded(times, cells, trial, intervals, responses, short, groups=None):
    end = intervals + responses
    events = {"start": 0 * end, "ready": 0 * end, "set": intervals, "go": end, "end": end}
    columns = {"prior": np.where(short, "short", "long")}
    return Spikes(times, cells, events, trial=trial, columns=columns, groups=groups)


def circling(stretch, scaled):
    """Poisson cells whose rates go once round a circle in each epoch, or at a fixed speed."""
    rng, short = np.random.default_rng(1), np.arange(600) < 300
    intervals = np.concatenate([np.resize(np.linspace(*ends, 5), 300) for ends in PRIORS.values()])
    responses = intervals * rng.normal(1, 0.1, 600)
    trial = np.repeat(np.arange(600), rng.poisson(intervals + responses))
    times, cells = (
        rng.random(trial.size) * (intervals + responses)[trial],
        rng.integers(25, size=trial.size),
    )
    since_set = times - intervals[trial]
    turns = np.where(
        since_set < 0,
        times / np.where(short, 800, 800 * stretch)[trial],
        since_set / (responses[trial] if scaled else 1000),
    )
    kept = rng.random(trial.size) < (1 + np.cos(2 * np.pi * (turns + cells / 25))) / 2
    return Population.of(
        recorded(times[kept], cells[kept], trial[kept], intervals, responses, short), rng
    )


@pytest.mark.parametrize(("stretch", "scaled"), [(1.5, True), (1, False)])
def test_the_signatures_of_a_circle_are_found(stretch, scaled):
    found = circling(stretch, scaled).signatures()
    assert found["median rate"] == pytest.approx(20, rel=0.05)
    assert found["speed slope"] == pytest.approx(-1 * scaled, abs=0.15)
    assert found["stretch"] == pytest.approx(stretch, abs=0.03)
    assert found["speed ratio"] == pytest.approx(stretch, rel=0.15)
    # Chords from 480 to 640 ms and on to 765, the mean time of the last bin's one-sided filter.
    assert found["short turn"] == pytest.approx(360 * (765 - 480) / 2 / 800, abs=5)
    if scaled:
        assert found["production dimensions"] == pytest.approx(2, abs=0.1)


def test_the_monkeys_figures_come_from_its_spikes(human_data):
    files = sorted(human_data.glob("sohn2019/*.npz"))
    if not files:
        pytest.skip("needs the recordings of Sohn et al. (2019)")
    rng, days = np.random.default_rng(1), []
    for day in map(np.load, files):
        if day["stable"].any():
            columns = ("spike_ms", "spike_unit", "spike_trial", "ts", "tp", "short", "unit_id")
            spikes = recorded(*(day[name] for name in columns)).select(neurons=day["stable"])
            days.append([spikes.select(trials=day["eye"] == eye) for eye in (0, 1)])
    effectors = [
        Population.pooled([Population.of(day[eye], rng) for day in days])
        for eye in (0, 1)
        for _ in range(3)
    ]
    found = pd.DataFrame([cells.signatures() for cells in effectors]).mean()
    for name, (_, value, sd) in monkey.MONKEY.items():
        assert found[name] == pytest.approx(value, abs=np.nan_to_num(2 * sd, nan=0.05 * value)), (
            name
        )
    locked = np.mean([cells.locked_to_set().signatures()["speed slope"] for cells in effectors])
    assert not monkey.scales.check.threshold.admits(locked)


def test_production_scales_like_cortex_and_measurement_does_not():
    bench = Bench(TimingCircuit(dt=2, pause=150), QUICK)
    statuses = [bench.score(probe).status for probe in monkey.TOPIC.probes]
    assert statuses == ["pass", "control", "pass", "pass", "pass", "finding"]

    # Alone, the pacers are what a drive without a ramp would be: steady, and fast.
    for key, (cells, faults) in list(bench.experiments.items()):
        del bench.experiments[key]
        if isinstance(cells, Population):
            bench.experiments[key] = cells.only(cells.labels == "pacers"), faults
    for probe in (monkey.scales, monkey.varies, monkey.high_rate):
        assert bench.score(probe).status == "fail"


@pytest.mark.parametrize("model", [TimingCircuit(level="rate", dt=5), EggerCircuit()])
def test_rate_units_are_not_compared_with_spikes(model):
    (section,) = monkey.TOPIC(replace(QUICK, model=model))
    assert {check.status for check in section.checks} == {"not applicable"}
