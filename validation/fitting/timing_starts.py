"""Where the search for a timing observer's parameters starts."""

import math

import numpy as np

from leakybayes.observers.timing import MagnitudeObserver
from leakybayes.observers.timing.noise import Noise
from leakybayes.observers.timing.policy import Policy
from leakybayes.tasks.timing import Gaussian

MAD_TO_SD = 1.4826
#: The policy is read at this many stimuli to guess the offset.
KNOTS = 16


def first_guess(
    model: MagnitudeObserver, stimuli: np.ndarray, responses: np.ndarray, policy: Policy
) -> dict[str, float]:
    """Read the parameters off a line through the data, by medians so that lapses cannot move it.

    For a Gaussian prior of SD σ the slope is b = σ²/(σ² + σₘ²), and the scatter √(b²σₘ² + σₚ²).
    """
    order = np.argsort(stimuli)
    stimuli, responses = stimuli[order], responses[order]
    third = max(len(stimuli) // 3, 1)
    rise, run = (
        _middle(values[-third:]) - _middle(values[:third]) for values in (responses, stimuli)
    )
    slope = min(max(rise / run, 0.1), 0.95) if run else 0.5

    unit_size = _middle(stimuli) if model.scalar else 1.0
    residuals = responses - slope * stimuli
    residuals -= _middle(residuals)
    scatter = MAD_TO_SD * _middle(np.abs(residuals)) / unit_size or model.noises[1].size or 0.1
    from_slope = stimuli.std() * math.sqrt(1 / slope - 1) / unit_size or math.inf
    measurement = min(from_slope, 0.85 * scatter / slope, 1.0 if model.scalar else math.inf)
    measurement = max(measurement, 0.01 if model.scalar else stimuli.std() / 10)
    production = math.sqrt(max(scatter**2 - (slope * measurement) ** 2, scatter**2 / 4))

    knots = stimuli[np.linspace(0, len(stimuli) - 1, KNOTS).astype(int)]
    estimates = policy(knots, Noise(measurement, model.scalar))[0]
    offset = _middle(responses - np.interp(stimuli, knots, estimates))
    guess = dict(zip(model.noise_names, (measurement, production), strict=True))
    if isinstance(model.prior, Gaussian):
        guess |= {"prior.mean": model.prior.mean, "prior.sd": model.prior.sd}
    return guess | {"offset": offset, "lapse": 0.005}


def _middle(values: np.ndarray) -> float:
    """Return the upper median, several times faster than `numpy.median` on one session."""
    return float(np.partition(values, len(values) // 2)[len(values) // 2])
