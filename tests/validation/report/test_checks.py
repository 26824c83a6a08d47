import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leakybayes.validation.report import Check, at_least, at_most, between, near

THRESHOLDS = [at_most(1), at_least(0), between(0, 1), near(0.5, 0.5)]


@pytest.mark.parametrize("threshold", THRESHOLDS, ids=str)
@pytest.mark.parametrize("values", [math.nan, math.inf, -math.inf, [0.5, math.nan], []])
def test_what_is_not_a_number_fails(threshold, values):
    assert Check("c", threshold, "").score(values).status == "fail"


@given(st.floats(-2, 2))
def test_status_follows_the_threshold(value):
    passes = [Check("c", limit, "").score(value).status == "pass" for limit in THRESHOLDS]
    assert passes == [value <= 1, value >= 0, 0 <= value <= 1, 0 <= value <= 1]


def test_value_is_the_mean_with_its_standard_error():
    check = Check("c", at_most(2), "").score([1, 3])
    assert (check.value, check.uncertainty) == pytest.approx((2, 1))
    assert math.isnan(check.score(1).uncertainty)


def test_a_fault_fails_a_good_value():
    assert Check("c", at_most(1), "").score(0, fault="it saturated").status == "fail"


def test_a_check_never_scored_fails_and_a_skipped_one_says_why():
    check = Check("c", at_most(1), "")
    assert check.status == "fail"
    skipped = check.skip("No spikes.").to_plain()
    assert (skipped["status"], skipped["note"]) == ("not applicable", "No spikes.")


@pytest.mark.parametrize(
    ("role", "statuses"), [("finding", ["pass", "finding"]), ("control", ["fail", "control"])]
)
def test_findings_and_controls_are_kept_apart_from_passes_and_faults(role, statuses):
    check = Check("c", at_most(1), "", role=role)
    assert [check.score(value).status for value in (0, 2)] == statuses
    assert check.score(math.nan).status == check.score(2, fault="it diverged").status == "fail"
