import base64
import hashlib
import json
import math
from html.parser import HTMLParser
from xml.etree import ElementTree

import pandas as pd
import pytest

import leakybayes as lb
from leakybayes.validation import plots
from leakybayes.validation.report import Check, Figure, Report, Section, Table, at_most, between

SCRIPT, FORMULA = "<script>alert(1)</script>", "=1+1"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.links += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.text.append(data.strip())


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    (folder / "people.csv").write_bytes(b"outcome\n1\n")
    drawing, axes = plots.new_figure()
    axes.bar([SCRIPT, r"$\frac$", "被験者"], [1, 2, 3])
    rows = pd.DataFrame({"subject": [SCRIPT, FORMULA], "x": [0.123456, math.nan]})
    section = Section(
        SCRIPT,
        [SCRIPT, *[Figure("../up", drawing, SCRIPT)] * 2, Table(rows, SCRIPT, name="people")],
        [
            Check(SCRIPT, at_most(1), SCRIPT).score([0.4, 0.6]),
            Check("diverged", between(0, 1), "").score([math.nan, math.inf]),
            Check("other", at_most(1), "").skip("It has no spikes."),
        ],
        models=[lb.observers.EXP(alpha=0.321)],
        data=[folder / "people.csv"],
    )
    Report(SCRIPT, SCRIPT, [section], {"seed": 77}).write(folder)
    return folder


def test_results_are_strict_json(folder):
    results = json.loads((folder / "results.json").read_text(), parse_constant=pytest.fail)
    assert [(c["value"], c["threshold"], c["status"]) for c in results["checks"]] == [
        (0.5, 1, "pass"),
        (None, [0, 1], "fail"),
        (None, 1, "not applicable"),
    ]
    assert results["passed"] is False
    assert results["data"][0]["sha256"] == hashlib.sha256(b"outcome\n1\n").hexdigest()


def test_the_page_needs_no_other_file(folder):
    page = Page(folder / "index.html")
    assert all(link.startswith(("#", "data:")) for link in page.links)
    assert {"0.123", "0.321", "77", "It has no spikes."} <= set(page.text)


def test_names_stay_text_in_the_page_figures_and_tables(folder):
    page = Page(folder / "index.html")
    assert "script" not in page.tags
    assert {SCRIPT, FORMULA} <= set(page.text)
    image = next(link for link in page.links if link.startswith("data:"))
    svg = ElementTree.fromstring(base64.b64decode(image.partition(",")[2]))
    assert {SCRIPT, r"$\frac$"} <= set(svg.itertext())
    assert pd.read_csv(folder / "tables" / "people.csv").subject[1] == f"'{FORMULA}"


def test_each_figure_gets_its_own_file_inside_the_folder(folder):
    assert len(list((folder / "figures").glob("up*.svg"))) == 2


def test_a_report_in_which_nothing_applied_does_not_read_as_a_pass():
    section = Section("", checks=[Check("other", at_most(1), "").skip("It has no spikes.")])
    assert "nothing was validated" in Report("", "", [section], {}).verdict
