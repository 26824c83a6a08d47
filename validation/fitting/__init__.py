"""Maximum-likelihood fits of observers and circuits to people's trials."""

from leakybayes.search import Free
from leakybayes.validation.fitting.baselines import Line
from leakybayes.validation.fitting.candidates import likelihood_of
from leakybayes.validation.fitting.likelihood import FitOptions, Likelihood
from leakybayes.validation.fitting.participants import simulate_responses
from leakybayes.validation.fitting.verb import fit, rerun_fit

__all__ = [
    "FitOptions",
    "Free",
    "Likelihood",
    "Line",
    "fit",
    "likelihood_of",
    "rerun_fit",
    "simulate_responses",
]
