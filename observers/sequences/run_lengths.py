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

_LOST_RUN = -1


class Beliefs(NamedTuple):
    """One row a trial."""

    before: np.ndarray
    after: np.ndarray
    learning_rate: np.ndarray
    change_probability: np.ndarray


class _Runs(NamedTuple):
    """The mixture, indexed by each run's first trial within its sequence, and two tables."""

    weight: np.ndarray  # Joint probability with the last outcome, over (Σ prior + length).
    counts: np.ndarray  # (category, start): outcomes of the sequence before the run.
    evidence: np.ndarray  # Probability of the outcome just before the run.
    log_evidence: np.ndarray  # Of the whole sequence before the run.
    reciprocal: np.ndarray  # 1/(Σ prior + length), longest first.
    n_log_n: np.ndarray


class InexactError(Exception):
    """The mixture cannot stay exact. The arguments are the trial and the reason."""


def empty_beliefs(n_trials: int, categories: int) -> Beliefs:
    """Allocate what a kernel fills."""
    shape = (n_trials, categories)
    return Beliefs(np.empty(shape), np.empty(shape), np.empty(n_trials), np.empty(n_trials))


def infer(
    outcomes: np.ndarray, bounds: np.ndarray, alpha: float, prior: np.ndarray, advance: Advance
) -> Beliefs:
    """Filter every sequence, for α below 1."""
    starts = int(np.diff(bounds).max()) + _BLOCK
    lengths = np.arange(float(min(starts, MAX_RUNS + 2 * _BLOCK) + 1))
    runs = _Runs(
        np.empty(starts),
        np.zeros((prior.size, starts)),
        np.ones(starts),
        np.zeros(starts),
        np.concatenate([1 / (prior.sum() + lengths[:0:-1]), np.zeros(_BLOCK)]),
        lengths * np.log(np.maximum(lengths, 1)),
    )
    beliefs = empty_beliefs(outcomes.size, prior.size)
    trial, oldest = 0, 0
    while trial < outcomes.size:
        # Numba is slow to take named tuples from Python.
        reached, oldest, refused = _filter(
            outcomes, bounds, alpha, prior, trial, oldest, MAX_RUNS, tuple(runs), tuple(beliefs)
        )
        if refused:
            raise InexactError(
                reached,
                "the prior is so strong, and so far from the outcomes, that a weight underflows; "
                "use smaller pseudo-counts, or split the trials into blocks"
                if oldest == _LOST_RUN
                else f"more than {MAX_RUNS:,} past trials still matter, which is the limit; "
                "split the trials into blocks, lower alpha, or use FBM",
            )
        advance(reached - trial)
        trial = reached
    return beliefs


@jit()
def _filter(
    outcomes: np.ndarray,
    bounds: np.ndarray,
    alpha: float,
    prior: np.ndarray,
    trial: int,
    oldest: int,
    max_runs: int,
    run_arrays: tuple[np.ndarray, ...],
    belief_arrays: tuple[np.ndarray, ...],
) -> tuple[int, int, bool]:
    """Go on from `trial` for a while; return the next trial, the oldest run, and if it failed."""
    runs, beliefs = _Runs(*run_arrays), Beliefs(*belief_arrays)
    sequence, work, total, least = 0, 0, 0.0, np.inf
    for count in prior:
        total, least = total + count, min(least, count)
    while trial < outcomes.size and work < _WORK_PER_CALL:
        while bounds[sequence + 1] <= trial:
            sequence += 1
        now, left = trial - bounds[sequence], bounds[sequence + 1] - trial
        oldest = _oldest_needed(runs, oldest, now, left, alpha, total, least) if now else 0
        if oldest == _LOST_RUN or now - oldest > max_runs:
            return trial, oldest, True
        stop = trial + min(left, _BLOCK)
        _update_block(runs, beliefs, outcomes, trial, stop, now, oldest, alpha, prior, total)
        trial, work = stop, work + (now - oldest + 4 * _BLOCK) * _BLOCK * prior.size
    return trial, oldest, False


