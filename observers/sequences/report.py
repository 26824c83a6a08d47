"""From predictions to a reported probability, such as a slider's position."""

import math
from collections.abc import Sequence

import numpy as np

from leakybayes.errors import TrialsError
from leakybayes.observers.sequences.responses import ResponseModel, robust_line
from leakybayes.search import Free

SD = Free("report_sd", 1e-4, 2.0, scale="log")
#: Noise can carry a report past 0 or 1, but not this far; a percentage would be further.
LOWEST, HIGHEST = -1.0, 2.0
#: The share of lapses that fall outside 0 to 1.
OUTSIDE = 0.02


class ProbabilityReport(ResponseModel):
    """P₁ + w·x before the row's outcome, with Gaussian noise of SD `report_sd`.

    x are the covariates. A lapse falls anywhere on the scale alike.
    """

    column = "report"
    own = (SD,)
    reach = 3.0
    label, alike = "Report", "that were {category}"

    def check(self) -> tuple[np.ndarray, str]:
        if self.categories != 2:
            raise TrialsError(
                f"a report is one probability: it needs 2 categories, not {self.categories}"
            )
        valid = (self.responses >= LOWEST) & (self.responses <= HIGHEST)
        return valid, "a probability from 0 to 1 (divide percentages by 100)"

    def read(self, prediction: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(prediction[:, 1])

    def stray_log_density(self) -> np.ndarray:
        inside = (self.responses >= 0) & (self.responses <= 1)
        return np.log(np.where(inside, 1 - OUTSIDE, OUTSIDE / (HIGHEST - LOWEST - 1)))

    def attentive(
        self, belief: np.ndarray, values: np.ndarray, changes: Sequence[np.ndarray]
    ) -> np.ndarray:
        sd = values[0]
        z = (self.responses - self._mean(belief, values)) / sd
        pull, squares = z / sd, z * z
        log_p = -0.5 * squares - math.log(sd * math.sqrt(2 * math.pi))
        along = [pull * change for change in changes]
        return np.array([log_p, *along, (squares - 1) / sd, *(pull * self.design)])

    def guess(self, belief: np.ndarray, use: np.ndarray, *, lapses: bool) -> np.ndarray:
        errors = (self.responses - belief)[use]
        weights, errors, lapse = robust_line(self.design[:, use], errors, lapses=lapses)
        sd = max(math.sqrt(errors @ errors / errors.size), SD.low)
        return np.array([sd, *weights, lapse])

    def draw_attentive(
        self, belief: np.ndarray, values: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        return np.clip(rng.normal(self._mean(belief, values), values[0]), LOWEST, HIGHEST)

    def draw_strays(self, rng: np.random.Generator) -> np.ndarray:
        return rng.random(self.responses.size)

    @classmethod
    def targets(
        cls, responses: np.ndarray, outcomes: np.ndarray, categories: int
    ) -> tuple[np.ndarray, np.ndarray]:
        return responses[None], np.ones((1, responses.size))

    def _mean(self, belief: np.ndarray, values: np.ndarray) -> np.ndarray:
        return belief + self.shift(values)[0] if self.weights else belief


class UpdatedReport(ProbabilityReport):
    """A `ProbabilityReport` made after the row's outcome."""

    column = "updated_report"
    updated = True
