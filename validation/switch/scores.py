"""Each trial around a switch, scored against the ideal observer and its rivals."""

import functools
from collections.abc import Callable

import numpy as np
import pandas as pd

from leakybayes.observers.timing import MagnitudeObserver, switch_observers
from leakybayes.validation.switch.experiment import Epoch, Experiment, Switch

#: The rivals of the optimal policy after a switch; `switch_observers` defines them.
RIVALS = ("prior_sensitive", "cost_sensitive", "linear")
#: Expectations are smooth in the stimulus, so a Chebyshev series of this degree holds them.
DEGREE = 23
_RESPONSE_NODES = np.linspace(-6, 7, 53)


def score_trials(experiment: Experiment) -> pd.DataFrame:
    """Return a row for each trial of each session that has a switch, indexed as in the trials.

    ``subject``, ``session``, ``direction``, ``stimulus``, ``response``, ``reward``
        Labels and data. The reward is the one that the response earns under the cost in force.
    ``trial_from_switch``
        0 on the first trial after the switch.
    ``log_p_optimal``, ``log_p_prior_sensitive``, ``log_p_cost_sensitive``, ``log_p_linear``
        Log density of the response under each policy (Eq 16). The rivals start at the switch.
    ``log_p_null``, ``log_p_excess``
        The mean `log_p_optimal` of an observer who never changes policy, and the excess over it.
        Noise grows with the interval, so even that observer's log p steps at a switch.
    ``residual``, ``deviation``, ``scatter``
        Response minus the ideal observer's mean response; the same, negated on the way back to the
        original, so that a lead of prior over cost is positive; its square over the ideal variance.
    ``expected_reward_optimal``, ``expected_reward_prior_sensitive``, ...
        Eq 19.
    ``familiar``
        The stimulus is within the range that the subject had met in the earlier condition.

    >>> import leakybayes as lb
    >>> design = lb.observers.design_metamer(lb.observers.BLS(wm=0.16), shift=-150)
    >>> run = lb.simulate(design.observer, design.schedule().sample(seed=1), seed=1)
    >>> scores = score_trials(Experiment(run, design.schedule(), design.observer))
    >>> bool(abs(scores.log_p_excess.mean()) < 0.05)
    True
    """
    policies_of = functools.cache(switch_observers)
    tables = []
    for switch in experiment.switches:
        before, after = switch.before, switch.after
        policies = policies_of(switch.observer, before.task, after.task)
        fixed = policies["fixed"]
        rivals = {name: policies[name] for name in ("optimal", *RIVALS)}
        table = pd.concat([_score(before, {"optimal": fixed}, fixed), _score(after, rivals, fixed)])
        low, high = _range_met(experiment, switch)
        added = {
            "trial_from_switch": np.arange(-len(before.trials), len(after.trials)),
            "deviation": table["residual"].to_numpy() * (1 if after.condition == "metamer" else -1),
            "familiar": table["stimulus"].between(low, high).to_numpy(),
        }
        tables.append(table.assign(**switch.labels, **added)[[*switch.labels, *added, *table]])
    return pd.concat(tables)


def _score(
    epoch: Epoch, policies: dict[str, MagnitudeObserver], fixed: MagnitudeObserver
) -> pd.DataFrame:
    stimuli, responses, optimal = epoch.stimuli, epoch.responses, policies["optimal"]
    cost = epoch.task.cost
    columns = {"stimulus": stimuli, "response": responses}
    columns["reward"] = np.where(
        np.isnan(responses), 0, cost.reward(np.nan_to_num(responses), stimuli)
    )
    for name, policy in policies.items():
        columns[f"log_p_{name}"] = policy.log_density(responses, stimuli)
        expected = functools.partial(policy.replace(lapse=0).expected_reward, cost=cost)
        columns[f"expected_reward_{name}"] = _smooth(expected, stimuli)
    columns["log_p_null"] = _smooth(functools.partial(_mean_log_p, fixed, optimal), stimuli)
    columns["log_p_excess"] = columns["log_p_optimal"] - columns["log_p_null"]
    mean, sd = _smooth(optimal.response_moments, stimuli)
    columns["residual"] = responses - mean
    columns["scatter"] = (columns["residual"] / sd) ** 2
    return pd.DataFrame(columns, index=epoch.trials.index)


def _mean_log_p(
    actor: MagnitudeObserver, judge: MagnitudeObserver, stimuli: np.ndarray
) -> np.ndarray:
    """Return the mean log density that `judge` gives to `actor`'s responses, lapses aside."""
    mean, sd = actor.response_moments(stimuli[:, None])
    responses = mean + sd * _RESPONSE_NODES
    chances = np.exp(actor.replace(lapse=0).log_density(responses, stimuli[:, None]))
    return np.average(judge.log_density(responses, stimuli[:, None]), axis=1, weights=chances)


def _smooth(function: Callable[[np.ndarray], object], stimuli: np.ndarray) -> np.ndarray:
    """Evaluate a smooth function of the stimulus at a few points, and interpolate."""
    chebyshev, low, high = np.polynomial.chebyshev, stimuli.min(), stimuli.max()
    centre, half = (low + high) / 2, (high - low) / 2
    nodes = chebyshev.chebpts1(DEGREE + 1)
    series = chebyshev.chebfit(nodes, np.array(function(centre + half * nodes)).T, DEGREE)
    return chebyshev.chebval((stimuli - centre) / (half or 1), series)


def _range_met(experiment: Experiment, switch: Switch) -> tuple[float, float]:
    met, before = [], switch.before
    for epoch in experiment.epochs:
        if (epoch.subject, epoch.condition) == (before.subject, before.condition):
            met.append(epoch.stimuli)
        if epoch is before:
            break
    return min(map(np.min, met)), max(map(np.max, met))