@jit()
def _oldest_needed(
    runs: _Runs, oldest: int, now: int, left: int, alpha: float, total: float, least: float
) -> int:
    """Return the start of the oldest run that could still matter, or `_LOST_RUN`."""
    weight, counts, evidence, log_evidence, _, n_log_n = runs
    for start in range(now - _BLOCK, now):
        log_evidence[start + 1] = log_evidence[start] + np.log(evidence[start + 1])
    log_alpha = np.log(alpha)
    for start in range(oldest, now):
        n = now - start
        log_share = n * log_alpha - n_log_n[n] + log_evidence[start] - log_evidence[now]
        for k in range(counts.shape[0]):
            log_share += n_log_n[np.uint64(counts[k, now] - counts[k, start])]
        if log_share < _LOG_NEGLIGIBLE:
            continue
        if weight[start] > _UNDERFLOW:
            return start
        most_regained = left * np.log1p(n / least)
        if np.log(_UNDERFLOW * (total + n) / (1 - alpha)) + most_regained > _LOG_NEGLIGIBLE:
            return _LOST_RUN
    return now


@jit(fastmath={"reassoc", "contract"})
def _update_block(
    runs: _Runs,
    beliefs: Beliefs,
    outcomes: np.ndarray,
    first: int,
    stop: int,
    now: int,
    oldest: int,
    alpha: float,
    prior: np.ndarray,
    total: float,
) -> None:
    """Take in trials `first` to `stop`, of which the first is number `now` in its sequence."""
    weight, counts, evidence, _, reciprocal, _ = runs
    before, after, learning_rate, change_probability = beliefs
    m, per_count, stay = prior.size, 1 / total, alpha / evidence[now]
    for start in range(now, now + _BLOCK):
        weight[start] = 0.0
    for k in range(m):
        for step in range(stop - first):
            counts[k, now + step + 1] = counts[k, now + step] + (outcomes[first + step] == k)

    for trial in range(first, stop):
        x = outcomes[trial]
        other = (x + 1) * (x + 1 < m)  # Shares the pass that updates the weights.
        # LLVM vectorises the loops over runs only with unsigned bounds that are set in here.
        low = np.uint64(oldest // _BLOCK * _BLOCK)
        size = np.uint64((now // _BLOCK + 1) * _BLOCK) - low
        shift = np.uint64(reciprocal.size - _BLOCK - 1 - now) + low
        seen, others, pseudo_count = counts[x, now], counts[other, now], prior[x]
        summed, summed_seen, summed_others = 0.0, 0.0, 0.0
        for j in range(size):
            # Each max() keeps the compiler from reordering an exact subtraction.
            in_run = max(seen - counts[x, low + j], 0.0)
            updated = weight[low + j] * stay * (in_run + pseudo_count) * reciprocal[shift + j]
            weight[low + j] = updated
            summed += updated
            summed_seen += updated * in_run
            summed_others += updated * max(others - counts[other, low + j], 0.0)
        fresh = (1 - alpha if now else 1.0) * pseudo_count * per_count
        weight[now] = fresh / (total + 1)
        summed += weight[now]

        # `after` first holds the posterior mean of γ, times the evidence.
        after[trial, x] = joint = summed_seen + (pseudo_count + 1) * summed
        after[trial, other] = unseen = summed_others + prior[other] * summed
        for offset in range(2, m):
            k = (x + offset) % m
            in_runs, so_far = 0.0, counts[k, now]
            for j in range(size):
                in_runs += weight[low + j] * max(so_far - counts[k, low + j], 0.0)
            after[trial, k] = in_runs + prior[k] * summed
            unseen += after[trial, k]
        evidence[now + 1] = mass = joint + unseen
        stay, unseen_before = alpha / mass, 0.0
        for k in range(m):
            before[trial, k] = after[trial - 1, k] if now else prior[k] * per_count
            after[trial, k] = (1 - alpha) * per_count * prior[k] + stay * after[trial, k]
            unseen_before += before[trial, k] * (k != x)
        learning_rate[trial] = 1 - unseen / (mass * unseen_before)
        change_probability[trial] = min(fresh / mass, 1.0) if now else 1.0
        now += 1
