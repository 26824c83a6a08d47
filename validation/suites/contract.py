"""What a suite is. Each subfolder beside this module defines one, as ``SUITE``."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from leakybayes.model import Engine, Model
from leakybayes.seeds import derive_seed
from leakybayes.trials import Trials
from leakybayes.validation.report import Section


@dataclass(frozen=True)
class SuiteOptions:
    """What the user asked of a suite."""

    seed: int = 1
    #: Shorten long runs. Thresholds stay as they are.
    quick: bool = False
    #: The folder of human data, if any.
    data: Path | None = None
    #: The user's model, to check in place of the built-in ones.
    model: Model | None = None
    engine: Engine = "fast"
    #: How many processes this part may use.
    workers: int = 1
    #: The user's trials, for the checks that need no knowledge of the task.
    trials: Trials | None = None

    def seeds(self, purpose: str, count: int) -> list[int]:
        """Return `count` seeds that no other purpose shares."""
        return [derive_seed(self.seed, purpose, repeat) for repeat in range(count)]


#: Writes some sections, independently of the suite's other parts.
Part = Callable[[SuiteOptions], Sequence[Section]]


@dataclass(frozen=True)
class Suite:
    """A report's title, its opening paragraph, and the parts that write its sections in order."""

    title: str
    summary: str
    parts: Sequence[Part]
    #: Which of these options it reads. `validate` refuses the others.
    takes: Sequence[Literal["data", "model", "trials"]] = ()
