"""Exact change-point inference: a mixture over the trial on which the current run began.

Given its start, a run's posterior is Dirichlet(prior + counts), so the mixture is exact. Only
old runs are dropped, and only when no future data could bring them back. A run of weight w can
gain on a run that starts now by at most its best-fitting likelihood over its marginal likelihood.
So, for n outcomes with counts c, its share of any later posterior is at most

    αⁿ · Π (c/n)^c / p(those outcomes | earlier ones).
"""

from typing import NamedTuple

import numpy as np

from leakybayes.jit import jit
from leakybayes.progress import Advance

#: The most runs that may be alive at once. The time for one trial is proportional to them.
MAX_RUNS = 250_000

_LOG_NEGLIGIBLE = np.log(1e-15)
_UNDERFLOW = 1e-280
_BLOCK = 32  # Runs are updated in whole blocks, which leaves no scalar remainder.
_WORK_PER_CALL = 200_000_000  # Run updates between chances to draw progress or take Ctrl-C.


class Beliefs(NamedTuple):
    """One row a trial."""

    before: np.ndarray
    after: np.ndarray
    learning_rate: np.ndarray
    change_probability: np.ndarray


class _Runs(NamedTuple):
    """The mixture, indexed by each run's first trial within its sequence."""

    weight: np.ndarray  # Joint probability with the last outcome, over (Σ prior + length).
    counts: np.ndarray  # (category, start): outcomes of the sequence before the run.
    log_evidence: np.ndarray  # Of the sequence before the run.
    reciprocal: np.ndarray  # 1/(Σ prior + length), longest first.
    n_log_n: np.ndarray


class Inexact(Exception):
    """The mixture cannot stay exact at `trial`, for `reason`."""

    def __init__(self, trial: int, reason: str) -> None:
        self.trial, self.reason = trial, reason


def empty_beliefs(n_trials: int, categories: int) -> Beliefs:
    """Allocate what a kernel fills."""
    shape = (n_trials, categories)
    return Beliefs(np.empty(shape), np.empty(shape), np.empty(n_trials), np.empty(n_trials))


def infer(
    outcomes: np.ndarray, bounds: np.ndarray, alpha: float, prior: np.ndarray, advance: Advance
) -> Beliefs:
    """Filter every sequence, for α below 1."""
    longest = int(np.diff(bounds).max())
    lengths = np.arange(min(longest, MAX_RUNS) + 2.0 * _BLOCK)
    runs = _Runs(
        np.zeros(longest + _BLOCK),
        np.zeros((prior.size, longest + _BLOCK)),
        np.zeros(longest + 1),
        np.concatenate([1 / (prior.sum() + lengths[:0:-1]), np.zeros(_BLOCK)]),
        lengths * np.log(np.maximum(lengths, 1)),
    )
    beliefs = empty_beliefs(outcomes.size, prior.size)
    trial, oldest, mass = 0, 0, 1.0
    while trial < outcomes.size:
        reached, oldest, mass, problem = _filter(
            outcomes, bounds, alpha, prior, trial, oldest, mass, *runs, *beliefs
        )
        if problem:
            raise Inexact(reached, _PROBLEMS[problem])
        advance(reached - trial)
        trial = reached
    return beliefs


_TOO_MANY_RUNS, _LOST_RUN = 1, 2
_PROBLEMS = {
    _TOO_MANY_RUNS: f"no change is certain within the last {MAX_RUNS:,} trials, which is the "
    "limit; split the trials into blocks, lower alpha, or use FBM",
    _LOST_RUN: "the prior is so strong, and so far from the outcomes, that a weight underflows; "
    "use smaller pseudo-counts, or split the trials into blocks",
}


