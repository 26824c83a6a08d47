"""A report's first screen: each question, and its answer in numbers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import isfinite
from typing import NamedTuple

from leakybayes.validation.report.checks import Check
from leakybayes.validation.report.sections import Section

#: A section whose checks name no question is answered by this many of them.
SHOWN = 2


class Scale(NamedTuple):
    """An axis for values and their threshold. Places run from 0 to 1 between its two ends."""

    low: float
    high: float

    def place(self, value: float) -> float:
        return min(max((value - self.low) / (self.high - self.low), 0), 1)


@dataclass(frozen=True)
class Answer:
    """One quantity, in each of the cases in which it was checked."""

    name: str
    checks: Sequence[Check]

    @property
    def scale(self) -> Scale:
        """Take in every measurement and limit, and 0 unless the limits lie on both sides."""
        limits = [end for c in self.checks for end in (c.threshold.low, c.threshold.high)]
        shown = [v for v in (*limits, *(v for c in self.checks for v in c.values)) if isfinite(v)]
        shown += [] if all(map(isfinite, limits)) else [0]
        low, high = min(shown), max(shown)
        margin = 0.15 * (high - low) or 1
        return Scale(low - margin if low < 0 else max(low - margin, 0), high + margin)


@dataclass(frozen=True)
class Question:
    text: str
    #: The position of the section that treats it.
    section: int
    answers: Sequence[Answer]
    checks: Sequence[Check]


def questions(sections: Sequence[Section]) -> list[Question]:
    """Gather the checks that have a `headline`. If none has, each section is a question."""
    scored = [(i, c) for i, part in enumerate(sections) for c in part.checks if not c.skipped]
    tagged = [(i, check, check.headline) for i, check in scored if check.headline]
    found: dict[str, tuple[int, dict[str, list[Check]]]] = {}
    for index, check, (text, name) in tagged or [
        (i, c, (sections[i].title, c.name)) for i, c in scored
    ]:
        found.setdefault(text, (index, {}))[1].setdefault(name, []).append(check)
    return [
        Question(
            text,
            index,
            [Answer(*answer) for answer in answers.items()][: None if tagged else SHOWN],
            [check for checks in answers.values() for check in checks],
        )
        for text, (index, answers) in found.items()
    ]


def verdict(checks: Sequence[Check]) -> str:
    """Count the checks of each status."""
    counts = Counter(check.status for check in checks)
    if counts.keys() == {"not applicable"}:
        return "No check applies, so nothing was validated"
    apart = [
        f", {n} {kind}{'s' * (n > 1)}" for kind in ("finding", "control") if (n := counts[kind])
    ]
    return (
        f"{counts['pass']} passed, {counts['fail']} failed{''.join(apart)}, "
        f"{counts['not applicable']} not applicable"
    )
