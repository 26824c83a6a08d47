"""One report replaces another whole, and no file of the user's is touched."""

import os
from pathlib import Path

import pandas as pd
import pytest

import leakybayes as lb
from leakybayes.errors import FileFormatError
from leakybayes.validation.comparison.report import fit_report, page
from leakybayes.validation.report import Figure, Report, Section, Table
from leakybayes.validation.report.folder import MANIFEST


def report(name):
    drawing, axes = lb.validation.plots.new_figure()
    axes.set_title(name)
    blocks = [Figure(name, drawing, ""), Table(pd.DataFrame({name: [1]}), "", name=f"{name} rows")]
    return Report(name, "", [Section("All", blocks)], {})


OLD, NEW = report("old"), report("new")
NEW_FILES = {"index.html", "results.json", "figures/new.svg", "tables/new-rows.csv"}


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != MANIFEST)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


@pytest.mark.parametrize("manifest", [True, False])
def test_the_old_report_goes_and_the_users_files_stay(tmp_path, manifest):
    OLD.write(tmp_path)
    if not manifest:  # As version 0.1 left it.
        (tmp_path / MANIFEST).unlink()
    mine = dict.fromkeys(["notes.txt", "figures/mine.svg", "tables/mine.csv"], b"mine")
    for name, text in mine.items():
        (tmp_path / name).write_bytes(text)
    (tmp_path / "index.html").chmod(0o600)
    NEW.write(tmp_path)
    assert contents(tmp_path).keys() == NEW_FILES | mine.keys()
    assert contents(tmp_path).items() >= mine.items()
    assert os.name != "posix" or (tmp_path / "index.html").stat().st_mode & 0o777 == 0o600


def test_an_edited_figure_is_the_users(tmp_path):
    NEW.write(tmp_path)
    (tmp_path / "figures/new.svg").write_bytes(b"touched up")
    NEW.write(tmp_path)
    assert contents(tmp_path)["figures/new.svg"] == b"touched up"
    assert len(list(tmp_path.glob("figures/new-*.svg"))) == 1


@pytest.mark.parametrize("name", ["index.html", "results.json"])
def test_a_users_own_page_is_refused_before_any_work(tmp_path, name):
    (tmp_path / name).write_bytes(b"mine")
    for write in (NEW.write, lambda folder: lb.validate(output=folder)):
        with pytest.raises(FileFormatError, match=f"would replace .*{name}"):
            write(tmp_path)
    assert contents(tmp_path) == {name: b"mine"}


@pytest.mark.parametrize("stop", range(8))
def test_at_no_moment_are_two_reports_mixed_and_ctrl_c_keeps_the_old(tmp_path, monkeypatch, stop):
    def watched(source, target):
        seen.append({k: v for k, v in contents(tmp_path).items() if not k.startswith(".")})
        if len(seen) == stop + 1:
            raise KeyboardInterrupt
        return rename(source, target)

    OLD.write(tmp_path)
    before, seen, rename = contents(tmp_path), [], Path.rename
    with monkeypatch.context() as patch:
        patch.setattr(Path, "rename", watched)
        with pytest.raises(KeyboardInterrupt):
            NEW.write(tmp_path)
    assert contents(tmp_path) == before
    for moment in seen:
        assert moment == before or "index.html" not in moment
        assert len({before.get(name) == text for name, text in moment.items()}) <= 1


def test_a_fit_report_replaces_its_results_too_but_only_when_it_is_whole(tmp_path, monkeypatch):
    trials = lb.tasks.ChangePoint().sample(40, seed=1)
    trials["choice"] = trials.outcome.shift(fill_value=0) ^ (trials.index % 5 == 0)
    call = (trials, tmp_path, [lb.observers.EXP()])
    OLD.write(tmp_path, {"recovery.nc": lb.simulate(call[2][0], trials)})
    before = contents(tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(page, "recover", lambda *_, **__: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            fit_report(*call, repeats=1, folds=None)
    assert contents(tmp_path).items() > before.items()
    assert lb.load(tmp_path / "unfinished/comparison.nc").attrs["kind"] == "compare"
    fit_report(*call, repeats=0, folds=None)
    assert contents(tmp_path).keys() & before.keys() == {"index.html", "results.json"}
    assert not (tmp_path / "unfinished").exists()
