from leakybayes.validation.report import Check, Report, Section, at_most
from leakybayes.validation.report.overview import questions, verdict


def scored(name, values, **rest):
    return Check(name, at_most(1), "It is small.", **rest).score(values)


def test_cases_of_one_quantity_are_gathered_under_their_question():
    error = ("Is it right?", "Error")
    sections = [
        Section("A", checks=[scored("aside", 0)]),
        Section("B", checks=[scored("one", 0.2, headline=error), scored("two", 3, headline=error)]),
    ]
    (question,) = questions(sections)
    (answer,) = question.answers
    assert (question.text, question.section, len(answer.checks)) == ("Is it right?", 1, 2)
    assert answer.scale.place(0) == 0 < answer.scale.place(1) < answer.scale.place(3) < 1


def test_without_headlines_each_section_is_a_question():
    sections = [Section("A", checks=[scored(name, 0) for name in "abc"]), Section("Text", ["…"])]
    (question,) = questions(sections)
    assert (question.text, len(question.answers), len(question.checks)) == ("A", 2, 3)


def test_failures_and_findings_come_first_and_the_full_table_is_folded(tmp_path):
    checks = [
        scored("sound", [0.4, 0.6], headline=("Is it <b>right</b>?", "Error")),
        scored("unreproduced", 2, role="finding"),
        scored("broken", [2, float("nan")]),
        scored("wrong model", 2, role="control"),
    ]
    assert verdict(checks) == "1 passed, 1 failed, 1 finding, 1 control, 0 not applicable"
    page = Report("T", "", [Section("A", checks=checks)], {}).write(tmp_path).read_text()
    order = ["broken", "unreproduced", "Is it &lt;b&gt;right", "<details", "wrong model"]
    assert sorted(order, key=page.index) == order
