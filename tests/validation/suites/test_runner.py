import pytest

import leakybayes as lb
from leakybayes.errors import LeakyBayesError
from leakybayes.validation.report import Check, Section, at_least
from leakybayes.validation.suites import Suite, runner


def drawn(options):
    check = Check("drawn", at_least(0), "").score(options.seeds("test", 2))
    return [Section("First", checks=[check])]


def counted(options):
    return [Section("Second", checks=[Check("workers", at_least(1), "").score(options.workers)])]


@pytest.fixture
def use_parts(monkeypatch):
    return lambda *parts: monkeypatch.setattr(runner, "load_suite", lambda _: Suite("", "", parts))


def test_an_unseeded_report_stores_the_seed_that_repeats_it(use_parts):
    use_parts(drawn)
    report = lb.validate(seed=None)
    assert lb.validate(seed=report.settings["seed"]).checks == report.checks
    assert lb.validate().checks != report.checks


def test_workers_do_not_change_the_report(use_parts):
    use_parts(lambda options: [Section(str(options.seeds("a", 1)))], lambda _: [Section("last")])
    assert lb.validate(workers=2).sections == lb.validate().sections


def test_a_lone_part_has_all_the_workers(use_parts):
    use_parts(counted)
    assert lb.validate(workers=3).checks[0].value == 3


def test_bad_requests_are_refused_before_any_work(use_parts, tmp_path):
    with pytest.raises(LeakyBayesError, match="did you mean 'circuits'"):
        lb.validate(suite="circuit")
    with pytest.raises(FileNotFoundError, match="no folder"):
        lb.validate(data=tmp_path / "absent")
    use_parts(pytest.fail)
    (tmp_path / "file").touch()
    for request, message in [
        ({"output": tmp_path / "file" / "report"}, "cannot write"),
        ({"engine": "brain2"}, "did you mean 'brian2'"),
        ({"model": lb.observers.EXP()}, "takes no model"),
        ({"data": tmp_path}, "takes no data"),
        ({"workers": 0}, "workers"),
    ]:
        with pytest.raises(LeakyBayesError, match=message):
            lb.validate(**request)
