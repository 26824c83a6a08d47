"""Columns, units, filters, labels and several files."""

import json

import numpy as np
import pytest

import leakybayes as lb
from leakybayes.errors import LeakyBayesWarning, ParameterError, TrialsError
from leakybayes.tasks.reading import describe_excluded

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
    with pytest.raises(TrialsError, match=r"wednesday\.csv has none"):
        lb.read_trials(tmp_path)


def test_published_files_read_untouched(human_data):
    columns = {"subject": "sub", "stimulus": "duration", "response": "reproduction"}
    ren = lb.read_trials(human_data / "ren2021" / "vdata.csv", columns=columns, unit="s")
    assert (len(ren), ren.subject.nunique(), ren.stimulus.max()) == (12_772, 49, 16_000)
    foucault = lb.read_trials(human_data / "foucault2024" / "trials.csv")
    assert len(foucault) == 96 * 15 * 75
    assert ren.attrs["excluded"] == foucault.attrs["excluded"] == []
