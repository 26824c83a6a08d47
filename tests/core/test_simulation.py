import io
import json

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

import leakybayes as lb
from leakybayes import progress
from leakybayes.errors import ParameterError, TrialsError
from leakybayes.observers import BLS, EXP
from leakybayes.seeds import derive_seed, random_stream
from leakybayes.tasks import Uniform


@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 1)), min_size=1, max_size=30))
def test_interleaved_subjects_learn_apart_and_keep_their_rows(rows):
    trials = pd.DataFrame(rows, columns=["subject", "outcome"])
    run = lb.simulate(EXP(), trials)
    assert list(run.subject.values) == list(trials.subject)
    for _, own in trials.groupby("subject"):
        alone = lb.simulate(EXP(), own).prediction.values
        np.testing.assert_array_equal(run.prediction.values[own.index], alone)


def test_labels_in_the_index_still_restart_the_learner():
    trials = pd.DataFrame({"subject": [1, 1, 2], "outcome": 1}).set_index("subject")
    assert lb.simulate(EXP(), trials).prediction.values[2, 1] == 0.5


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"outcome": []}, "0 trials"),
        ({"result": [1]}, "need a column 'outcome'; they have result"),
        ({"outcome": [0, "left"]}, "row 1: expected a finite number, found 'left'"),
        ({"outcome": [0, None, None]}, r"row 1: expected a number, found nothing \(2 rows"),
        ({"outcome": [0.5]}, "row 0: expected a category"),
        ({"outcome": [0, 1], "block": [1, None]}, "'block', row 1"),
        ({"outcome": [0, 1, 1], "block": [1, 2, 1]}, "row 2 returns to block 1"),
    ],
)
def test_bad_trials_name_the_cause(columns, message):
    with pytest.raises(TrialsError, match=message):
        lb.simulate(EXP(), pd.DataFrame(columns))


@pytest.mark.parametrize(
    "options",
    [{"seed": -1}, {"seed": 1.5}, {"engine": "brian"}, {"record": "spikes"}, {"record": True}],
)
def test_bad_arguments_are_named(options):
    with pytest.raises(ParameterError, match=next(iter(options))):
        lb.simulate(EXP(), pd.DataFrame({"outcome": [1]}), **options)


def test_wrong_kinds_of_argument_are_type_errors():
    with pytest.raises(TypeError, match="read_trials"):
        lb.simulate(EXP(), "trials.csv")
    with pytest.raises(TypeError, match="model"):
        lb.simulate(EXP, pd.DataFrame({"outcome": [1]}))


def test_columns_pass_through_and_an_unseeded_run_can_be_repeated():
    trials = pd.DataFrame({"stimulus": [600.0, 800], "response": [1.0, 2], "trial": 1, "a/b": "x"})
    run = lb.simulate(BLS(prior=Uniform(500, 900)), trials)
    assert list(run.input_response) == [1, 2]
    assert list(run.input_trial) == [1, 1]
    assert json.loads(run.attrs["model"])["type"] == "BLS"
    xr.testing.assert_identical(lb.rerun(run), run)


def test_a_result_serves_as_trials():
    run = lb.simulate(EXP(), lb.tasks.ChangePoint().sample(9, seed=1))
    xr.testing.assert_equal(lb.simulate(EXP(), run), run)


def test_purposes_have_their_own_streams():
    assert len({random_stream(1, purpose).random() for purpose in ("task", "noise", 0, 1)}) == 4
    assert derive_seed(1, 2) == derive_seed(1, 2) != derive_seed(2, 1)


@pytest.mark.parametrize(("wait", "drawn"), [(0, True), (60, False)])
def test_only_long_work_draws_a_bar(monkeypatch, wait, drawn):
    monkeypatch.setattr(progress, "QUIET_SECONDS", wait)
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr("sys.stderr", terminal := io.StringIO())
    with progress.progress_bar("[outer]", 2) as advance, progress.progress_bar("inner", 2) as inner:
        advance(1)
        inner(1)
    assert ("[outer]" in terminal.getvalue()) == drawn
    assert "inner" not in terminal.getvalue()


def test_results_share_no_labels():
    trials = pd.DataFrame({"outcome": [0, 1]})
    lb.simulate(lb.observers.EXP(), trials).trial.attrs["note"] = "mine"
    assert lb.simulate(lb.observers.EXP(), trials).trial.attrs == {}


def test_brian2_times_in_a_column_are_read_as_ms():
    from brian2 import ms, second

    plain = pd.DataFrame({"stimulus": [600.0, 800.0]})
    expected = lb.simulate(lb.observers.BLS(), plain, seed=1)
    for times in ([600, 800] * ms, [600 * ms, 0.8 * second]):
        given = plain.assign(stimulus=times)
        xr.testing.assert_identical(lb.simulate(lb.observers.BLS(), given, seed=1), expected)
        assert given.stimulus[0] == 600 * ms
