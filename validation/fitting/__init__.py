"""Maximum-likelihood fits of observers and circuits to people's trials."""

from leakybayes.validation.fitting.free import Free
from leakybayes.validation.fitting.likelihood import FitOptions, Likelihood
from leakybayes.validation.fitting.verb import fit

__all__ = ["FitOptions", "Free", "Likelihood", "fit"]
