"""The plastic gain α, and the other synaptic gains that follow from it.

While ``learn`` is on, the product of error and eligibility builds up in ``tag``. The held values
are then updated with the gains of α + tag, and ``commit`` makes that the new α.

A memory holds z divided by its ``range``: the largest z that any outcomes could have
produced under the gains so far. So the cells' whole span is in use at every α, and never exceeded.
"""

from collections.abc import Iterator, Sequence

from leakybayes.circuits.adaptive.phases import LEARNING, Phases
from leakybayes.circuits.adaptive.rules import MEMORY, HeldValue, Rule
from leakybayes.circuits.memory.block import Part
from leakybayes.circuits.network import Group, Signal
from leakybayes.observers.sequences.gains import MAX_LEARNT_ALPHA, AdaptiveIntegrator

SYNAPSE = "synapse"

# At α = 0 the memory is always 0, and so would be its range.
_LEAST_RANGE = 1e-9


def plastic_gains(
    learner: AdaptiveIntegrator,
    rule: Rule,
    phases: Phases,
    suffixes: Sequence[str],
    least_kept: float,
) -> Part:
    """Return the group that holds α, and the signals that carry the gains to every channel.

    No update keeps less than the share `least_kept` of a value.
    """
    gradient = " + ".join(f"surprise{suffix} * eligible{suffix}" for suffix in suffixes)
    # The lone channel of two categories stands for both terms of the sum.
    step_size = learner.learning_rate * (1.0 if len(suffixes) == 1 else 0.5)
    values = {
        "alpha": learner.alpha,
        "G": learner.prior_gain,
        "max_alpha": MAX_LEARNT_ALPHA,
        "step_size": step_size / phases.steps(LEARNING),
        "per_step": 1 / phases.steps(phases.update),
        "least_kept": least_kept,
        "least_range": _LEAST_RANGE,
        **{f"{value.name}_range": max(value.first_range, _LEAST_RANGE) for value in rule.held},
    }
    statements = [
        f"tag += learn * step_size * ({gradient})",
        "learnt = clip(alpha + tag, 0, max_alpha)",
        *rule.definitions.splitlines(),
        *(line for value in rule.held for line in _update(value)),
        "alpha += commit * (learnt - alpha)",
        "tag -= commit * tag",
    ]
    variables = ["alpha", "tag"]
    signals = [
        Signal("output_gain", SYNAPSE, f"{rule.output_gain} * {rule.held[-1].name}_range"),
        Signal("trace_gain", SYNAPSE, f"{rule.held[0].name}_range"),
    ]
    for value in rule.held:
        variables.append(f"{value.name}_range")
        for gain in ("leak", "news", "relay") if value.relayed else ("leak", "news"):
            weight = f"{value.name}_{gain}_weight"
            variables.append(weight)
            signals.append(
                Signal(f"{value.name}_{gain}", SYNAPSE, f"update_{value.name} * {weight}")
            )
    equations = "\n".join(f"{name} : 1" for name in variables)
    group = Group(SYNAPSE, 1, equations, values=values, each_step="\n".join(statements))
    return Part([group], signals)


def _update(value: HeldValue) -> Iterator[str]:
    """Yield the weights which, applied in each step of a window, add up to the value's update."""
    name, relayed = value.name, f"{value.relayed} * {MEMORY}_range"
    old = f"{value.kept} * {name}_range"
    widest = f"{old} + abs({value.news})" + (f" + {relayed}" if value.relayed else "")
    yield f"{name}_next = clip({widest}, least_range, inf)"
    yield f"{name}_kept = clip({old} / {name}_next, least_kept, 1)"
    yield f"{name}_leak_weight = 1 - {name}_kept**per_step"
    yield f"{name}_drive = {name}_leak_weight / ((1 - {name}_kept) * {name}_next)"
    yield f"{name}_news_weight = {name}_drive * {value.news}"
    if value.relayed:
        yield f"{name}_relay_weight = {name}_drive * {relayed}"
    yield f"{name}_range += commit * ({name}_next - {name}_range)"