@jit(fastmath={"reassoc", "contract"})
def _filter(
    outcomes: np.ndarray,
    bounds: np.ndarray,
    alpha: float,
    prior: np.ndarray,
    trial: int,
    oldest: int,
    mass: float,
    weight: np.ndarray,
    counts: np.ndarray,
    log_evidence: np.ndarray,
    reciprocal: np.ndarray,
    n_log_n: np.ndarray,
    before: np.ndarray,
    after: np.ndarray,
    learning_rate: np.ndarray,
    change_probability: np.ndarray,
) -> tuple[int, int, float, int]:
    """Go on from `trial` for a while; return the next trial, `oldest`, `mass` and any problem."""
    m, total, least = prior.size, 0.0, np.inf
    for count in prior:
        total, least = total + count, min(least, count)
    prior_mean, mean, log_alpha = np.empty(m), np.empty(m), np.log(alpha)
    for k in range(m):
        prior_mean[k] = prior[k] / total
    sequence, work = 0, 0
    while trial < outcomes.size and work < _WORK_PER_CALL:
        while bounds[sequence + 1] <= trial:
            sequence += 1
        now, x = trial - bounds[sequence], outcomes[trial]
        if now == 0:
            oldest = 0
        for k in range(m):
            before[trial, k] = after[trial - 1, k] if now else prior_mean[k]
            counts[k, now + 1] = counts[k, now] + (k == x)

        if now % _BLOCK == 0:
            for start in range(now, now + _BLOCK):
                weight[start] = 0.0
            while oldest < now:
                n = now - oldest
                log_share = n * log_alpha - n_log_n[n] + log_evidence[oldest] - log_evidence[now]
                for k in range(m):
                    log_share += n_log_n[int(counts[k, now] - counts[k, oldest])]
                if log_share > _LOG_NEGLIGIBLE:
                    if weight[oldest] > _UNDERFLOW:
                        break
                    # The most that each remaining trial can give back.
                    regain = (bounds[sequence + 1] - trial) * np.log1p(n / least)
                    if np.log(_UNDERFLOW * (total + n) / (1 - alpha)) + regain > _LOG_NEGLIGIBLE:
                        return trial, oldest, mass, _LOST_RUN
                oldest += 1
            if now - oldest > MAX_RUNS:
                return trial, oldest, mass, _TOO_MANY_RUNS

        # Unsigned indices spare the wrap-around test that would keep these loops scalar.
        low = np.uint64(oldest // _BLOCK * _BLOCK)
        size = np.uint64((now // _BLOCK + 1) * _BLOCK) - low
        shift = np.uint64(reciprocal.size - _BLOCK - 1 - now + np.int64(low))
        other = x - 1 if x else m - 1
        stay, seen, others = alpha / mass, counts[x, now], counts[other, now]
        pseudo_count, summed, summed_seen, summed_others = prior[x], 0.0, 0.0, 0.0
        for j in range(size):
            in_run = max(seen - counts[x, low + j], 0.0)
            updated = weight[low + j] * stay * (in_run + pseudo_count) * reciprocal[shift + j]
            weight[low + j] = updated
            summed += updated
            summed_seen += updated * in_run
            summed_others += updated * max(others - counts[other, low + j], 0.0)
        fresh = (1 - alpha if now else 1.0) * prior_mean[x]
        weight[now] = newest = fresh / (total + 1)
        summed += newest

        unseen_before, unseen_after = 0.0, 0.0
        for k in range(m):
            if k == x:
                continue
            in_runs = summed_others
            if k != other:
                in_runs, so_far = 0.0, counts[k, now]
                for j in range(size):
                    in_runs += weight[low + j] * max(so_far - counts[k, low + j], 0.0)
            mean[k] = in_runs + prior[k] * summed
            unseen_before += before[trial, k]
            unseen_after += mean[k]
        mean[x] = summed_seen + (pseudo_count + 1) * summed
        mass = mean[x] + unseen_after

        for k in range(m):
            after[trial, k] = (1 - alpha) * prior_mean[k] + alpha / mass * mean[k]
        learning_rate[trial] = 1 - unseen_after / (mass * unseen_before)
        change_probability[trial] = min(fresh / mass, 1.0)
        log_evidence[now + 1] = log_evidence[now] + np.log(mass)
        work += np.int64(size) * m
        trial += 1
    return trial, oldest, mass, 0
