"""The observers and the metamers, before any data."""

from typing import Any

import numpy as np
import pandas as pd

from leakybayes.observers.metamers import Metamer, design_metamer
from leakybayes.observers.metamers.design import policy_gap
from leakybayes.observers.timing import BLS, MagnitudeObserver, RotationObserver, switch_observers
from leakybayes.tasks.timing import Reproduction
from leakybayes.tasks.timing.priors import ContinuousPrior
from leakybayes.validation import plots
from leakybayes.validation.report import Check, Figure, Section, Table, at_most
from leakybayes.validation.suites import SuiteOptions

WEBER_FRACTIONS = (0.08, 0.12, 0.16, 0.2, 0.25)
POLICY_STYLES: dict[str, dict[str, Any]] = {
    "optimal": {"color": plots.BLACK, "label": "Optimal"},
    "prior_sensitive": {"color": plots.COLOURS[0], "label": "Prior-sensitive"},
    "cost_sensitive": {"color": plots.COLOURS[1], "label": "Cost-sensitive"},
    "linear": {"color": plots.COLOURS[2], "label": "Linear extrapolation"},
}

NORMALISED = Check(
    "Likelihood: greatest distance of its integral from 1",
    at_most(1e-5),
    "The likelihood of a response, lapses included, is a probability density.",
)
ONE_POLICY = Check(
    "Designed metamers: greatest gap between the policies",
    at_most(0.5),
    "The two pairs share one optimal policy over the central 99% of both pairs' measurements.",
    unit="ms",
)
ONE_REWARD = Check(
    "Designed metamers: greatest gap in expected reward",
    at_most(1e-3),
    "The mean reward does not give the switch away.",
    unit="points",
)


def part(options: SuiteOptions) -> list[Section]:
    designs = [design_metamer(BLS(wm=wm), -150 if wm < 0.2 else -200) for wm in WEBER_FRACTIONS]
    rotation = design_metamer(RotationObserver(), -5)
    observers = [design.observer.replace(lapse=0.05) for design in (*designs, rotation)]
    table = pd.DataFrame(
        {
            "wₘ": design.observer.noises[0].size,
            "Cost shift (ms)": design.metamer.cost.shift,
            "Prior mean (ms)": round(design.metamer.prior.moments()[0]),
            "Prior SD (ms)": round(design.metamer.prior.moments()[1]),
            "k": design.k,
            "Policy gap (ms)": design.policy_error,
        }
        for design in designs
    )
    blocks: list[str | Figure | Table] = [
        _figure(designs[2], rotation),
        Table(table, "Metamers of N(750, 144) ms, for wₚ = 0.1.", name="metamers"),
        "Not reproduced: k. The paper gives 0.73 on average, but matching expected reward, as it "
        "describes, needs the smaller values above.",
    ]
    checks = [
        NORMALISED.score(max(abs(total_probability(observer) - 1) for observer in observers)),
        *metamer_checks([(each.observer, each.original, each.metamer) for each in designs]),
    ]
    return [Section("Ideal observers and their metamers", blocks=blocks, checks=checks)]


def total_probability(observer: MagnitudeObserver) -> float:
    """Integrate the likelihood of a typical stimulus over every response."""
    lapses = observer.lapses()
    shares = (np.arange(4000) + 0.5) / 4000
    responses = lapses.quantile(shares)  # A change of variable that reaches the far tails.
    log_p = observer.log_density(responses, np.mean(observer.measurement_range(0.5)))
    return float(np.exp(log_p - lapses.log_density(responses)).mean())


def metamer_checks(
    pairs: list[tuple[MagnitudeObserver, Reproduction, Reproduction]],
) -> list[Check]:
    """Check that in each observer's two tasks the optimal policy and its reward are the same."""
    gaps = [policy_gap(*pair)[0] for pair in pairs]
    rewards = [
        np.ptp([observer.knowing(task).mean_reward(task) for task in tasks])
        for observer, *tasks in pairs
    ]
    return [ONE_POLICY.score(max(gaps)), ONE_REWARD.score(max(rewards))]


def _figure(*designs: Metamer) -> Figure:
    figure, axes = plots.new_figure(2, 3)
    for design, (priors, costs, policies) in zip(designs, axes, strict=True):
        unit, values = design.observer.unit, np.linspace(*design.measurements, 300)
        errors = np.linspace(-3, 2, 101) * abs(design.metamer.cost.shift)
        for name, colour in (("original", plots.BLACK), ("metamer", plots.COLOURS[4])):
            task = getattr(design, name)
            assert isinstance(task.prior, ContinuousPrior)
            priors.plot(values, task.prior.density(values), color=colour)
            costs.plot(errors, task.cost.reward(errors, 0), color=colour, label=name.title())
        observers = switch_observers(design.observer, design.original, design.metamer)
        for name, style in POLICY_STYLES.items():
            dashes = "--" if name == "linear" else "-"
            named = {} if design is designs[-1] else {"label": None}
            policies.plot(values, observers[name].policy(values), ls=dashes, **style | named)
        plots.label(priors, f"Stimulus ({unit})", "Prior density")
        plots.label(costs, f"Response − stimulus ({unit})", "Reward")
        plots.label(policies, f"Measurement ({unit})", f"Estimate ({unit})")
    policies.legend(frameon=False, fontsize="x-small")
    plots.letter_panels(figure)
    return Figure(
        "metamers",
        figure,
        "Priors, costs and policies for intervals (top, wₘ = 0.16) and rotations (bottom, σₘ = "
        "7.5°). Both pairs have the black policy. The others follow a switch to the metamer for "
        "someone who learns only the prior, learns only the cost, or extrapolates the old policy.",
    )
