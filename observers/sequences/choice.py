"""From predictions to choices: the power softmax, q ∝ Pᵉ (Ryali, Reddy & Yu 2018, §3.1).

An exponent of 0 guesses, 1 matches the predicted probabilities, and a large one maximises.
"""

import math

import numpy as np

from leakybayes.errors import ParameterError
from leakybayes.tasks.sequences.dirichlet import draw_categories

#: Predictions below this count as this, so that a likelihood stays finite at P ≤ 0.
LEAST_PREDICTION = 1e-300


def choice_log_probabilities(prediction: np.ndarray, exponent: float) -> np.ndarray:
    """Return ln q for predictions over ``(..., category)``, made before each outcome.

    >>> np.exp(choice_log_probabilities(np.array([[0.25, 0.75]]), exponent=2))
    array([[0.1, 0.9]])
    """
    if not 0 <= exponent < math.inf:
        raise ParameterError(f"exponent should be a finite number, 0 or more (got {exponent!r})")
    # Categories first: NumPy reduces a short last axis slowly.
    by_category = np.ascontiguousarray(np.moveaxis(prediction, -1, 0))
    scores = exponent * np.log(np.maximum(by_category, LEAST_PREDICTION))
    scores -= scores.max(axis=0)
    return np.moveaxis(scores - np.log(np.exp(scores).sum(axis=0)), 0, -1)


def draw_choices(prediction: np.ndarray, exponent: float, rng: np.random.Generator) -> np.ndarray:
    """Draw one choice for each row of ``prediction(trial, category)``."""
    return draw_categories(np.exp(choice_log_probabilities(prediction, exponent)), rng)
