"""Columns, units, filters, labels and several files."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import leakybayes as lb
from leakybayes.errors import LeakyBayesWarning, ParameterError, TrialsError
from leakybayes.tasks.reading import (
    check_wrapping,
    count_categories,
    describe_excluded,
    rows_where,
    unwrap_angles,
)

SECONDS = "stimulus,response,cost_shift\n0.493,0.611,0\n1.007,0.9,-0.15\n"
MILLISECONDS = "stimulus,response,cost_shift\n493,611,0\n1007,900,-150\n"
CHOICES = """phase,trial,outcome,choice,reaction_time
practice,1,left,left,500
test,2,right,left,90
test,3,right,None,
test,4,left,RIGHT,700
"""


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "lab.csv").write_text(text)
        return lb.read_trials(tmp_path / "lab.csv", **options)

    return read


def test_seconds_and_milliseconds_give_the_very_same_numbers(read):
    assert read(SECONDS, unit="s").equals(read(MILLISECONDS, unit="ms"))


def test_units_by_column_degrees_and_percent(read):
    mixed = read("stimulus,response\n600,0.65\n", unit={"stimulus": "ms", "response": "s"})
    assert mixed.iloc[0].tolist() == [600, 650]
    assert read("stimulus,response\n-12,0.5\n", unit="deg").iloc[0].tolist() == [-12, 0.5]
    assert read("outcome,report\n1,40\n", unit={"report": "%"}).report.item() == 0.4


@pytest.mark.parametrize(
    ("text", "unit", "message"),
    [
        (SECONDS, None, "'stimulus' needs a unit"),
        (SECONDS, "ms", "implausible for the unit ms.*is it in s"),
        (MILLISECONDS, "s", "implausible for the unit s.*is it in ms"),
        (MILLISECONDS, "deg", "row 2, column 'stimulus': expected -360 to 360"),
        (MILLISECONDS + "800,0.8,0\n", "ms", "row 4, column 'response'"),
        (SECONDS + "0.8,800,0\n", "s", "row 4, column 'response'"),
        (MILLISECONDS + "800,-999,0\n", "ms", "row 4, column 'response'.*missing"),
        ("outcome,onset\n0,0\n1,1.5\n", "ms", "median gap of 1.5"),
        ("outcome,report\n1,40\n", None, "expected 0 to 1.*percentages"),
    ],
)
def test_implausible_values(read, text, unit, message):
    with pytest.raises(TrialsError, match=message):
        read(text, unit=unit)


def test_missing_codes_keep_their_rows(read):
    trials = read(
        MILLISECONDS + "800,-999,0\n700,Timeout,0\n", unit="ms", missing=[-999, "timeout"]
    )
    np.testing.assert_array_equal(trials.response, [611, 900, np.nan, np.nan])


def test_text_categories_and_missed_choices(read):
    trials = read(CHOICES, unit="ms")
    assert trials.attrs["categories"] == ["left", "right"]
    assert trials.outcome.tolist() == [0, 1, 1, 0]
    np.testing.assert_array_equal(trials.choice, [0, 0, np.nan, 1])
    assert read(CHOICES, unit="ms", categories=["right", "left"]).outcome.tolist() == [1, 0, 0, 1]


def test_other_codings_of_categories(read):
    keys = read("outcome,choice\n1,j\n2,f\n", categories={"outcome": [1, 2], "choice": ["f", "j"]})
    assert keys.to_numpy().tolist() == [[0, 1], [1, 0]]
    assert read("outcome\nTRUE\nTRUE\n").outcome.tolist() == [1, 1]
    assert read("outcome\nnone\nshock\n", categories=["none", "shock"]).outcome.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("outcome,choice\nleft,left\nright,space\n", "row 3, column 'choice'.*one of left, right"),
        ("outcome\n0\n1\noops\n1\n", "row 4, column 'outcome'"),
        ("outcome\n0\n0.5\n", "row 3, column 'outcome'"),
        ("outcome\nleft\nleft.\nright\n", "differ only in punctuation"),
        ("outcome,report\nblue,0.4\nred,0.6\n", "probability of which outcome"),
        ("outcome,choice\n1,0\n,1\n", "row 3, column 'outcome'.*found nothing"),
        ("subject,outcome\nS1,0\ns1,1\n", "row 3, column 'subject'.*spell each label one way"),
    ],
)
def test_doubtful_labels_are_refused(read, text, message):
    with pytest.raises(TrialsError, match=message):
        read(text)


def test_labels_become_integers_only_when_nothing_is_lost(read):
    assert read("subject,outcome\n7,0\n12.0,1\n").subject.tolist() == [7, 12]
    assert read("subject,outcome\n7,0\n007,1\nNA,1\n").subject.tolist() == ["7", "007", "NA"]
    assert read("code,outcome\n007,0\n").code.item() == "007"


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ("phase == test", [2, 3, 4]),
        ("Phase = 'TEST' and trial < 4", [2, 3]),
        (["phase != practice", "trial not in 2, 3"], [4]),
        ("trial in [1, 4]", [1, 4]),
        ("trial == 1 or phase == test and trial > 3", [1, 4]),
        ("choice == outcome", [1]),
        ({"trial": range(1, 3), "phase": "test"}, [2]),
        ("reaction_time > 100", [1, 3, 4]),  # The missed response stays.
        ("reaction_time != ''", [1, 2, 4]),
    ],
)
def test_filters(read, where, kept):
    assert read(CHOICES, unit="ms", where=where).trial.tolist() == kept


def test_exclusions_give_row_and_reason(read):
    trials = read(CHOICES, unit="ms", where="phase == test and trial == 3")
    assert json.loads(json.dumps(trials.attrs["excluded"])) == [
        {"file": "lab.csv", "reason": "fails phase == test", "count": 1, "rows": "2"},
        {"file": "lab.csv", "reason": "fails trial == 3", "count": 2, "rows": "3, 5"},
    ]
    assert describe_excluded(trials)[1] == "lab.csv: left out 2 rows (fails trial == 3): 3, 5"


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"where": "print('hello')"}, ParameterError, "cannot read"),
        ({"where": "trial > 1 + 1"}, ParameterError, "cannot read"),
        ({"where": "(trial == 1 or trial == 2) and trial > 1"}, ParameterError, "cannot read"),
        ({"where": "phaze == test"}, TrialsError, "did you mean 'phase'"),
        ({"where": "phase == tset"}, TrialsError, "there are practice, test"),
        ({"where": "trial > 9"}, TrialsError, "no row is left"),
        ({"columns": {"key": "choice"}}, ParameterError, "write it as choice=key"),
        ({"unit": "seconds"}, ParameterError, "'ms', 's' or 'deg'"),
        ({"categories": ["left", "Left"]}, ParameterError, "different labels"),
    ],
)
def test_bad_options(read, options, error, message):
    with pytest.raises(error, match=message):
        read(CHOICES, **{"unit": "ms"} | options)


def test_a_misspelt_value_to_leave_out_warns(read):
    with pytest.warns(LeakyBayesWarning, match="no row has phase 'practise'"):
        assert len(read(CHOICES, unit="ms", where="phase != practise")) == 4


def test_jspsych_export(read):
    text = (
        '"rt","stimulus","response","task","side"\n'
        '"812","<p>Welcome,\npress a key</p>"," ",,\n'
        '"null","+","null","fixation",\n'
        '"402","<img src=""l.png"">","f","search","left"\n'
        '"null","<img src=""r.png"">","null","search","right"\n'
    )
    trials = read(
        text,
        columns={"outcome": "side", "choice": "response", "reaction_time": "rt"},
        categories={"outcome": ["left", "right"], "choice": ["f", "j"]},
        where="task == search",
        unit="ms",
    )
    assert trials.index.tolist() == [5, 6]
    np.testing.assert_array_equal(
        trials[["outcome", "choice", "reaction_time"]], [[0, 0, 402], [1, np.nan, np.nan]]
    )


def test_psychopy_rows_between_trials_are_listed(read):
    text = "dur,key.rt,n,participant,\n,,,p1,\n0.6,0.65,0,p1,\n0.9,,1,p1,\n"
    with pytest.warns(LeakyBayesWarning, match="no stimulus and no response"):
        trials = read(text, columns={"stimulus": "dur", "response": "key.rt"}, unit="s")
    assert trials.stimulus.tolist() == [600, 900]
    assert trials.n.dtype == np.int64
    assert trials.attrs["excluded"][0]["rows"] == "2"


def test_a_missed_reproduction_stays_beside_an_outcome_column(read):
    trials = read("stimulus,response,outcome\n600,650,hit\n700,,\n800,950,miss\n", unit="ms")
    assert trials.stimulus.tolist() == [600, 700, 800]


def test_a_column_that_only_bears_a_roles_name_is_set_aside(read):
    trials = read("block,outcome,won\n1,a,0\n2,b,1\n", columns={"block": None, "outcome": "won"})
    assert list(trials) == ["input_block", "input_outcome", "outcome"]


def test_files_are_subjects_and_errors_name_the_file(tmp_path):
    (tmp_path / "007.csv").write_text("outcome\n0\n1\n")
    (tmp_path / "008.tsv").write_text("n\tOutcome\n1\t2\n")
    trials = lb.read_trials(tmp_path)
    assert trials.subject.tolist() == ["007", "007", "008"]
    assert trials.equals(lb.read_trials(str(tmp_path / "00*")))
    with pytest.raises(TrialsError, match=r"row 2 of 008\.tsv"):
        lb.simulate(lb.observers.EXP(alpha=0.7), trials)
    with pytest.raises(ParameterError, match="given twice"):
        lb.read_trials([tmp_path, tmp_path / "007.csv"])
    with pytest.raises(FileNotFoundError, match="absent"):
        lb.read_trials(tmp_path / "absent.csv")


def test_one_subject_in_two_files_restarts(tmp_path):
    (tmp_path / "monday.csv").write_text("subject,outcome\n1,right\n")
    (tmp_path / "tuesday.csv").write_text("subject,outcome\n1,left\n")
    trials = lb.read_trials(tmp_path)
    assert trials.to_numpy().tolist() == [[1, "monday", 1], [1, "tuesday", 0]]
    (tmp_path / "wednesday.csv").write_text("subject,side\n1,left\n")
    with pytest.raises(TrialsError, match=r"wednesday\.csv: monday\.csv has a column for outcome"):
        lb.read_trials(tmp_path)


def test_published_files_read_untouched(human_data):
    columns = {"subject": "sub", "stimulus": "duration", "response": "reproduction"}
    ren = lb.read_trials(human_data / "ren2021" / "vdata.csv", columns=columns, unit="s")
    assert (len(ren), ren.subject.nunique(), ren.stimulus.max()) == (12_772, 49, 16_000)
    foucault = lb.read_trials(human_data / "foucault2024" / "trials.csv")
    assert len(foucault) == 96 * 15 * 75
    assert ren.attrs["excluded"] == foucault.attrs["excluded"] == []


@pytest.mark.parametrize(("repeats", "slip"), [(750, "up"), (15, "lfet"), (7, "up")])
def test_one_mistyped_label_is_no_category(read, repeats, slip):
    text = "outcome\n" + "left\nright\n" * repeats + f"{slip}\n"
    with pytest.raises(TrialsError, match=f"row {2 * repeats + 2}.*one of left, right.*'{slip}'"):
        read(text)
    assert count_categories(read(text, categories=["left", "right", slip])) == 3


def test_one_mistyped_number_is_no_category_but_an_oddball_is(read):
    with pytest.raises(TrialsError, match=r"row 200: expected one of 0, 1 .*found 2"):
        count_categories(pd.DataFrame({"outcome": [0, 1] * 100 + [2]}))
    assert count_categories(read("outcome\n" + "tone1\n" * 400 + "tone2\ntone3\n" * 10)) == 3


def test_an_updated_choice_takes_the_outcomes_labels(read):
    trials = read("outcome,guess\nb,a\na,b\nb,\n", columns={"updated_choice": "guess"})
    np.testing.assert_array_equal(trials.updated_choice, [0, 1, np.nan])


def test_one_persons_reaction_times_in_another_unit_are_refused(read):
    text = "subject,outcome,reaction_time\n" + "1,0,400\n" * 20 + "2,0,0.4\n" * 6
    with pytest.raises(TrialsError, match=r"row 22.*check the unit"):
        read(text, unit="ms")


def test_the_other_kind_of_tasks_columns_never_stop_a_file(read):
    trials = read("outcome,choice,stimulus\n0,0,1\n1,0,2\n")
    assert trials.input_stimulus.tolist() == [1, 2]
    assert rows_where(trials, "stimulus == 2").tolist() == [False, True]
    assert "input_outcome" in read("stimulus,response,outcome\n600,650,0.5\n", unit="ms")
    with pytest.raises(TrialsError, match="is it in s"):  # Either task could be meant.
        read("stimulus,response,outcome,choice\n0.6,0.7,0,1\n", unit="ms")


def test_conditions_on_read_trials_take_the_files_names_and_labels(read):
    text = "side,rt,valid\nL,0.4,TRUE\nR,2.5,TRUE\nR,0.5,FALSE\n"
    trials = read(text, columns={"outcome": "side", "reaction_time": "rt"}, unit="s")
    assert rows_where(trials, "rt > 2000 or valid == 0").tolist() == [False, True, True]
    assert rows_where(trials, "side == l").tolist() == [True, False, False]
    with pytest.raises(TrialsError, match="skip: times are in ms here: for 2 s, write 2000"):
        rows_where(trials, "rt > 2", option="skip")


@given(period=st.sampled_from([180, 360]), centre=st.floats(0, 1), seed=st.integers(0, 2**32 - 1))
def test_unwrapping_recovers_stimuli_and_errors_wherever_the_circle_is_cut(period, centre, seed):
    rng = np.random.default_rng(seed)
    stimuli = period * (centre + rng.uniform(-0.15, 0.15, 50))
    errors = period * rng.uniform(-0.4, 0.4, 50)
    wrapped = pd.DataFrame({"stimulus": stimuli % period, "response": (stimuli + errors) % period})
    trials = unwrap_angles(wrapped, period)
    np.testing.assert_allclose(trials.response - trials.stimulus, errors, atol=1e-9)
    assert np.ptp(trials.stimulus - stimuli) < 1e-9


def test_guesses_on_a_line_are_not_taken_for_wrapping():
    rng = np.random.default_rng(1)
    stimuli, guesses = rng.uniform(0, 180, (2, 2000))
    responses = np.where(rng.random(2000) < 0.3, guesses, stimuli + rng.normal(0, 10, 2000))
    check_wrapping(pd.DataFrame({"stimulus": stimuli, "response": responses}))
    for period in (180, 360):
        wrapped = pd.DataFrame({"stimulus": stimuli, "response": responses % 180}) * period / 180
        with pytest.raises(TrialsError, match=f"wrap at {period}°"):
            check_wrapping(wrapped)
