"""However a file was saved, it gives the same trials or a message that names the cause."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import leakybayes as lb
from leakybayes.errors import FileFormatError, TrialsError

CLEAN = "id,dur,rep,note\n007,612.5,655.25,ok\n007,1210.75,,late\n012,900,845,café\n"
ROWS = [line.split(",") for line in CLEAN.splitlines()]
OPTIONS = {"columns": {"subject": "id", "stimulus": "dur", "response": "rep"}, "unit": "ms"}


@pytest.fixture
def read(tmp_path):
    def read(content, name="lab.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return lb.read_trials(path, **OPTIONS | options)

    return read


def assert_clean(trials):
    assert trials.subject.tolist() == ["007", "007", "012"]
    np.testing.assert_array_equal(trials.stimulus, [612.5, 1210.75, 900])
    np.testing.assert_array_equal(trials.response, [655.25, np.nan, 845])


SAME = {
    "clean": (CLEAN, [2, 3, 4]),
    "semicolons": (CLEAN.replace(",", ";"), [2, 3, 4]),
    "decimal commas": (CLEAN.replace(",", ";").replace(".", ","), [2, 3, 4]),
    "tabs and decimal commas": (CLEAN.replace(",", "\t").replace(".", ","), [2, 3, 4]),
    "quoted decimal commas": (
        "\n".join(",".join(f'"{cell.replace(".", ",")}"' for cell in row) for row in ROWS),
        [2, 3, 4],
    ),
    "spaces": (CLEAN.replace(",,", ",NA,").replace(",", " "), [2, 3, 4]),
    "spaces after commas": (CLEAN.replace(",", ", "), [2, 3, 4]),
    "byte-order mark": ("\ufeff" + CLEAN, [2, 3, 4]),
    "Windows line ends": (CLEAN.replace("\n", "\r\n"), [2, 3, 4]),
    "old Mac line ends": (CLEAN.replace("\n", "\r"), [2, 3, 4]),
    "trailing commas": (CLEAN.replace("\n", ",,\n"), [2, 3, 4]),
    "trailing commas but not in the header": (
        CLEAN.replace("\n", ",\n").replace("note,", "note"),
        [2, 3, 4],
    ),
    "a trailing comma on one row": (CLEAN.replace("late", "late,"), [2, 3, 4]),
    "capitals": (CLEAN.upper(), [2, 3, 4]),
    "empty rows": (CLEAN.replace("late\n", "late\n\n,,,\n  \n") + "\n", [2, 3, 7]),
    "a title": ("Study 2, pilot, room 4, visual, 2024\n\n" + CLEAN, [4, 5, 6]),
    "details above": ("id,007\nsep=,\n" + CLEAN, [4, 5, 6]),
    "a comment": (CLEAN.replace("late\n", "late\n# pause\n"), [2, 3, 5]),
    "a line break in a cell": (CLEAN.replace("ok", '"o\nk"'), [2, 4, 5]),
    "joined files": (CLEAN.replace("late\n", "late\nid,dur,rep,note\n"), [2, 3, 5]),
    "a total": (CLEAN + "Total,2723.25,1500.25,\n", [2, 3, 4]),
    "None for a miss": (CLEAN.replace(",,", ",None,"), [2, 3, 4]),
    "a huge cell": (CLEAN.replace("ok", "k" * 200_000), [2, 3, 4]),
}


@pytest.mark.parametrize("form", SAME)
def test_same_trials_indexed_by_line(read, form):
    text, lines = SAME[form]
    trials = read(text)
    assert_clean(trials)
    assert trials.index.tolist() == lines


@pytest.mark.parametrize("form", ["empty rows", "a title", "a comment", "joined files", "a total"])
def test_every_line_is_a_trial_the_header_or_listed(read, form):
    trials = read(SAME[form][0])
    listed = sum(part["count"] for part in trials.attrs["excluded"])
    assert len(trials) + 1 + listed == len(SAME[form][0].splitlines())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "lab.csv: the file is empty"),
        ("id,dur,rep\n", "no rows under the header"),
        ("1,600,650\n1,700,720\n", "no row names the columns"),
        (CLEAN.replace("rep", "answer"), "no column 'rep' for response; there are id, dur, answer"),
        (CLEAN.replace("note", "dur"), "columns 2 and 4 are both named"),
        (CLEAN.replace(".", ","), "row 2 should have 4 cells, but has 6"),
        (CLEAN.replace("900,", ""), "row 4 should have 4 cells, but has 3"),
        (CLEAN.replace("café", '"café'), "quotation mark"),
        (CLEAN.replace("845", "about 845"), "row 4, column 'rep'.*'about 845'"),
        (CLEAN.replace("845", "inf"), "row 4, column 'rep'"),
        (CLEAN.replace("1210.75", '"1,210.75"'), "row 3, column 'dur'.*'1,210.75'"),
        ("id\tdur\trep\n1\t1,200\t950\n", "decimals or thousands"),
        ("id;dur;rep\n1;1.200;950\n", "decimals or thousands"),
        ("id;dur;rep\n1;600,5;650,5\n1;1.200;950\n", "row 3, column 'dur'.*'1.200'"),
        (CLEAN.replace("012", ""), "row 4, column 'id': expected a label"),
        (CLEAN.encode("cp1252"), "not utf-8 text"),
        (CLEAN.encode("utf-16"), "not utf-8 text"),
        ("id,dur,rep\n".encode("utf-16-le"), "not utf-8 text"),
    ],
)
def test_refusals_name_the_cause(read, content, message):
    with pytest.raises((FileFormatError, TrialsError), match=message):
        read(content)


def test_stated_encoding_and_decimal_mark(read):
    assert read(CLEAN.encode("utf-16"), encoding="utf-16").note.iloc[2] == "café"
    assert read("id\tdur\trep\n1\t1,200\t1,150\n", decimal=",", unit="s").stimulus.item() == 1200


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_workbook_with_notes_title_and_numbers_as_text(tmp_path):
    rows = [["Pilot"], [], ROWS[0], ["007", 612.5, "655.25"], ["007", 1210.75], ["012", 900, 845]]
    trials = lb.read_trials(
        workbook(tmp_path / "a.XLSX", notes=[["Read me"]], data=rows), **OPTIONS
    )
    assert_clean(trials)
    assert trials.index.tolist() == [4, 5, 6]


def test_workbook_with_two_tables_needs_a_sheet(tmp_path):
    path = workbook(tmp_path / "a.xlsx", day1=ROWS[:2], day2=ROWS)
    with pytest.raises(FileFormatError, match=r"several sheets \(day1, day2\)"):
        lb.read_trials(path, **OPTIONS)
    assert_clean(lb.read_trials(path, sheet="day2", **OPTIONS))


@pytest.mark.parametrize("name", ["lab.xlsx", "lab.nc", "lab.xls", "lab.pkl"])
def test_text_under_another_suffix_is_refused(read, name):
    with pytest.raises(FileFormatError, match=name):
        read(CLEAN, name)


@pytest.mark.parametrize("suffix", [".nc", ".csv"])
def test_saved_results_read_back(tmp_path, suffix):
    trials = pd.DataFrame({"subject": ["007", "=b", "007"], "stimulus": [600.0, 700.0, 800.0]})
    run = lb.simulate(lb.observers.BLS(prior=lb.tasks.Uniform(500, 900)), trials, seed=1)
    lb.save(run, tmp_path / f"run{suffix}")
    back = lb.read_trials(tmp_path / f"run{suffix}", unit="ms" if suffix == ".csv" else None)
    assert back.subject.tolist() == ["007", "=b", "007"]
    np.testing.assert_allclose(back.response, run.response, rtol=1e-14)


@given(
    times=st.lists(st.floats(100, 9000), min_size=1, max_size=8),
    form=st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", "."), ("\t", ",")]),
)
def test_any_times_survive_any_dialect(tmp_path_factory, times, form):
    path = tmp_path_factory.getbasetemp() / "dialect.csv"
    table = pd.DataFrame({"stimulus": times, "response": times[::-1]})
    table.to_csv(path, sep=form[0], decimal=form[1], index=False, float_format="%.6f")
    np.testing.assert_allclose(lb.read_trials(path, unit="ms"), table, atol=1e-6)
