"""Random-effects model selection for a group (Stephan et al. 2009; Rigoux et al. 2014)."""

from typing import NamedTuple

import numpy as np
import numpy.typing as npt
from scipy import special

from leakybayes.errors import ParameterError

_NODES, _WEIGHTS = special.roots_legendre(128)


class Selection(NamedTuple):
    #: The expected share of people who follow each model.
    frequency: np.ndarray
    #: The probability that each model is the most common.
    exceedance: np.ndarray
    #: The same, allowing that all models may be equally common.
    protected_exceedance: np.ndarray
    #: The probability that they are: the Bayesian omnibus risk.
    omnibus_risk: float
    #: The probability that each subject follows each model.
    posterior: np.ndarray


def random_effects(log_evidence: npt.ArrayLike) -> Selection:
    """Infer how common each model is from ``log_evidence[subject, model]``, in nats.

    Each subject follows one model, drawn with frequencies r ~ Dirichlet(1, …, 1). The posterior
    on r is variational. Protected exceedance is (1 − risk)·exceedance + risk/K for K models.

    >>> random_effects([[0, -20]] * 8).frequency.round(2)
    array([0.9, 0.1])
    """
    evidence = np.asarray(log_evidence, dtype=float)
    if evidence.ndim != 2 or not evidence.size or not np.isfinite(evidence.max(axis=1)).all():
        raise ParameterError("log_evidence should be a table of numbers over (subject, model)")
    evidence = evidence - evidence.max(axis=1, keepdims=True)
    models = evidence.shape[1]
    counts = np.ones(models)
    for _ in range(10_000):
        log_share = special.digamma(counts) - special.digamma(counts.sum())
        joint = np.exp(evidence + log_share)
        posterior = joint / joint.sum(axis=1, keepdims=True)
        counts, previous = 1 + posterior.sum(axis=0), counts
        if np.abs(counts - previous).max() < 1e-8:
            break

    divergence = (
        special.gammaln(counts.sum())
        - special.gammaln(counts).sum()
        - special.gammaln(models)
        + (counts - 1) @ log_share
    )
    if_different = np.log(joint.sum(axis=1)).sum() - divergence
    if_equal = np.log(np.exp(evidence).mean(axis=1)).sum()
    risk = float(special.expit(if_equal - if_different))
    exceedance = _exceedance(counts)
    protected = (1 - risk) * exceedance + risk / models
    return Selection(counts / counts.sum(), exceedance, protected, risk, posterior)


def within_people(log_evidence: np.ndarray, people: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sum the rows of each person, who follows one model throughout. Also say where each went."""
    present, person = np.unique(people, return_inverse=True)
    summed = np.zeros((present.size, log_evidence.shape[1]))
    np.add.at(summed, person, log_evidence)
    return summed, person


def _exceedance(counts: np.ndarray) -> np.ndarray:
    """A Dirichlet is normalised gamma variables: integrate over the quantiles of each in turn."""
    found = np.empty(counts.size)
    for model, count in enumerate(counts):
        quantiles = special.gammaincinv(count, (_NODES + 1) / 2)
        others_below = special.gammainc(np.delete(counts, model)[:, None], quantiles).prod(axis=0)
        found[model] = others_below @ _WEIGHTS
    return found / found.sum()
